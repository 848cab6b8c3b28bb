package web

import (
	"cmp"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// sourceFormPage adds a source, or edits the one that the path names.
func sourceFormPage(v *visit) error {
	providers, err := v.gateway.Providers(v, v.who)
	if err != nil {
		return err
	}
	f := sourceForm(v.r.URL.Path, providers.Items, v.id == "")
	title, notice, d := "Add a source", "added", data{"Back": tab{Label: "Sources", Path: "/sources"}}
	if v.id != "" {
		source, err := v.gateway.Source(v, v.who, v.id)
		if err != nil {
			return err
		}
		f.fill(source)
		f.Submit, title, notice = "Save", "Edit "+v.id, "saved"
		d = data{"Back": tab{Label: v.id, Path: "/sources/" + v.id}, "Remove": "/sources/" + v.id + "/remove", "Noun": "source", "Loss": "Its endpoints and all of its events are erased with it."}
	}
	if v.posted() {
		var typed struct {
			ID string `json:"id"`
			client.SourceSpec
		}
		if err = f.read(v.r.PostForm, &typed); err == nil && v.id == "" {
			typed.ID = cmp.Or(typed.ID, typed.Provider)
			_, err = v.gateway.Source(v, v.who, typed.ID)
			err = unused("id", err)
		}
		id := cmp.Or(v.id, typed.ID)
		if err == nil {
			_, _, err = v.gateway.PutSource(v, v.who, id, typed.SourceSpec)
		}
		if err == nil {
			return v.done(nil, "/sources/"+id, notice)
		}
	}
	return v.showForm("form-page", title, f, err, d)
}

// unused turns the result of looking up a new id into a refusal if it was found: saving would replace what has it.
func unused(field string, lookup error) error {
	if model.IsNotFound(lookup) {
		return nil
	}
	return cmp.Or(lookup, model.Invalid(field, "is taken; choose another"))
}

func sourceForm(action string, providers []client.Provider, isNew bool) *form {
	provider := &field{Name: "provider", Label: "Provider", Kind: choiceField, Value: "stripe"}
	for _, p := range providers {
		provider.Options = append(provider.Options, option{p.Name, p.Title})
	}
	provider.Options = append(provider.Options, option{"custom", "Custom: describe its scheme below"})
	main := []*field{provider}
	if isNew {
		main = append(main,
			&field{Name: "id", Label: "Name", Hint: "The end of its URL. Empty means the provider's name."},
			&field{Name: "secret", Label: "Signing secret", Kind: secretField, Hint: "Or public key. If the provider wants the URL first, add this afterwards."})
	}
	f := newForm(action, "Add source", append(main, &field{Name: "description", Label: "Description"})...)
	f.fold("Checks",
		&field{Name: "verifyToken", Label: "Verify token", Kind: secretField, Hint: "For a provider whose handshake shows one. Empty keeps the stored one."},
		&field{Name: "allowIps", Label: "Allowed addresses", Kind: listField, Hint: "One address or range a line, on top of the signature."},
		&field{Name: "tolerance", Label: "Tolerance", Placeholder: "The provider's", Hint: "How far the time of signing may be from now, such as 5m."},
		&field{Name: "maxBody", Label: "Largest body", Placeholder: "The provider's", Hint: "Such as 2MiB, up to 32MiB."},
		&field{Name: "scheme", Label: "Custom scheme", Kind: jsonField, Placeholder: `{"header": "X-Signature", "content": "{body}"}`})
	f.fold("Reading events",
		&field{Name: "eventId", Label: "Where the id is", Hint: "A JSON path, header:NAME, form:NAME, digest or none."},
		&field{Name: "eventType", Label: "Where the type is"},
		&field{Name: "orderingKey", Label: "Where the ordering key is", Placeholder: "data.object.id"},
		&field{Name: "forwardHeaders", Label: "More headers to pass on", Kind: listField, Hint: "One name a line."})
	f.fold("Confirming with the provider",
		&field{Name: "confirm.url", Label: "URL to ask", Hint: "An event is forwarded once a GET of this gives 2xx. {json:PATH} is filled from its body."},
		&field{Name: "confirm.headers", Label: "Headers", Kind: headersField, Hint: "One a line; [hidden] keeps the stored value."},
		&field{Name: "confirm.expect", Label: "Expect", Kind: codeField, Hint: "A CEL condition over event and response."},
		&field{Name: "confirm.eventTypes", Label: "Event types that need it", Kind: listField, Placeholder: "All events"},
		&field{Name: "confirm.internal", Label: "Allow private addresses and plain HTTP", Kind: flagField})
	return f
}
