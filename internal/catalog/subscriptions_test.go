package model_test

import (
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
		all := rapid.SliceOfN(rapid.SliceOfNDistinct(pattern, 0, 4, rapid.ID), 0, 12).Draw(t, "endpoints")
		subscriptions := &model.Subscriptions{}
		for key, patterns := range all {
			subscriptions.Replace(nil, &model.Endpoint{Key: int64(key), EndpointConfig: model.EndpointConfig{EventTypes: patterns}})
		}
		for _, eventType := range rapid.SliceOfN(types, 10, 10).Draw(t, "types") {
			var got, want []int64
			for key, patterns := range all {
				if len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool {
					return p == eventType || strings.HasSuffix(p, "*") && strings.HasPrefix(eventType, p[:len(p)-1])
				}) {
					want = append(want, int64(key))
				}
			}
			for _, endpoint := range subscriptions.Match(eventType) {
				got = append(got, endpoint.Key)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", eventType, got, want)
			}
		}
	})
}
