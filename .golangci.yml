version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      mode: restricted # comments only
    depguard:
      rules:
        rule-lowest:
          files: ["**/engine/rule/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        trace-over-rule:
          files: ["**/engine/trace/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/takt/takt/engine/rule, github.com/takt/takt/engine/format]
        engine-alone:
          files: ["**/engine/*.go", "**/engine/internal/recorder/*.go", "**/engine/internal/dispatch/*.go", "**/engine/sim/*.go", "**/engine/lesson/*/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/takt/takt/engine$
            - github.com/takt/takt/engine/rule
            - github.com/takt/takt/engine/trace
            - github.com/takt/takt/engine/internal/recorder
            - github.com/takt/takt/engine/internal/clock
            - github.com/takt/takt/engine/format
            - github.com/takt/takt/engine/sim
            - github.com/takt/takt/engine/internal/dispatch
            - github.com/takt/takt/engine/internal/suspend
            - github.com/takt/takt/engine/internal/pqueue
            - github.com/takt/takt/engine/internal/memo
          deny:
            - { pkg: net, desc: the engine has no network dependency }
        lessons-below:
          files: ["**/engine/lesson/**"]
          deny:
            - { pkg: github.com/takt/takt/engine/record, desc: imports point downward }
            - { pkg: github.com/takt/takt/engine/events, desc: imports point downward }
            - { pkg: github.com/takt/takt/engine/meter, desc: imports point downward }
            - { pkg: github.com/takt/takt/engine/target, desc: imports point downward }
        readers-below:
          files: ["**/engine/record/**", "**/engine/events/**", "**/engine/meter/**"]
          deny:
            - { pkg: github.com/takt/takt/engine/target, desc: imports point downward }
        events-only-read:
          files: ["**/engine/events/**", "!$test"]
          deny:
            - { pkg: github.com/takt/takt/engine$, desc: engine/meter measures }
            - { pkg: github.com/takt/takt/engine/trace, desc: engine/meter measures }
            - { pkg: github.com/takt/takt/engine/meter, desc: imports point downward }
        timestamps-know-only-bytes:
          files: ["**/engine/events/internal/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/tidwall/gjson, github.com/takt/takt/engine/events/internal/lex]
        engine-below:
          files: ["**/engine/**"]
          deny:
            - { pkg: github.com/takt/takt/scenarios, desc: imports point downward }
            - { pkg: github.com/takt/takt/ui, desc: imports point downward }
        scenarios-below:
          files: ["**/scenarios/**"]
          deny:
            - { pkg: github.com/takt/takt/ui, desc: imports point downward }
        drawing-below:
          files: ["**/ui/report/**", "**/ui/chart/**", "**/ui/theme/**"]
          deny:
            - { pkg: github.com/takt/takt/ui/screen, desc: imports point downward }
            - { pkg: charm.land/bubbletea/v2, desc: only the root model handles events }
        export-knows-only-cells:
          files: ["**/ui/export/**", "!$test"]
          list-mode: strict
          allow: [$gostd, golang.org/x/image, golang.org/x/text, github.com/takt/takt/ui/chart, github.com/takt/takt/ui/theme]
        commands-only:
          files: ["**/ui/cli/*.go", "**/ui/cli/command/*.go", "!$test"]
          deny:
            - { pkg: charm.land/bubbletea/v2, desc: ui/term runs the terminal }
            - { pkg: github.com/charmbracelet/colorprofile, desc: ui/term runs the terminal }
            - { pkg: golang.org/x/term, desc: ui/term runs the terminal }
            - { pkg: golang.org/x/sys, desc: ui/term runs the terminal }
            - { pkg: os/signal, desc: ui/term answers signals }
            - { pkg: github.com/takt/takt/engine/target, desc: scenarios assembles real runs }
            - { pkg: github.com/takt/takt/engine/lesson/poll, desc: scenarios assembles real runs }
        term-below-commands:
          files: ["**/ui/term/**", "!$test"]
          deny:
            - { pkg: github.com/takt/takt/scenarios, desc: a job is only an interface here }
            - { pkg: github.com/takt/takt/ui/report, desc: a report is only an interface here }
            - { pkg: github.com/takt/takt/ui/cli, desc: imports point downward }
        term-above:
          files: ["**/ui/*.go", "**/ui/screen/**", "**/ui/report/**", "**/ui/chart/**", "**/ui/theme/**", "!**/ui/sources_test.go"]
          deny:
            - { pkg: github.com/takt/takt/ui/term, desc: imports point downward }
            - { pkg: github.com/takt/takt/ui/stream, desc: imports point downward }
        job-above:
          files: ["**/engine/**", "!**/engine/job/**"]
          deny:
            - { pkg: github.com/takt/takt/engine/job, desc: imports point downward }
        shared-code-knows-no-lesson:
          files: ["**/engine/sim/*.go", "**/scenarios/*.go", "**/scenarios/schema/**", "**/scenarios/tour/**", "**/ui/screen/*.go", "**/ui/tour/**", "!$test"]
          deny:
            - { pkg: github.com/takt/takt/engine/lesson, desc: only a lesson's own kind and screen import it }
        metric-below:
          files: ["**/scenarios/metric/**", "!$test"]
          deny:
            - { pkg: github.com/takt/takt/scenarios, desc: imports point downward }
        tour-data-below:
          files: ["**/scenarios/tour/**", "!$test"]
          deny:
            - { pkg: github.com/takt/takt/scenarios/schema, desc: imports point downward }
            - { pkg: github.com/takt/takt/scenarios/kinds, desc: imports point downward }
        screens-below:
          files: ["**/ui/screen/**", "**/ui/tour/**", "!**/ui/screen/screentest/**", "!$test"]
          deny:
            - { pkg: github.com/takt/takt/ui$, desc: imports point downward }
        command-line:
          files: ["!**/ui/cli/command/**"]
          deny:
            - { pkg: github.com/spf13/cobra, desc: ui/cli/command parses the command line }
            - { pkg: github.com/spf13/pflag, desc: ui/cli/command parses the command line }
        ntcharts:
          files: ["!**/ui/chart/**"]
          deny:
            - { pkg: github.com/NimbleMarkets/ntcharts, desc: draw through ui/chart }
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
