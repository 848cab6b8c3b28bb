package svix

import (
	"cmp"
	"slices"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

const (
	ascending  = "ascending"
	descending = "descending"
)

type list[T any] struct {
	Data         []T     `json:"data"`
	Iterator     *string `json:"iterator"`
	PrevIterator *string `json:"prevIterator"` // we page one way only
	Done         bool    `json:"done"`
}

// listOf shows a page, unless reading it failed. It leaves out what has gone since.
func listOf[From, To any](page client.List[From], err error, show func(From) (To, error)) (list[To], error) {
	shown := list[To]{Done: page.NextCursor == ""}
	if err != nil {
		return shown, err
	} else if !shown.Done {
		shown.Iterator = &page.NextCursor
	}
	for _, item := range page.Items {
		if to, err := show(item); err == nil {
			shown.Data = append(shown.Data, to)
		} else if !model.IsNotFound(err) {
			return shown, err
		}
	}
	return shown, nil
}

// readAll is for the short lists that Svix can order in ways that the store does not.
func readAll[T any](read func(client.Page) (client.List[T], error)) (all []T, err error) {
	for page := (client.Page{Limit: new(250)}); ; {
		found, err := read(page)
		if all, page.Cursor = append(all, found.Items...), found.NextCursor; err != nil || page.Cursor == "" {
			return all, err
		}
	}
}

// pageOf orders a whole list by a key, which is also its iterator, and cuts out the page that was asked for.
func pageOf[T any](all []T, q query, defaultOrder string, key func(T) string) client.List[T] {
	direction := 1
	if cmp.Or(q.order, defaultOrder) == descending {
		direction = -1
	}
	all = slices.DeleteFunc(all, func(item T) bool { return q.page.Cursor != "" && direction*cmp.Compare(key(item), q.page.Cursor) <= 0 })
	slices.SortFunc(all, func(a, b T) int { return direction * cmp.Compare(key(a), key(b)) })
	if limit := *cmp.Or(q.page.Limit, new(50)); len(all) > limit {
		return client.List[T]{Items: all[:limit], NextCursor: key(all[limit-1])}
	}
	return client.List[T]{Items: all}
}
