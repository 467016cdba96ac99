package rule

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

var (
	minRate = big.NewRat(1, int64(time.Hour))
	maxRate = big.NewRat(100_000_000, int64(time.Second))

	ratePattern = regexp.MustCompile(`^((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d\d?)?) *([kKM]?) *(?:/ *(\S+))?$`)

	suffixMultipliers = map[string]int64{"": 1, "k": 1e3, "K": 1e3, "M": 1e6}
	periodByUnit      = map[string]time.Duration{
		"": time.Second, "s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "ms": time.Millisecond,
	}
)

// ErrZeroRate is the error from [ParseRate] for a well-formed rate of zero.
var ErrZeroRate = errors.New("must be more than 0")

// ParseRate parses a rate such as 100, 0.5, 2.5/s, 30/m, 1/2s, 10k, 5M or max. It accepts rates from 1/h to 100M/s. The
// error message has no subject; the caller prefixes the parameter's name and value.
func ParseRate(text string) (Rate, error) {
	const maxLength = 64
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "max") {
		return Max, nil
	}
	parts := ratePattern.FindStringSubmatch(text)
	if parts == nil || len(text) > maxLength {
		return Rate{}, errors.New("is not a rate")
	}
	period, isNamed := periodByUnit[strings.ToLower(parts[3])]
	if !isNamed {
		var err error
		if period, err = time.ParseDuration(parts[3]); err != nil || period <= 0 {
			return Rate{}, errors.New("needs a length of time after the slash")
		}
	}
	exact, _ := new(big.Rat).SetString(parts[1]) // ratePattern admits only numbers
	exact.Mul(exact, big.NewRat(suffixMultipliers[parts[2]], int64(period)))
	switch {
	case exact.Sign() == 0:
		return Rate{}, ErrZeroRate
	case exact.Cmp(minRate) < 0:
		return Rate{}, errors.New("is under the slowest rate, 1/h")
	case exact.Cmp(maxRate) > 0:
		return Rate{}, errors.New("is over the fastest rate, 100M/s")
	case !exact.Denom().IsInt64():
		return Rate{}, errors.New("has too many digits")
	}
	return Rate{count: exact.Num().Int64(), period: exact.Denom().Int64()}, nil
}

// String returns a short form that [ParseRate] parses to the same rate.
func (r Rate) String() string {
	switch {
	case r == Max:
		return "max"
	case r.count == 0:
		return "0"
	}
	for _, unit := range []struct {
		suffix    string
		period    time.Duration
		minAmount float64
	}{
		{"M/s", time.Microsecond, 1}, {"k/s", time.Millisecond, 1}, {"/s", time.Second, 0},
		{"/m", time.Minute, 0}, {"/h", time.Hour, 0},
	} {
		amount := big.NewRat(r.count, r.period)
		amount.Mul(amount, big.NewRat(int64(unit.period), 1))
		size, _ := amount.Float64()
		if digits, exact := amount.FloatPrec(); exact && digits <= 3 && size >= unit.minAmount {
			return amount.FloatString(digits) + unit.suffix
		}
	}
	if r.period < int64(time.Second) && int64(time.Second)%r.period == 0 {
		return fmt.Sprintf("%d/s", r.count*(int64(time.Second)/r.period))
	}
	return fmt.Sprintf("%d/%s", r.count, time.Duration(r.period))
}

// MarshalText implements [encoding.TextMarshaler].
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. Unlike [ParseRate], it accepts zero.
func (r *Rate) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRate(string(text))
	if errors.Is(err, ErrZeroRate) {
		return nil
	}
	return err
}
