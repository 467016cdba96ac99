package trace_test

import (
	"testing"
	"time"

	"github.com/takt/takt/engine/internal/enginetest"
)

const ms = time.Millisecond

func TestMain(m *testing.M) { enginetest.RunTests(m) }
