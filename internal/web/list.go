package web

import (
	"context"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// lister is one of the gateway's lists.
type lister[Query, Item any] = func(context.Context, *model.Token, Query) (client.List[Item], error)

// paging is the page of a list that the address asks for.
func (v *visit) paging() client.Page {
	return client.Page{Limit: new(25), Cursor: v.query.Get("cursor")}
}

// first is the start of a list, for a page that shows only a few.
func first(limit int) client.Page { return client.Page{Limit: &limit} }

func listPage[Item any](name, title string, fetch lister[client.Page, Item]) func(*visit) error {
	return func(v *visit) error {
		list, err := fetch(v, v.who, v.paging())
		if err != nil {
			return err
		}
		return v.show(name, title, data{"List": list})
	}
}

// showFiltered shows a list under its filter, which is read into q.
func showFiltered[Query, Item any](v *visit, name, title string, f *form, q Query, fetch lister[Query, Item]) error {
	var list client.List[Item]
	err := f.read(v.query, &q)
	if err == nil {
		list, err = fetch(v, v.who, q)
	}
	return v.showForm(name, title, f, err, data{"List": list})
}

// filter is the form above a list. It is sent with GET, so the address keeps it.
func (v *visit) filter(fields ...*field) *form { return newForm(v.r.URL.Path, "Filter", fields...) }

func statusField(statuses ...string) *field {
	f := &field{Name: "status", Label: "Status", Kind: choiceField, Options: []option{{"", "Any"}}}
	for _, status := range statuses {
		f.Options = append(f.Options, option{status, badges[status].Label})
	}
	return f
}

// streamFields choose among the streams, if the token reaches more than one.
func (v *visit) streamFields() (fields []*field) {
	if v.can.AllTenants {
		fields = append(fields, &field{Name: "tenant", Label: "Tenant"})
	}
	if v.can.Administer {
		fields = append(fields, &field{Name: "source", Label: "Source"})
	}
	return fields
}

func rangeFields() []*field {
	return []*field{{Name: "since", Label: "From", Kind: timeField}, {Name: "until", Label: "To", Kind: timeField}}
}

// eventFilter has a list's own fields, and those that every list of events or deliveries has.
func (v *visit) eventFilter(own ...*field) *form {
	own = append(own, &field{Name: "type", Label: "Event type"})
	return v.filter(append(append(own, v.streamFields()...), rangeFields()...)...)
}
