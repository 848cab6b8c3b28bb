//go:build linux

// Package clock is a wall clock that a test can set. The tests of package promises build
// the program with it in place of time.Now. A release does not contain it.
package clock

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// Variable names the file that holds a process's offset.
const Variable = "TEST_CLOCK"

// Open maps a file that holds how many seconds the clock is ahead. All processes see a change at the same instant.
func Open(path string) (*atomic.Int64, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := file.Truncate(8); err != nil {
		return nil, err
	}
	shared, err := syscall.Mmap(int(file.Fd()), 0, 8, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return (*atomic.Int64)(unsafe.Pointer(&shared[0])), nil
}

var ahead = sync.OnceValue(func() *atomic.Int64 {
	seconds, err := Open(os.Getenv(Variable))
	if err != nil {
		panic(err)
	}
	return seconds
})

// Now is time.Now on a machine whose clock was set.
func Now() time.Time { return shift(time.Now(), ahead().Load()) }

// Since is time.Since by this clock.
func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Until is time.Until by this clock.
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

// shift moves the wall reading and leaves the monotonic one, as setting a clock does. Package
// time has no call for that. It keeps the seconds in its first word, above 30 bits of nanoseconds.
func shift(t time.Time, seconds int64) time.Time {
	*(*int64)(unsafe.Pointer(&t)) += seconds << 30
	return t
}
