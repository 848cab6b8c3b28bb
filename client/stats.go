package client

import (
	"context"
	"time"
)

// StatsQuery asks for counts over time.
type StatsQuery struct {
	Stream
	Period *Duration `json:"period,omitzero" doc:"How far back, from 1h to 30d. The default is 24h."`
}

// Stats are counts over time, oldest first, with a point for every step.
type Stats struct {
	Step   Duration `json:"step"`
	Points []Point  `json:"points"`
}

// Point is what happened in one step.
type Point struct {
	At          time.Time `json:"at" doc:"The start of the step."`
	Events      int64     `json:"events"`
	Successes   int64     `json:"successes" doc:"Attempts that succeeded."`
	Failures    int64     `json:"failures" doc:"Attempts that failed."`
	DeadLetters int64     `json:"deadLetters" doc:"Failures that made one."`
	DurationMs  int64     `json:"durationMs" doc:"Of all the attempts together."`
}

// Add adds another point's counts.
func (p *Point) Add(more Point) {
	p.Events += more.Events
	p.Successes += more.Successes
	p.Failures += more.Failures
	p.DeadLetters += more.DeadLetters
	p.DurationMs += more.DurationMs
}

// Stats counts events and attempts over time.
func (c *Client) Stats(ctx context.Context, query StatsQuery) (Stats, error) {
	return get[Stats](ctx, c, at("GET /v1/stats"), query)
}
