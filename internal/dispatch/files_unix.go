//go:build unix

package dispatch

import "syscall"

// FileLimit is how many files the process may have open.
func FileLimit() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // failing that, the usual limit
	return int(min(limit.Cur, 1<<20))
}
