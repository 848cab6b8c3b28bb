package web

import "github.com/surehook/surehook/client"

func newTokenPage(v *visit) (err error) {
	f := newForm(v.r.URL.Path, "Create token",
		&field{Name: "name", Label: "Name", Hint: "What it is for."},
		&field{Name: "role", Label: "Role", Kind: choiceField, Options: []option{{"publish", "publish: publishes events"}, {"read", "read: looks, with no secrets"},
			{"app", "app: manages tenants, their endpoints and events"}, {"pull", "pull: pulls from one endpoint"}, {"admin", "admin: everything"}}},
		&field{Name: "tenant", Label: "Tenant", Placeholder: "All tenants", Hint: "Pins it to one."},
		&field{Name: "endpoint", Label: "Endpoint id", Hint: "Only with the role pull."},
		&field{Name: "expiresAt", Label: "Expires", Kind: timeField, Hint: "Empty means never."})
	d := data{"Back": tab{Label: "Tokens", Path: "/tokens"}}
	if v.posted() {
		var spec client.TokenSpec
		if err = f.read(v.r.PostForm, &spec); err == nil {
			d["Token"], err = v.gateway.CreateToken(v, v.who, spec)
		}
		if err == nil {
			return v.show("token", "Your new token", d)
		}
	}
	return v.showForm("form-page", "Create a token", f, err, d)
}

func revokeToken(v *visit) error {
	return v.done(v.gateway.RevokeToken(v, v.who, v.id), "/tokens", "revoked")
}
