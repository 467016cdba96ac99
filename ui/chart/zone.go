package chart

// A Zone is a named rectangle of a frame that receives mouse events.
type Zone struct {
	Name               string
	Index              int // distinguishes zones that have the same name
	MinValue, MaxValue int // the bounds of the value that the zone controls, such as a scroll offset
	X, Y, W, H         int
}

// MarkZone registers z as a zone that covers all of c.
func (c Canvas) MarkZone(z Zone) {
	z.X, z.Y, z.W, z.H = c.x, c.y, c.W, c.H
	c.grid.zones = append(c.grid.zones, z)
}

// Zones returns the zones registered on the whole grid, in order of registration.
func (c Canvas) Zones() []Zone { return c.grid.zones }

// Contains reports whether the screen position x, y is inside z.
func (z Zone) Contains(x, y int) bool { return x >= z.X && x < z.X+z.W && y >= z.Y && y < z.Y+z.H }

// ZoneArea returns the canvas covered by z, which must belong to the same grid as c.
func (c Canvas) ZoneArea(z Zone) Canvas { return Canvas{W: z.W, H: z.H, x: z.X, y: z.Y, grid: c.grid} }
