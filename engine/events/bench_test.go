package events

import (
	"strings"
	"testing"
)

// A logFixture is a template for a log that repeats one event.
type logFixture struct{ name, prefix, event, separator, suffix string }

func (s logFixture) generateLog(count int) string {
	return s.prefix + strings.Repeat(s.event+s.separator, count-1) + s.event + s.suffix
}

var logFixtures = []logFixture{
	{name: "JSON lines", event: `{"timestamp":1586380104915,"level":"info","user":48213,"msg":"cache miss"}`, separator: "\n"},
	{name: "nested, date last", event: `{"level":"info","tags":[1,2],"user":{"id":7},"Timestamp":"2020-04-08T22:08:24.915+01:00"}`, separator: "\n"},
	{name: "array", prefix: "[", event: `{"timestamp":"1586380104.915","level":"info","msg":"cache miss"}`, separator: ",", suffix: "]"},
	{name: "pretty", event: "{\n  \"timestamp\": 1586380104915,\n  \"level\": \"info\"\n}", separator: "\n"},
	{name: "access log", event: `10.1.2.3 - - [08/Apr/2020:21:08:24 +0000] "GET /cart HTTP/1.1" 200 512 "-" "curl/8.5.0"`, separator: "\n"},
	{name: "table", prefix: "user,time,note\n", event: `48213,2020-04-08T21:08:24Z,"cache miss, again"`, separator: "\n"},
	{name: "dated", event: "[2020-04-08 21:08:24] INFO user 48213 asked for /cart and missed the cache", separator: "\n"},
	{name: "plain, short", event: "48213", separator: "\n"},
	{name: "plain, indented", event: "    at shop.cart.load(cart.go:48) while serving user 48213", separator: "\r\n"},
}

func BenchmarkRead(b *testing.B) {
	const count = 100_000
	for _, s := range logFixtures {
		b.Run(s.name, func(b *testing.B) {
			text := s.generateLog(count)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				var actual countingSink
				if err := Read(strings.NewReader(text), Options{}, &actual); err != nil || actual.eventCount != count {
					b.Fatalf("actual %+v, error %v", actual, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/event")
		})
	}
}
