package redistarget

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/takt/takt/engine/target/internal/secret"
)

// passwordArgumentPattern matches a field name and its value, as in HSET user:1 password VALUE.
var passwordArgumentPattern = regexp.MustCompile(`(?i)\s(password|passwd|requirepass|masterauth|secret|token)\s+(?:"((?:[^"\\]|\\.)+)|'([^']+)|([^\s"']+))`)

// ReplaceCredentials returns command with each credential replaced by the result of replace.
func ReplaceCredentials(command string, replace func(name, value string) string) string {
	args, _ := splitCommand(command)
	if len(args) < 2 || !strings.EqualFold(args[0], "AUTH") {
		matches := secret.FindCredentials(command)
		for _, loc := range passwordArgumentPattern.FindAllStringSubmatchIndex(command, -1) {
			matches = append(matches, secret.Match{Name: command[loc[2]:loc[3]], Start: max(loc[4], loc[6], loc[8]), End: loc[1]})
		}
		return secret.ReplaceMatches(command, secret.MergeMatches(matches), replace)
	}
	last := len(args) - 1
	replacement := replace("password", args[last])
	if replacement == args[last] {
		return command
	}
	command = args[0]
	for _, user := range args[1:last] {
		command += " " + strconv.Quote(user)
	}
	return command + " " + replacement
}
