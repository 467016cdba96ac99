package rule

// A RandomStream identifies one use of randomness, so that each use has an independent sequence.
type RandomStream uint64

// These are the random streams. Changing a value changes the results of seeded runs. The lessons use 3 and the numbers from 64.
const (
	arrivalStream RandomStream = 1
	jitterStream  RandomStream = 2
	ValueStream   RandomStream = 4
)

// RandomFloat returns a uniformly distributed number in (0, 1) that depends only on its arguments, so item n has the
// same value regardless of the knobs. It uses SplitMix64's mixing function.
func RandomFloat(seed uint64, stream RandomStream, n int64) float64 {
	return (float64(RandomBits(seed, stream, n)>>12) + 0.5) / (1 << 52)
}

// RandomBits is like [RandomFloat], but returns 64 random bits. The result is unique to n for a given seed and stream.
func RandomBits(seed uint64, stream RandomStream, n int64) uint64 {
	return mixBits(mixBits(seed+uint64(stream)<<56) + uint64(n)*0x9e3779b97f4a7c15)
}

func mixBits(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
