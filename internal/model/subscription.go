package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

func checkEventTypes(patterns []string, kind Kind) (distinct []string, err error) {
	if len(patterns) > 500 {
		return nil, Invalid("eventTypes", "has %d entries; keep to 500, with patterns such as order.*", len(patterns))
	}
	for i, pattern := range patterns {
		// A received type can be any text.
		name := strings.TrimSuffix(pattern, ".*")
		received := kind == Source && name != "" && !strings.Contains(name, "*") && CheckText("", name, 256) == nil
		if pattern != "*" && !isEventType(name) && !received {
			return nil, Invalid(fmt.Sprintf("eventTypes[%d]", i), `%.60q matches no event; write an exact type such as "order.paid", or "order.*", or "*"`, pattern)
		}
		if !slices.Contains(distinct, pattern) {
			distinct = append(distinct, pattern)
		}
	}
	return distinct, nil
}

// Wants reports whether a list of event types takes in this one.
func Wants(patterns []string, eventType string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		text, prefix := strings.CutSuffix(pattern, "*")
		return pattern == eventType || prefix && strings.HasPrefix(eventType, text)
	})
}

// Subscriptions finds a stream's endpoints by event type, at a cost that does not grow
// with the endpoints that do not match. The zero value is ready, and safe for concurrent use.
type Subscriptions struct {
	mu        sync.RWMutex
	byPattern map[subscription][]*Endpoint // what a slice holds is never changed, since Match hands it out
}

// subscription is an exact type, or a prefix: empty, or ending in a dot.
type subscription struct {
	text   string
	prefix bool
}

func subscriptionsOf(e *Endpoint) (all []subscription) {
	if e == nil || e.Removed || e.Disabled {
		return nil
	} else if len(e.EventTypes) == 0 {
		return []subscription{{"", true}}
	}
	for _, pattern := range e.EventTypes {
		text, prefix := strings.CutSuffix(pattern, "*")
		all = append(all, subscription{text, prefix})
	}
	return all
}

// Replace swaps an endpoint for its next version, in one step. The old one is nil if there is none.
func (s *Subscriptions) Replace(old, next *Endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byPattern == nil {
		s.byPattern = map[subscription][]*Endpoint{}
	}
	for _, key := range subscriptionsOf(old) {
		if s.byPattern[key] = slices.DeleteFunc(slices.Clone(s.byPattern[key]), func(e *Endpoint) bool { return e == old }); len(s.byPattern[key]) == 0 {
			delete(s.byPattern, key)
		}
	}
	for _, key := range subscriptionsOf(next) {
		s.byPattern[key] = append(s.byPattern[key], next)
	}
}

// Match returns each endpoint that wants this type, once. The caller must not change the result.
func (s *Subscriptions) Match(eventType string) []*Endpoint {
	s.mu.RLock()
	defer s.mu.RUnlock()
	matches, mixed := s.byPattern[subscription{"", true}], false
	add := func(more []*Endpoint) {
		switch {
		case len(matches) == 0:
			matches = more
		case len(more) > 0:
			matches, mixed = slices.Concat(matches, more), true
		}
	}
	add(s.byPattern[subscription{eventType, false}])
	for i, r := range eventType {
		if r == '.' {
			add(s.byPattern[subscription{eventType[:i+1], true}])
		}
	}
	if mixed {
		slices.SortFunc(matches, func(a, b *Endpoint) int { return cmp.Compare(a.Key, b.Key) })
		matches = slices.Compact(matches)
	}
	return matches
}
