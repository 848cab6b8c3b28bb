//go:build unix

package egress

import (
	"errors"
	"syscall"
)

// quiet reports whether the receiver has neither closed an idle connection nor written
// to it. What it wrote would pass for the reply to the next request.
func (c *connection) quiet() (quiet bool) {
	raw, err := c.socket.SyscallConn()
	return err == nil && c.silentFor(0) && raw.Control(func(fd uintptr) {
		_, err := syscall.Read(int(fd), make([]byte, 1)) // Go's sockets never block
		quiet = errors.Is(err, syscall.EAGAIN)
	}) == nil && quiet
}
