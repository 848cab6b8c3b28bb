package model

import (
	"fmt"
	"slices"
	"strings"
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
