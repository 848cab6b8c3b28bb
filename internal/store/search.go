package store

import (
	"context"
	"math"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// searchTime bounds the search for one page. Two filters can each be common and never go
// together, and no index is worth what it would cost every event. So a page may be short,
// or empty, and still have a cursor.
var searchTime = 25 * time.Millisecond

// search reads a page of events, or of what hangs on them, one stretch of the best lead
// after another. read gets the start of its FROM clause, with the arguments for that.
func search[T any](ctx context.Context, s *Store, f Selection, leads []lead, page Page,
	read func(h handle, page Page, from string, args []any) (client.List[T], error)) (client.List[T], error) {
	if last := page.before[0]; last != 0 && last < math.MaxInt64 {
		if page.before[1] != 0 { // its event may have more rows
			last++
		}
		if f.Before == 0 || last < f.Before {
			f.Before = last
		}
	}
	found := client.List[T]{Items: []T{}}
	err := s.dialect.steered(ctx, func(h handle) error {
		for began := time.Now(); ; {
			stretchBegan := time.Now()
			l, floor, err := f.furthest(ctx, h, leads)
			if err != nil {
				return err
			}
			from, args := l.within(max(f.From, floor), f.Before).from(newestFirst)
			more, err := read(h, page, from, args)
			found.Items, found.NextCursor = append(found.Items, more.Items...), more.NextCursor
			if err != nil || more.NextCursor != "" || floor == 0 {
				return err
			}
			// The next stretch would take about as long as this one.
			if page.limit -= len(more.Items); page.limit == 0 || time.Since(began)+time.Since(stretchBegan) > searchTime {
				found.NextCursor = position{floor}.cursor()
				if page.limit > 0 {
					found.SearchedTo = model.AcceptedAt(floor)
				}
				return nil
			}
			f.Before = floor
		}
	})
	return found, err
}
