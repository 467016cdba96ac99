package shelltarget

import (
	"path"
	"regexp"
	"strings"

	"github.com/takt/takt/engine/target/internal/secret"
)

// A credentialFinder returns the credentials in the value of a command-line option.
type credentialFinder func(value string) []secret.Match

// credentialOptions lists, by program, the options that may contain a credential although their names do
// not suggest one.
var credentialOptions = map[string]map[string]credentialFinder{
	"curl": {
		"-H": secret.FindHeaderCredentials, "--header": secret.FindHeaderCredentials, "--proxy-header": secret.FindHeaderCredentials,
		"-u": secret.FindUserinfoPassword, "--user": secret.FindUserinfoPassword, "-U": secret.FindUserinfoPassword, "--proxy-user": secret.FindUserinfoPassword,
		"-b": findCookieOptionCredentials, "--cookie": findCookieOptionCredentials, "--oauth2-bearer": matchAsPassword,
		"-d": secret.FindCredentials, "--data": secret.FindCredentials, "--data-raw": secret.FindCredentials, "--data-binary": secret.FindCredentials,
		"--data-urlencode": secret.FindCredentials, "--json": secret.FindCredentials, "-F": secret.FindCredentials, "--form": secret.FindCredentials,
	},
	"http":       {"-a": secret.FindUserinfoPassword, "--auth": secret.FindUserinfoPassword},
	"redis-cli":  {"-a": matchAsPassword},
	"valkey-cli": {"-a": matchAsPassword},
	"mongosh":    {"-p": matchAsPassword},
}

var (
	shortOptionsPattern = regexp.MustCompile(`^-[A-Za-z]+$`)
	// passwordOptionPattern matches an option whose value is the next argument, unlike --key FILE or --no-password.
	passwordOptionPattern = regexp.MustCompile(`(?i)^--?((?:\w{3,}-|db-)*(?:password|passwd|pass|passphrase|token|secret|api-?key))$`)
	assignmentPattern     = regexp.MustCompile(`^(-*([\w.-]+))=`)
)

func matchAsPassword(value string) []secret.Match {
	return secret.MergeMatches([]secret.Match{{Name: "password", End: len(value)}})
}

func findCookieOptionCredentials(value string) []secret.Match {
	if !strings.Contains(value, "=") { // value is a file name
		return nil
	}
	return secret.FindCookieCredentials(value)
}

// findArgumentCredentials returns the credentials in an argument, given the words before it in its simple command.
func findArgumentCredentials(before []string, argument string) []secret.Match {
	var options map[string]credentialFinder
	var program, previous string
	for _, previous = range before { // the program may follow a wrapper, as in docker exec db redis-cli
		if name := path.Base(previous); credentialOptions[name] != nil || name == "mysql" || name == "mariadb" || name == "sshpass" {
			program, options = name, credentialOptions[name]
		}
	}
	isOption := strings.HasPrefix(argument, "-")
	if match := passwordOptionPattern.FindStringSubmatch(previous); match != nil && !isOption {
		return secret.MergeMatches([]secret.Match{{Name: match[1], End: len(argument)}})
	}
	if shortOptionsPattern.MatchString(previous) && options[previous[:2]] == nil { // in -su, the last option takes the value
		previous = "-" + previous[len(previous)-1:]
	}
	shortOption := argument[:min(len(argument), len("-u"))]
	assignment := assignmentPattern.FindStringSubmatch(argument)
	switch {
	case options[previous] != nil:
		return options[previous](argument)
	case options[shortOption] != nil:
		return secret.ShiftMatches(options[shortOption](argument[len(shortOption):]), len(shortOption))
	case program == "sshpass" && previous == "-p" && len(before) > 1 && path.Base(before[len(before)-2]) == program:
		return matchAsPassword(argument)
	case (program == "mysql" || program == "mariadb") && shortOption == "-p": // mysql requires the password to follow -p without a space
		return secret.ShiftMatches(matchAsPassword(argument[len(shortOption):]), len(shortOption))
	case assignment != nil && secret.IsCredentialName(assignment[2]):
		return secret.MergeMatches([]secret.Match{{Name: assignment[2], Start: len(assignment[0]), End: len(argument)}})
	case assignment != nil && isOption:
		find := options[assignment[1]]
		if find == nil {
			find = secret.FindCredentials
		}
		return secret.ShiftMatches(find(argument[len(assignment[0]):]), len(assignment[0]))
	case program == "curl" && !isOption && strings.Contains(argument, "/"): // a URL that may have no scheme
		return secret.FindURLCredentials(argument)
	}
	return secret.FindCredentials(argument)
}
