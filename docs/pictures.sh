#!/bin/sh
# Remakes every picture in the manual, in this folder or in the one given.
# TAKT names the program to use; without it, this checkout is built.
set -eu
docs=$(dirname "$0")
made=$(mktemp -d)
trap 'rm -r "$made"' EXIT
if [ -z "${TAKT:-}" ]; then
	TAKT=$made/takt
	go build -C "$docs/.." -o "$TAKT" .
fi

"$TAKT" pace --duration 10s --export "$made/pace.gif"
"$TAKT" pace --snapshot 3.6s --size 100x30 --export "$made/pace.png"
"$TAKT" throttle --snapshot 8s --size 100x30 --export "$made/throttle.png"
"$TAKT" poll --snapshot 12s --size 100x30 --export "$made/poll.png"
"$TAKT" monitor --snapshot 30s --size 100x30 --export "$made/monitor.png" </dev/null
"$TAKT" run run-freeze --stall 2s@5s --snapshot 12s --size 100x30 --export "$made/bench.png"
"$TAKT" overload --snapshot 20.15s --size 100x30 --export "$made/overload.png"

mv "$made"/*.png "$made"/*.gif "${1:-$docs}"
