package meter

import (
	"testing"

	"github.com/takt/takt/engine/internal/enginetest"
)

func TestMain(m *testing.M) { enginetest.RunTests(m) }
