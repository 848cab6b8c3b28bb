package api

import (
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/signature"
)

func newSpec() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[client.Scheme](), reflect.TypeFor[nameOrScheme]())
	schemas.RegisterTypeAlias(reflect.TypeFor[client.Size](), reflect.TypeFor[int]())
	return &huma.OpenAPI{
		OpenAPI:    "3.1.0",
		Info:       &huma.Info{Title: "Surehook", Version: "1", License: &huma.License{Name: "MIT", Identifier: "MIT"}},
		Security:   []map[string][]string{{"token": {}}},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}},
	}
}

// nameOrScheme describes client.Scheme, whose package does not know huma.
type nameOrScheme struct{}

func (nameOrScheme) Schema(r huma.Registry) *huma.Schema {
	name := &huma.Schema{Type: huma.TypeString, Examples: []any{"standard-webhooks", "timestamped", "sha256", "ed25519", "provider"}}
	return &huma.Schema{OneOf: []*huma.Schema{name, r.Schema(reflect.TypeFor[signature.Scheme](), true, "")}}
}

var (
	pathParameter = regexp.MustCompile(`{(\w+)}`)
	otherSuccess  = regexp.MustCompile(`\b20\d\b`) // a summary names the second status of a route that has two
)

// describe adds a route to the OpenAPI document.
func describe[In, Out any](spec *huma.OpenAPI, r route) {
	schemas := spec.Components.Schemas
	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(t, true, "")}}
	}
	method, path, _ := strings.Cut(r.pattern, " ")
	success := &huma.Response{Description: "Success"}
	op := &huma.Operation{Method: method, Path: path, OperationID: r.name, Summary: r.summary, Tags: strings.Split(path, "/")[2:3],
		Responses: map[string]*huma.Response{
			strconv.Itoa(r.status): success,
			"default":              {Description: "A problem", Content: content("application/problem+json", reflect.TypeFor[client.Problem]())},
		}}
	if other := otherSuccess.FindString(r.summary); other != "" {
		op.Responses[other] = success
	}
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
	}

	switch in := reflect.TypeFor[In](); {
	case in == reflect.TypeFor[none]():
	case method == http.MethodGet:
		fields := huma.SchemaFromType(schemas, in).Properties
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Description: fields[name].Description, Schema: fields[name]})
		}
	case method == http.MethodPatch:
		partial := huma.SchemaFromType(schemas, in)
		partial.Required = nil
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: partial}}}
	default:
		op.RequestBody = &huma.RequestBody{Required: len(schemas.Schema(in, false, "").Required) > 0, Content: content("application/json", in)}
	}

	switch out := reflect.TypeFor[Out](); out {
	case reflect.TypeFor[none]():
	case reflect.TypeFor[gateway.Body]():
		success.Content = map[string]*huma.MediaType{"*/*": {}}
	default:
		success.Content = content("application/json", out)
	}
	spec.AddOperation(op)
}

func (a *API) serveSpec(w http.ResponseWriter, req *http.Request) {
	text, err := a.spec.MarshalJSON()
	if err != nil {
		a.Refuse(w, req, err)
		return
	}
	Reply(w, http.StatusOK, gateway.Body{Bytes: text, JSON: true})
}
