package store

import (
	"strings"
	"testing"
	"time"
)

// SearchBy lets a small store show what only a large one would. The test must not be parallel.
func SearchBy(t *testing.T, entries int, limit time.Duration) {
	usualEntries, usualLimit := stretch, searchTime
	stretch, searchTime = entries, limit
	t.Cleanup(func() { stretch, searchTime = usualEntries, usualLimit })
}

// StatementsByKey returns PostgreSQL's text of each statement that finds deliveries by their event, with the number of its parameters.
func StatementsByKey() map[string]int {
	found := map[string]int{}
	for _, b := range bulks {
		if strings.Contains(b.sql, "deliveries") && strings.Contains(b.sql, "event = @event") {
			found[overArrays(b)] = len(b.names)
		}
	}
	return found
}
