package web

import (
	"slices"
	"strings"

	"github.com/surehook/surehook/client"
)

func newEndpointPage(v *visit) error {
	if !v.can.Keep {
		return errNotFound
	}
	f, err := v.endpointForm("Add endpoint", nil)
	if err != nil {
		return err
	}
	f.fill(client.Stream{Tenant: v.query.Get("tenant"), Source: v.query.Get("source")})
	if v.posted() {
		var spec client.EndpointSpec
		var endpoint client.Endpoint
		if err = f.read(v.r.PostForm, &spec); err == nil {
			endpoint, err = v.gateway.CreateEndpoint(v, v.who, spec)
		}
		if err == nil {
			return v.done(nil, "/endpoints/"+endpoint.ID, "added")
		}
	}
	return v.showForm("form-page", "Add an endpoint", f, err, data{"Back": tab{Label: "Endpoints", Path: "/endpoints"}})
}

func editEndpointPage(v *visit) error {
	endpoint, d, err := v.endpoint("/edit")
	if err != nil {
		return err
	}
	f, err := v.endpointForm("Save", &endpoint)
	if err != nil {
		return err
	}
	f.fill(endpoint)
	if v.posted() {
		var patch []byte
		if patch, err = f.encode(v.r.PostForm, true); err == nil {
			_, err = v.gateway.PatchEndpoint(v, v.who, v.id, patch)
		}
		if err == nil {
			return v.done(nil, "/endpoints/"+v.id, "saved")
		}
	}
	return v.showForm("endpoint-edit", endpointName(endpoint), f, err, d)
}

func ruleFields() []*field {
	return []*field{
		{Name: "filter", Label: "Filter", Kind: codeField, Placeholder: "event.data.amount > 100", Hint: "A CEL condition over event, eventId and eventType. Events for which it is false are not sent."},
		{Name: "transform", Label: "Transform", Kind: codeField, Placeholder: `{"text": eventType}`, Hint: "A CEL expression over the same, whose value is sent as JSON."},
	}
}

func metadataField() *field {
	return &field{Name: "metadata", Label: "Metadata", Kind: jsonField, Placeholder: `{"plan": "pro"}`, Hint: "Notes, as a JSON object of strings."}
}

// catalogueOptions are the event types that the catalogue offers, up to a limit.
func (v *visit) catalogueOptions(limit int) (options []option, err error) {
	list, err := v.gateway.EventTypes(v, v.who, first(limit))
	for _, entry := range list.Items {
		if !entry.Archived {
			options = append(options, option{entry.Name, entry.Name})
		}
	}
	slices.SortFunc(options, func(a, b option) int { return strings.Compare(a.Value, b.Value) })
	return options, err
}

// endpointForm has the settings that the token can choose. For a new endpoint, stored is nil.
func (v *visit) endpointForm(submit string, stored *client.Endpoint) (*form, error) {
	known, err := v.catalogueOptions(40)
	var main []*field
	if stored == nil || !stored.Pull {
		main = append(main, &field{Name: "url", Label: "Endpoint URL", Placeholder: "https://example.com/webhooks", Hint: "Each event is sent here with POST."})
	}
	if v.can.Administer {
		main = append(main, &field{Name: "internal", Label: "Internal", Kind: flagField, Hint: "Allows localhost, private addresses and plain HTTP. Only admins see such an endpoint."})
	}
	if v.can.Manage {
		main = append(main, &field{Name: "description", Label: "Description"})
	}
	main = append(main, &field{Name: "eventTypes", Label: "Event types", Kind: listField, Options: known, Placeholder: "All events", Hint: "One a line: an exact type, or order.* for all below order."})
	if stored == nil {
		for _, stream := range v.streamFields() {
			stream.Hint = map[string]string{"tenant": "Whose events it gets. Empty means the tenant default.", "source": "In place of a tenant, to get what a source receives."}[stream.Name]
			main = append(main, stream)
		}
	}
	f := newForm(v.r.URL.Path, submit, main...)
	f.fold("Filter and transform", ruleFields()...)
	request := []*field{{Name: "headers", Label: "Headers", Kind: headersField, Placeholder: "Authorization: Bearer …", Hint: "One a line. Values may use {id} and {type}; [hidden] keeps the stored value."}}
	if stored == nil {
		request = append(request, &field{Name: "secret", Label: "Signing secret", Kind: secretField, Hint: "Leave it empty to have one made."})
	}
	if v.can.Manage {
		request = append(request,
			&field{Name: "schemes", Label: "Signature schemes", Kind: listField, Hint: "One a line: a name, or a JSON object that describes one. Empty means the default.",
				Options: []option{{Value: "standard-webhooks"}, {Value: "timestamped"}, {Value: "sha256"}, {Value: "ed25519"}, {Value: "provider"}}},
			&field{Name: "body", Label: "Body", Kind: choiceField, Options: []option{{"", "The default"}, {"envelope", "The whole envelope"}, {"data", "Only the data"}}})
	}
	f.fold("Headers and signing", request...)
	if v.can.Manage {
		foldOperatorFields(f, stored)
	}
	return f, err
}

func foldOperatorFields(f *form, stored *client.Endpoint) {
	f.fold("Retries and limits",
		&field{Name: "timeout", Label: "Timeout", Placeholder: "15s", Hint: "For the whole attempt, up to 2m."},
		&field{Name: "retry.base", Label: "First wait", Placeholder: "5s", Hint: "It doubles with each retry."},
		&field{Name: "retry.cap", Label: "Longest wait", Placeholder: "4h"},
		&field{Name: "retry.maxAge", Label: "Give up after", Placeholder: "72h"},
		&field{Name: "retry.maxAttempts", Label: "Most attempts", Kind: numberField, Placeholder: "No limit"},
		&field{Name: "maxConcurrency", Label: "Requests at once", Kind: numberField, Placeholder: "64"},
		&field{Name: "rateLimit", Label: "Requests a second", Kind: numberField, Placeholder: "No limit"},
		&field{Name: "ordered", Label: "Ordered", Kind: flagField, Hint: "Events with the same ordering key arrive one at a time, in order."})
	f.fold("Channels and labels",
		&field{Name: "channels", Label: "Channels", Kind: listField, Hint: "One a line. With any, it gets only the events that are on one of them."},
		&field{Name: "alias", Label: "Alias", Hint: "A name that is unique in its tenant or source."},
		metadataField())
	idle := &field{Name: "idleTimeout", Label: "Remove when idle for", Placeholder: "Never"}
	if stored != nil && stored.Pull {
		f.fold("Pulling", idle)
		return
	}
	f.fold("OAuth 2",
		&field{Name: "oauth2.tokenUrl", Label: "Token URL"},
		&field{Name: "oauth2.clientId", Label: "Client id"},
		&field{Name: "oauth2.clientSecret", Label: "Client secret", Kind: secretField},
		&field{Name: "oauth2.scopes", Label: "Scopes", Kind: listField, Hint: "One a line."},
		&field{Name: "oauth2.audience", Label: "Audience"})
	f.fold("TLS",
		&field{Name: "tls.certificate", Label: "Client certificate", Kind: codeField, Hint: "In PEM."},
		&field{Name: "tls.key", Label: "Its private key", Kind: codeField, Hint: "[hidden] keeps the stored one."},
		&field{Name: "tls.ca", Label: "Certificate authority", Kind: codeField, Hint: "Trusted in place of the system's roots."})
	if stored == nil {
		f.fold("Pulling", &field{Name: "pull", Label: "Workers pull its deliveries", Kind: flagField, Hint: "Leave the URL empty."}, idle)
	}
}
