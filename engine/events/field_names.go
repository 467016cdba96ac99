package events

import (
	"slices"
	"strings"
)

// commonTimeNames lists common names of a timestamp field, column or key, most likely first. Names are compared in
// lower case, without "_", "-" and spaces.
var commonTimeNames = []string{
	"timestamp", "@timestamp", "time", "ts", "@t", "t.$date", "t", "realtimetimestamp", "eventtime",
	"datetime", "date", "asctime", "timemillis", "timeunixnano", "starttimeunixnano", "timelocal", "timeiso8601", "logtime",
	"timegenerated", "startutc", "createdat", "created",
}

// uncommonNameRank is the rank of a name that is not in commonTimeNames.
const uncommonNameRank = 1 << 10

var separatorRemover = strings.NewReplacer("_", "", "-", "", " ", "")

// rankFieldName returns a rank that is lower the more likely path is to name a timestamp. A nested field is ranked by
// its last path segment, after all top-level common names.
func rankFieldName(path string) int {
	name := separatorRemover.Replace(strings.ToLower(path))
	if i := slices.Index(commonTimeNames, name); i >= 0 {
		return i
	}
	if i := slices.Index(commonTimeNames, name[strings.LastIndexByte(name, '.')+1:]); i >= 0 {
		return len(commonTimeNames)*(1+strings.Count(name, ".")) + i
	}
	return uncommonNameRank
}

// isPossibleTimeName reports whether name lacks a suffix that suggests an identifier or a quantity.
func isPossibleTimeName(name string) bool {
	name = strings.ToLower(name)
	return !slices.ContainsFunc([]string{
		"id", "bytes", "size", "count", "limit", "number", "phone", "offset", "seq", "total", "value",
		"mobile", "tel", "fax", "code", "isbn", "sku", "serial", "amount", "no", "num",
	},
		func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
