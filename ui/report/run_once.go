package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/target"
)

// Exchanges is the report of --once: each request with its response.
type Exchanges []target.Exchange

// Failed reports whether any exchange failed.
func (exchanges Exchanges) Failed() bool {
	return slices.ContainsFunc(exchanges, func(exchange target.Exchange) bool { return exchange.Outcome.Failed })
}

// Text implements [Report].
func (exchanges Exchanges) Text() string {
	var blocks []string
	for _, exchange := range exchanges {
		var block strings.Builder
		if exchange.RequestName != "" {
			block.WriteString(exchange.RequestName + "\n")
		}
		for _, line := range exchange.RequestLines {
			block.WriteString(strings.TrimSpace("> "+line) + "\n")
		}
		for _, line := range exchange.ResponseLines {
			block.WriteString(strings.TrimSpace("< "+line) + "\n")
		}
		verdict := "Succeeded"
		if exchange.Outcome.Failed {
			verdict = "Failed"
		}
		fmt.Fprintf(&block, "%s with %s, in %s.\n", verdict, exchange.Outcome.Name, format.Duration(exchange.Elapsed))
		blocks = append(blocks, block.String())
	}
	return strings.Join(blocks, "\n")
}

type exchangeJSON struct {
	Request  nullableString `json:"request"`
	Sent     string         `json:"sent"`
	Received string         `json:"received"`
	Outcome  string         `json:"outcome"`
	Failed   bool           `json:"failed"`
	Elapsed  jsonNumber     `json:"took_ms"`
}

// JSON implements [Report].
func (exchanges Exchanges) JSON() ([]byte, error) {
	var out struct {
		Exchanges []exchangeJSON `json:"exchanges"`
	}
	for _, exchange := range exchanges {
		out.Exchanges = append(out.Exchanges, exchangeJSON{
			Request: nullableString(exchange.RequestName), Sent: strings.Join(exchange.RequestLines, "\n"), Received: strings.Join(exchange.ResponseLines, "\n"),
			Outcome: exchange.Outcome.Name, Failed: exchange.Outcome.Failed, Elapsed: toMilliseconds(exchange.Elapsed),
		})
	}
	return marshalIndented(out)
}
