package catalog

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/surehook/surehook/internal/model"
)

func TestSubscriptionsAgreeWithANaiveMatcher(t *testing.T) {
	types := rapid.StringMatching(`(a|b|ab)(\.(a|b|ab)){0,2}`)
	pattern := rapid.OneOf(types, rapid.Just("*"), rapid.Map(types, func(name string) string { return name + ".*" }))
	rapid.Check(t, func(t *rapid.T) {
		var s subscriptions
		all := map[int64]*model.Endpoint{}
		for range 5 {
			var changed []*model.Endpoint
			for _, key := range rapid.SliceOfNDistinct(rapid.Int64Range(1, 12), 0, 6, rapid.ID).Draw(t, "keys") {
				all[key] = &model.Endpoint{Key: key, Removed: rapid.IntRange(0, 5).Draw(t, "removed") == 5, Disabled: rapid.IntRange(0, 5).Draw(t, "disabled") == 5,
					EndpointConfig: model.EndpointConfig{EventTypes: rapid.SliceOfN(pattern, 0, 4).Draw(t, "patterns")}}
				changed = append(changed, all[key])
			}
			s.update(changed)
			for _, eventType := range rapid.SliceOfN(types, 5, 5).Draw(t, "types") {
				want := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key int64) bool {
					e := all[key]
					return e.Removed || e.Disabled || len(e.EventTypes) > 0 && !slices.ContainsFunc(e.EventTypes, func(p string) bool {
						return p == eventType || strings.HasSuffix(p, "*") && strings.HasPrefix(eventType, p[:len(p)-1])
					})
				})
				if got := s.match(eventType); !slices.Equal(got, want) {
					t.Fatalf("%s: got %v, want %v", eventType, got, want)
				}
			}
		}
	})
}
