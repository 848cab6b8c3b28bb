package svix

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

type eventTypeFields struct {
	Name        string                     `json:"name"`
	Description string                     `json:"description"`
	Schemas     map[string]json.RawMessage `json:"schemas,omitempty"`
	Archived    bool                       `json:"archived"`
	Deprecated  bool                       `json:"deprecated"`
}

type eventTypeIn struct {
	eventTypeFields
	GroupName    unsupported `json:"groupName"`
	FeatureFlag  unsupported `json:"featureFlag"`
	FeatureFlags unsupported `json:"featureFlags"`
}

type eventTypeOut struct {
	eventTypeFields
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

func showEventType(t client.EventType) eventTypeOut {
	out := eventTypeOut{eventTypeFields{Name: t.Name, Description: t.Description, Archived: t.Archived, Deprecated: t.Deprecated}, t.CreatedAt, t.UpdatedAt}
	if t.Schema != nil {
		out.Schemas = map[string]json.RawMessage{cmp.Or(t.Version, "1"): t.Schema}
	}
	return out
}

func (in eventTypeIn) spec() (client.EventTypeSpec, error) {
	spec := client.EventTypeSpec{Description: in.Description, Archived: in.Archived, Deprecated: in.Deprecated}
	if len(in.Schemas) > 1 {
		return spec, model.Invalid("schemas", "Surehook supports one version of a schema; send the newest")
	}
	for version, schema := range in.Schemas {
		// Svix checks no message against a schema, so doing that would refuse some that used to pass.
		spec.Version, spec.Example, spec.Unenforced = version, exampleIn(schema, 0), true
		if string(schema) != "null" {
			spec.Schema = schema
		}
	}
	return spec, nil
}

func exampleIn(schema []byte, index int) []byte {
	if examples := gjson.GetBytes(schema, "examples").Array(); 0 <= index && index < len(examples) {
		return []byte(examples[index].Raw)
	}
	return nil
}

func listEventTypes(c *call, _ none) (list[eventTypeOut], error) {
	all, err := readAll(func(page client.Page) (client.List[client.EventType], error) { return c.g.EventTypes(c, c.Who, page) })
	all = slices.DeleteFunc(all, func(t client.EventType) bool { return t.Archived && !c.query.includeArchived })
	return listOf(pageOf(all, c.query, ascending, func(t client.EventType) string { return t.Name }), err, func(t client.EventType) (eventTypeOut, error) {
		if c.query.withContent == nil || !*c.query.withContent {
			t.Schema = nil
		}
		return showEventType(t), nil
	})
}

var errRetried = errors.New("this request has created it already")

func createEventType(c *call, in eventTypeIn) (eventTypeOut, error) {
	out, err := c.amendEventType(in.Name, in, func(stored *client.EventTypeSpec, given client.EventTypeSpec, exists bool) error {
		switch {
		case !exists || stored.Archived:
			*stored = given
			return nil
		case c.retried() && reflect.DeepEqual(*stored, given):
			return errRetried
		}
		return coded{model.Conflict("the event type %s exists already", in.Name), "event_type_exists"}
	})
	if errors.Is(err, errRetried) {
		return out, nil
	}
	return out, err
}

// amendEventType has amend bring what a request gives into what is stored.
func (c *call) amendEventType(name string, in eventTypeIn, amend func(stored *client.EventTypeSpec, given client.EventTypeSpec, exists bool) error) (eventTypeOut, error) {
	given, err := in.spec()
	if err != nil {
		return eventTypeOut{}, err
	} else if in.Name != "" && in.Name != name {
		return eventTypeOut{}, model.Invalid("name", "cannot be changed; leave it out")
	}
	t, created, err := c.g.AmendEventType(c, c.Who, name, func(stored *client.EventTypeSpec, exists bool) error { return amend(stored, given, exists) })
	if created {
		c.Status = http.StatusCreated
	}
	return showEventType(t), err
}

func getEventType(c *call, _ none) (eventTypeOut, error) {
	t, err := c.g.EventType(c, c.Who, c.Request.PathValue("name"))
	return showEventType(t), err
}

func putEventType(c *call, in eventTypeIn) (eventTypeOut, error) {
	return c.amendEventType(c.Request.PathValue("name"), in, func(stored *client.EventTypeSpec, given client.EventTypeSpec, _ bool) error {
		*stored = given
		return nil
	})
}

func patchEventType(c *call, in eventTypeIn) (eventTypeOut, error) {
	name := c.Request.PathValue("name")
	return c.amendEventType(name, in, func(t *client.EventTypeSpec, given client.EventTypeSpec, exists bool) error {
		if !exists {
			return notFound("event type", name)
		}
		if c.mentions("description") {
			t.Description = given.Description
		}
		if c.mentions("archived") {
			t.Archived = given.Archived
		}
		if c.mentions("deprecated") {
			t.Deprecated = given.Deprecated
		}
		if c.mentions("schemas") {
			t.Version, t.Schema, t.Example, t.Unenforced = given.Version, given.Schema, given.Example, given.Unenforced
		}
		return nil
	})
}

func removeEventType(c *call, _ none) (none, error) {
	name := c.Request.PathValue("name")
	if c.query.expunge {
		return none{}, c.g.RemoveEventType(c, c.Who, name)
	}
	_, _, err := c.g.AmendEventType(c, c.Who, name, func(t *client.EventTypeSpec, exists bool) error {
		if t.Archived = true; !exists {
			return notFound("event type", name)
		}
		return nil
	})
	return none{}, err
}
