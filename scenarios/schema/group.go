package schema

// A HelpGroup is the heading under which help lists a key's flag.
type HelpGroup string

// The help groups.
const (
	GroupLoad       HelpGroup = "Load"
	GroupLimits     HelpGroup = "Limits"
	GroupSimulation HelpGroup = "Simulation"
	GroupLesson     HelpGroup = "Lesson"
	GroupClient     HelpGroup = "Client"
	GroupServer     HelpGroup = "Server"
	GroupInput      HelpGroup = "Input"
	GroupRequest    HelpGroup = "Request"
	GroupConnection HelpGroup = "Connection"
	GroupChecks     HelpGroup = "Checks"
	GroupResults    HelpGroup = "Results"
	GroupSharding   HelpGroup = "Sharding"
)

// HelpGroups lists the help groups in display order.
var HelpGroups = []HelpGroup{
	GroupLoad, GroupLimits, GroupLesson, GroupClient, GroupServer, GroupInput, GroupRequest,
	GroupConnection, GroupChecks, GroupResults, GroupSimulation, GroupSharding,
}
