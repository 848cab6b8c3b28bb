package svix

import (
	"net/http"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

type exampleRequest struct {
	EventType    string `json:"eventType"`
	ExampleIndex int    `json:"exampleIndex"`
}

func sendExample(c *call, e client.Endpoint, in exampleRequest) (messageOut, error) {
	t, err := c.g.EventType(c, c.Who, in.EventType)
	if err != nil {
		return messageOut{}, err
	}
	test, example := client.Test{Type: t.Name}, t.Example
	if in.ExampleIndex != 0 {
		example = exampleIn(t.Schema, in.ExampleIndex)
		test.Data = example
	}
	if example == nil {
		return messageOut{}, model.Refuse(http.StatusBadRequest, "", "the schema of %s has no such example; add it to its examples", t.Name)
	}
	if key := c.idempotencyKey(); key != "" {
		test.IdempotencyKey = requestPrefix + key
	}
	receipt, err := c.g.TestEndpoint(c, c.Who, e.ID, test)
	return c.showMessage(client.Event{ID: receipt.EventID, Type: t.Name, Data: example, AcceptedAt: model.AcceptedAt(model.EventKey(receipt.EventID))}), err
}
