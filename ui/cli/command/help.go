package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/chart"
)

// The layout of the help, in characters.
const (
	helpWidth         = 80
	descriptionIndent = 28
	exampleIndent     = 44
)

// maxUngroupedFlags is the maximum number of flags that a command's help lists without group headings.
const maxUngroupedFlags = 20

// A helpEntry is a command, a flag or an example, with its description.
type helpEntry struct{ term, description string }

// formatSection returns heading and the entries, with each description wrapped between indent and helpWidth.
// It returns "" if there are no entries.
func formatSection(heading string, indent int, entries []helpEntry) string {
	if len(entries) == 0 {
		return ""
	}
	text := "\n" + heading + ":\n"
	for _, entry := range entries {
		term := "  " + entry.term
		if len(term) >= indent-1 {
			text += term + "\n"
			term = ""
		}
		for _, line := range chart.WrapText(entry.description, helpWidth-indent) {
			text += fmt.Sprintf("%-*s%s\n", indent, term, line)
			term = ""
		}
	}
	return text
}

func formatExamples(examples []string) string {
	var entries []helpEntry
	for _, example := range examples {
		commandLine, description, _ := strings.Cut(example, "  ")
		entries = append(entries, helpEntry{commandLine, description})
	}
	return formatSection("Examples", exampleIndent, entries)
}

// formatHelp returns the output of takt --help.
func (p Program) formatHelp() string {
	var entries []helpEntry
	for _, spec := range p.Commands {
		entries = append(entries, helpEntry{spec.Name + " " + spec.OperandUsage, spec.Summary})
	}
	return p.Summary + "\n" + formatExamples(p.Examples) + formatSection("Commands", descriptionIndent, entries) + "\n" + p.Footer + "\n"
}

// formatHelp returns the output of takt COMMAND --help.
func (s *Spec) formatHelp() string {
	text := fmt.Sprintf("takt %s: %s.\n%s\nUsage: %s\n", s.Name, s.Summary, formatExamples(s.Examples), s.formatUsage())
	flags := s.listVisibleFlags()
	if len(flags) <= maxUngroupedFlags {
		return text + formatFlags("Flags, each with an example value", flags)
	}
	text += "\nEach flag is shown with an example value.\n"
	for _, group := range append(slices.Clone(schema.HelpGroups), GroupOutput) {
		text += formatFlags(string(group), slices.DeleteFunc(slices.Clone(flags), func(f Flag) bool { return f.Group != group }))
	}
	return text
}

func (s *Spec) listVisibleFlags() []Flag {
	return slices.DeleteFunc(slices.Clone(s.Flags), func(f Flag) bool { return f.IsHidden })
}

func formatFlags(heading string, flags []Flag) string {
	var entries []helpEntry
	for _, flag := range flags {
		entry := helpEntry{strings.TrimSpace("--" + flag.Name + " " + flag.ExampleValue), flag.Help}
		if flag.Shorthand != "" {
			entry.term = "-" + flag.Shorthand + ", " + entry.term
		}
		if flag.GetDefault != nil {
			if value := flag.GetDefault(); value != "" {
				entry.description += " (default " + value + ")"
			}
		}
		entries = append(entries, entry)
	}
	return formatSection(heading, descriptionIndent, entries)
}
