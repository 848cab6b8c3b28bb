package web

import (
	"cmp"

	"github.com/surehook/surehook/client"
)

// eventTypeFormPage adds an event type, or edits the one that the path names.
func eventTypeFormPage(v *visit) (err error) {
	fields := []*field{
		{Name: "name", Label: "Name", Placeholder: "order.paid"},
		{Name: "description", Label: "Description", Hint: "Customers read it in the portal."},
		{Name: "version", Label: "Version"},
		{Name: "example", Label: "Example", Kind: jsonField, Hint: "The data that a test of this type sends."},
		{Name: "schema", Label: "Schema", Kind: jsonField, Hint: "A JSON Schema that the data of every published event of this type must fit."},
		{Name: "unenforced", Label: "Do not enforce the schema", Kind: flagField, Hint: "It then only describes the data."},
		{Name: "deprecated", Label: "Deprecated", Kind: flagField, Hint: "Tells customers to move off it."},
		{Name: "archived", Label: "Archived", Kind: flagField, Hint: "Hides it from customers. It can still be published."},
	}
	f, title, d := newForm(v.r.URL.Path, "Add event type", fields...), "Add an event type", data{"Back": tab{Label: "Event types", Path: "/event-types"}}
	if v.id != "" {
		stored, err := v.gateway.EventType(v, v.who, v.id)
		if err != nil {
			return err
		}
		f, title = newForm(v.r.URL.Path, "Save", fields[1:]...), "Edit "+v.id
		f.fill(stored)
		d["Remove"], d["Noun"], d["Loss"] = "/event-types/"+v.id+"/remove", "event type", "Events of this type can still be published."
	}
	if v.posted() {
		var entry client.EventType
		if err = f.read(v.r.PostForm, &entry); err == nil && v.id == "" {
			_, err = v.gateway.EventType(v, v.who, entry.Name)
			err = unused("name", err)
		}
		if err == nil {
			_, _, err = v.gateway.PutEventType(v, v.who, cmp.Or(v.id, entry.Name), entry.EventTypeSpec)
		}
		if err == nil {
			return v.done(nil, "/event-types", "saved")
		}
	}
	return v.showForm("form-page", title, f, err, d)
}

func removeEventType(v *visit) error {
	return v.done(v.gateway.RemoveEventType(v, v.who, v.id), "/event-types", "removed")
}
