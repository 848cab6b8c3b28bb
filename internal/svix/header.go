package svix

import (
	"maps"
	"slices"
	"strings"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/api"
	"github.com/surehook/surehook/internal/model"
)

type headersIn struct {
	Headers map[string]string `json:"headers"`
}

type headersPatch struct {
	Headers       map[string]*string `json:"headers"` // null deletes one
	DeleteHeaders []string           `json:"deleteHeaders"`
}

type headersOut struct {
	Headers   map[string]string `json:"headers"`
	Sensitive []string          `json:"sensitive"`
}

// getHeaders calls sensitive whatever the gateway hides, which is nearly all.
func getHeaders(_ *call, e client.Endpoint, _ none) (headersOut, error) {
	out := headersOut{Headers: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		if e.Headers[name] == model.Hidden {
			out.Sensitive = append(out.Sensitive, name)
		} else {
			out.Headers[name] = e.Headers[name]
		}
	}
	return out, nil
}

func putHeaders(c *call, e client.Endpoint, in headersIn) (none, error) {
	if in.Headers == nil {
		return none{}, model.Invalid("headers", "is required; send {} to remove them all")
	}
	_, err := c.g.PatchEndpoint(c, c.Who, e.ID, api.Encode(in))
	return none{}, err
}

func patchHeaders(c *call, e client.Endpoint, in headersPatch) (none, error) {
	changed := slices.AppendSeq(in.DeleteHeaders, maps.Keys(in.Headers))
	return none{}, c.g.AmendHeaders(c, c.Who, e.ID, func(headers map[string]string) {
		maps.DeleteFunc(headers, func(name, _ string) bool {
			return slices.ContainsFunc(changed, func(other string) bool { return strings.EqualFold(name, other) })
		})
		for name, value := range in.Headers {
			if value != nil {
				headers[name] = *value
			}
		}
	})
}
