package manifest

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// Export returns a server's configuration, with no secrets. Of a URL it has only the origin, unless wholeURLs.
func Export(ctx context.Context, api *client.Client, wholeURLs bool) (client.Configuration, error) {
	c, err := current(ctx, api)
	if err != nil {
		return c, err
	}
	if !wholeURLs {
		eachURL(c, func(_, address string) string { return model.HideURL(address) })
	}
	if defaults := &c.Settings.EndpointDefaults; len(defaults.Headers) > 0 {
		defaults.Headers = model.HideHeaders(defaults.Headers)
	}
	for id, e := range c.Endpoints {
		if len(e.EventTypes) == 0 {
			e.EventTypes = nil
		}
		if len(e.Headers) == 0 {
			e.Headers = nil
		}
		c.Endpoints[id] = e
	}
	return c, nil
}

// YAML writes a configuration. It works from the JSON text, since a YAML encoder would round the numbers of an example.
func YAML(c client.Configuration) string {
	var out strings.Builder
	writeBlock(&out, gjson.Parse(model.JSONText(c)), "")
	return out.String()
}

func writeBlock(out *strings.Builder, object gjson.Result, indent string) {
	for key, value := range object.ForEach {
		out.WriteString(indent + word(key.Str) + ":")
		if value.IsObject() && len(value.Map()) > 0 {
			out.WriteString("\n")
			writeBlock(out, value, indent+"  ")
		} else {
			out.WriteString(" " + inline(value) + "\n")
		}
	}
}

func inline(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case value.IsObject():
		for key, member := range value.ForEach {
			parts = append(parts, word(key.Str)+": "+inline(member))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case value.Type == gjson.String:
		return word(value.Str)
	default:
		return value.Raw
	}
}

var (
	plainWord = regexp.MustCompile(`^([A-Za-z][\w.@-]*|\d+(ms|s|m|h|d))$`)
	keyword   = regexp.MustCompile(`^(?i:true|false|null|yes|no|on|off|y|n)$`)
)

// word quotes all that any YAML reader could take for something else. Go's escapes are YAML's too.
func word(text string) string {
	if plainWord.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
