//go:build !unix

package dispatch

// FileLimit is how many files the process may have open.
func FileLimit() int { return 1 << 20 }
