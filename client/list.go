package client

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/url"
)

// list goes through every page from the query's cursor on. The query's limit is the size of a page.
func list[T any](ctx context.Context, c *Client, r route, query any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for next := (Page{}); ; {
			page, err := get[List[T]](ctx, c, r, query, next)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if next.Cursor = page.NextCursor; next.Cursor == "" {
				return
			}
		}
	}
}

// get lays queries over each other. It relies on each of their members being a string in JSON.
func get[T any](ctx context.Context, c *Client, r route, queries ...any) (T, error) {
	values := url.Values{}
	for _, query := range queries {
		var fields map[string]string
		text, err := json.Marshal(query)
		r.err = cmp.Or(r.err, err, json.Unmarshal(text, &fields))
		for name, value := range fields {
			values.Set(name, value)
		}
	}
	r.path += "?" + values.Encode()
	return call[T](ctx, c, r, nil)
}
