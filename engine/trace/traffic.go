package trace

import (
	"slices"
	"strings"
)

// HTTP2Hint is added to the sample of a failure that suggests that the server accepts only HTTP/2.
const HTTP2Hint = "if the server accepts only HTTP/2, add --http2"

// Traffic is a target's connection and response statistics for one run.
type Traffic struct {
	Connections       int64 // the number of connections opened
	BytesIn, BytesOut int64 // including headers, excluding TLS overhead

	DNS, Connect, TLS Histogram // one duration for each connection that had the phase
	FirstByte         Histogram // from sending a request to the first byte of its response

	Addresses Addresses // the resolved addresses; the counts include the warm-up and earlier runs on the target

	Samples []FailureSample // empty in a recording
}

// An Address is an IP:port with the results of connecting to it.
type Address struct {
	Address        string
	Connections    int64
	FailedConnects int64
}

// Addresses is a list that is sorted by address and has at most MaxAddresses elements.
type Addresses []Address

// MaxAddresses bounds the size of a report on a targets file with many hosts.
const MaxAddresses = 256

// Add returns list with the counts of other added, and may modify list.
func (list Addresses) Add(other Address) Addresses {
	index, found := slices.BinarySearchFunc(list, other.Address, func(a Address, address string) int { return strings.Compare(a.Address, address) })
	switch {
	case found:
		list[index].Connections += other.Connections
		list[index].FailedConnects += other.FailedConnects
	case len(list) < MaxAddresses:
		list = slices.Insert(list, index, other)
	}
	return list
}

// A FailureSample is the first response for one kind of failure: truncated, printable and redacted.
type FailureSample struct {
	Request string // the request's name in the mix, or ""
	Outcome string
	Text    string
}

// FindSampleText returns the sample text for a request and outcome, or "". t may be nil.
func (t *Traffic) FindSampleText(request, outcome string) string {
	if t == nil {
		return ""
	}
	for _, sample := range t.Samples {
		if sample.Request == request && sample.Outcome == outcome {
			return sample.Text
		}
	}
	return ""
}

// Plus returns the combined traffic of two runs, without samples.
func (t *Traffic) Plus(other Traffic) Traffic {
	addresses := slices.Clone(t.Addresses)
	for _, address := range other.Addresses {
		addresses = addresses.Add(address)
	}
	return Traffic{
		Connections: t.Connections + other.Connections, BytesIn: t.BytesIn + other.BytesIn, BytesOut: t.BytesOut + other.BytesOut,
		DNS: t.DNS.Merge(other.DNS), Connect: t.Connect.Merge(other.Connect),
		TLS: t.TLS.Merge(other.TLS), FirstByte: t.FirstByte.Merge(other.FirstByte), Addresses: addresses,
	}
}
