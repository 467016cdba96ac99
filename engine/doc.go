// Package engine paces work and records exact statistics about it.
//
// [Pace] runs a loop at a [Rate] without drift. A [Throttle] applies concurrency and rate
// [Limits] to function calls. [Start] runs an [Operation] as a benchmark, and produces a [Trace].
// A [Monitor] measures the throughput of an event stream.
//
// An item is one unit of work, such as a request. It has three times, due ≤ start ≤ end,
// which are offsets from the start of the run. Many types here are aliases: package [rule]
// documents the configuration types, and package [trace] the result types.
package engine
