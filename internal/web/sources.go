package web

import (
	"cmp"

	"github.com/surehook/surehook/client"
)

// sourcePage also takes the form that adds a secret.
func sourcePage(v *visit) error {
	source, err := v.gateway.Source(v, v.who, v.id)
	if err != nil {
		return err
	}
	page, stream := "/sources/"+v.id, client.Stream{Source: v.id}
	d := data{"Source": source}
	f := newForm(page+"/secrets", "Add secret", &field{Name: "secret", Label: "New secret", Kind: secretField,
		Hint: "Paste the provider's, or leave it empty to have one made. Older secrets verify until you revoke them."})
	var mistake error
	if v.posted() {
		var rotation client.SourceRotation
		var added client.SourceSecret
		if mistake = f.read(v.r.PostForm, &rotation); mistake == nil {
			added, mistake = v.gateway.RotateSourceSecret(v, v.who, v.id, rotation)
		}
		if mistake == nil && added.Secret == "" {
			return v.done(nil, page, "added")
		}
		d["Made"] = added.Secret
	}
	secrets, secretsErr := v.gateway.SourceSecrets(v, v.who, v.id)
	rejections, rejectionsErr := v.gateway.Rejections(v, v.who, v.id)
	events, eventsErr := v.gateway.Events(v, v.who, client.EventQuery{Filter: client.Filter{Stream: stream}, Page: first(5)})
	endpoints, endpointsErr := v.gateway.Endpoints(v, v.who, client.EndpointQuery{Stream: stream, Page: first(5)})
	if err := cmp.Or(secretsErr, rejectionsErr, eventsErr, endpointsErr); err != nil {
		return err
	}
	rejections.Items = rejections.Items[:min(len(rejections.Items), 5)]
	d["Secrets"], d["Rejections"], d["Events"], d["Endpoints"], d["Refresh"] = secrets.Items, rejections, events.Items, endpoints.Items, page
	return v.showForm("source", source.ID, f, mistake, d)
}

func revokeSourceSecret(v *visit) error {
	return v.done(v.gateway.RevokeSourceSecret(v, v.who, v.id, v.r.PathValue("secret")), "/sources/"+v.id, "revoked")
}

func removeSource(v *visit) error {
	return v.done(v.gateway.RemoveSource(v, v.who, v.id), "/sources", "removed")
}
