module github.com/takt/takt/engine/bench

go 1.26.0

require (
	github.com/creack/pty v1.1.24
	github.com/takt/takt v0.0.0
	go.uber.org/ratelimit v0.3.1
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.51.0
	golang.org/x/time v0.16.0
)

require (
	github.com/benbjohnson/clock v1.3.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)

replace github.com/takt/takt => ../..
