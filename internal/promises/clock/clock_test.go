//go:build linux

package clock

import (
	"testing"
	"time"
)

// It relies on the layout of time.Time, which a release of Go may change.
func TestShiftMovesOnlyTheWallClock(t *testing.T) {
	now := time.Now()
	for _, seconds := range []int64{3600, -20 * 365 * 86400} {
		shifted := shift(now, seconds)
		if wall, monotonic := shifted.Round(0).Sub(now), shifted.Sub(now); wall != time.Duration(seconds)*time.Second || monotonic != 0 {
			t.Errorf("%d s moved the wall clock by %v and the monotonic one by %v", seconds, wall, monotonic)
		}
	}
}
