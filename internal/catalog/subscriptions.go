package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/model"
)

// subscriptions finds the keys of a stream's endpoints by event type, at a cost
// that does not grow with the endpoints that do not match.
type subscriptions struct {
	byPattern map[pattern][]int64
	newest    int64 // the highest key that it has seen
}

// pattern is an exact type, or a prefix: empty, or ending in a dot.
type pattern struct {
	text   string
	prefix bool
}

// update takes in endpoints that are new or have changed.
func (s *subscriptions) update(changed []*model.Endpoint) {
	if s.byPattern == nil {
		s.byPattern = map[pattern][]int64{}
	}
	known := map[int64]bool{}
	for _, e := range changed {
		if e.Key <= s.newest {
			known[e.Key] = true
		}
	}
	if len(known) > 0 {
		for p, keys := range s.byPattern {
			s.byPattern[p] = slices.DeleteFunc(keys, func(key int64) bool { return known[key] })
		}
		maps.DeleteFunc(s.byPattern, func(_ pattern, keys []int64) bool { return len(keys) == 0 })
	}
	for _, e := range changed {
		if s.newest = max(s.newest, e.Key); e.Removed || e.Disabled {
			continue
		}
		types := e.EventTypes
		if len(types) == 0 {
			types = []string{"*"}
		}
		for _, name := range types {
			var p pattern
			p.text, p.prefix = strings.CutSuffix(name, "*")
			s.byPattern[p] = append(s.byPattern[p], e.Key)
		}
	}
}

// match returns the key of each endpoint that wants this type, once.
func (s *subscriptions) match(eventType string) []int64 {
	keys := slices.Concat(s.byPattern[pattern{"", true}], s.byPattern[pattern{eventType, false}])
	for i, r := range eventType {
		if r == '.' {
			keys = append(keys, s.byPattern[pattern{eventType[:i+1], true}]...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
