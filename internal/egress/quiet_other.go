//go:build !unix

package egress

import "time"

// Here a socket cannot be asked without waiting.
func (c *connection) quiet() bool { return c.silentFor(time.Millisecond) }
