// Package client declares the wire types of Surehook's API and calls it.
//
// A call that is safe to repeat is tried up to five times, while the network fails or the
// server is unavailable. A list is an iterator that fetches pages as it goes, and ends
// after an error. Give calls a context with a deadline: there is no other time limit.
package client

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// Client calls one Surehook server.
type Client struct {
	URL   string       // such as http://127.0.0.1:8484
	Token string       // an API token
	HTTP  *http.Client // nil means http.DefaultClient
}

// Do sends in as JSON and decodes the reply into out; either may be nil, and an out of
// type *[]byte gets the exact bytes. When the server refuses, the error is a *Problem.
// Only GET and PUT are retried.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	return c.send(ctx, at(method+" "+path), in, out)
}

// Problem is an error reply, in the form of RFC 9457.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail" doc:"What is wrong, and what to do about it."`
	Field  string `json:"field,omitempty" doc:"The field or parameter at fault, such as retry.base or events[2].type."`
}

func (p *Problem) Error() string {
	return fmt.Sprintf("%d %s: %s", p.Status, p.Title, p.Detail)
}

// List is one page of results, newest first.
type List[T any] struct {
	Items      []T       `json:"items"`
	NextCursor string    `json:"nextCursor" doc:"Pass it as cursor to get the next page. Empty on the last one, and only there: a page before it may be short or empty."`
	SearchedTo time.Time `json:"searchedTo,omitzero" doc:"On a page that is short because its search ran out of time: how far back that came."`
}

// Page chooses a page of a list.
type Page struct {
	Limit  *int   `json:"limit,omitzero,string" doc:"1 to 250. The default is 50."`
	Cursor string `json:"cursor,omitempty" doc:"The nextCursor of the page before."`
}

// Stream names whose events or endpoints are meant.
type Stream struct {
	Tenant string `json:"tenant,omitempty" doc:"Left out, a write means the token's tenant or default, and a list means all that the token may see."`
	Source string `json:"source,omitempty" doc:"In place of tenant. Admins only."`
}
