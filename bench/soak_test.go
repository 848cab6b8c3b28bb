package main

import (
	"slices"
	"strings"
	"testing"
)

func TestLeakIsCaught(t *testing.T) {
	level := slices.Repeat([]float64{200}, len(gauges))
	for i, g := range gauges {
		risen := slices.Clone(level)
		risen[i] = 400
		if err := compareLevels(levels{level}, levels{level, risen, level}); err != nil {
			t.Errorf("one spike: %v", err)
		}
		if err := compareLevels(levels{level}, levels{risen, risen, level}); err == nil || !strings.HasPrefix(err.Error(), g.name+" rose") {
			t.Errorf("%s doubled: got %v", g.name, err)
		}
	}
}
