package chart

import (
	"hash/maphash"
	"sync"

	"github.com/takt/takt/ui/theme"
)

// A spriteCell is one non-blank cell of a sprite, which is a cached drawing. Sprites are shared and must not be modified.
type spriteCell struct {
	x, y  int32
	glyph rune
	style theme.Style
}

// drawSprite copies sprite to c at x, y, and combines style with each cell's own style.
func (c Canvas) drawSprite(x, y int, sprite []spriteCell, style theme.Style) {
	for i, m := range sprite {
		column := x + int(m.x)
		glyph := m.glyph
		isWide := i+1 < len(sprite) && sprite[i+1].glyph == wideGlyphContinuation
		if isWide && column == c.W-1 || glyph == wideGlyphContinuation && column == 0 {
			glyph = ' ' // the canvas edge splits a double-width glyph
		}
		c.storeGlyph(column, y+int(m.y), glyph, m.style|style)
	}
}

// A cacheKey is the hash of all inputs of a sprite.
type cacheKey uint64

var hashSeed = maphash.MakeSeed()

// newCacheKey returns the cache key for a kind of sprite with the given sizes.
func newCacheKey(kind string, sizes ...int) cacheKey {
	k := cacheKey(maphash.String(hashSeed, kind))
	for _, size := range sizes {
		k = extendKey(k, size)
	}
	return k
}

// extendKey returns k combined with the hash of value.
func extendKey[T comparable](k cacheKey, value T) cacheKey {
	return cacheKey(maphash.Comparable(hashSeed, uint64(k)+maphash.Comparable(hashSeed, value)))
}

const (
	maxGenerationCells = 1 << 16 // the capacity of one cache generation: 1 MiB of cells
	entryOverheadCells = 4       // the overhead of a map entry, measured in cells
)

// spriteCache is a two-generation cache: when the young generation is full, it replaces the old one.
var spriteCache = struct {
	sync.Mutex
	young, old map[cacheKey][]spriteCell
	cellCount  int
}{young: map[cacheKey][]spriteCell{}}

// getOrRenderSprite returns the sprite for k, and calls draw to create it on a cache miss.
func getOrRenderSprite(k cacheKey, draw func() []spriteCell) []spriteCell {
	spriteCache.Lock()
	defer spriteCache.Unlock()
	sprite, ok := spriteCache.young[k]
	if ok {
		return sprite
	}
	sprite, ok = spriteCache.old[k]
	if !ok {
		sprite = draw()
	}
	cost := cap(sprite) + entryOverheadCells
	if cost > maxGenerationCells {
		return sprite
	}
	if spriteCache.cellCount+cost > maxGenerationCells {
		spriteCache.old = spriteCache.young
		spriteCache.young = map[cacheKey][]spriteCell{}
		spriteCache.cellCount = 0
	}
	spriteCache.young[k] = sprite
	spriteCache.cellCount += cost
	return sprite
}
