package svix_test

import (
	"strings"
	"testing"

	sdk "github.com/svix/svix-webhooks/go"
)

func TestListsHaveWholePayloads(t *testing.T) {
	run(t, func(t *testing.T, u team) {
		for _, size := range []int{300_000, 1} { // in several parts, and in one
			must(u.Message.Create(t.Context(), "acme", &sdk.MessageIn{EventType: "a", Payload: map[string]any{"text": strings.Repeat("x", size)}}))
		}
		var sizes []int
		for _, message := range must(u.Message.List(t.Context(), "acme", nil)).Data {
			sizes = append(sizes, len(message.Payload["text"].(string)))
		}
		equal(t, "sizes", sizes, []int{1, 300_000})
	})
}
