package web

import (
	"cmp"

	"github.com/surehook/surehook/client"
)

func testEndpointPage(v *visit) error {
	endpoint, d, err := v.endpoint("/test")
	if err != nil {
		return err
	}
	known, err := v.catalogueOptions(250)
	fields := []*field{{Name: "type", Label: "Event type", Kind: choiceField, Options: append([]option{{"", "surehook.test"}}, known...),
		Hint: "This endpoint alone gets the type's example, signed like any other event."}}
	if v.can.Manage {
		fields = append(fields, &field{Name: "data", Label: "Data", Kind: jsonField, Hint: "JSON to send in place of the example."})
	}
	f := newForm(v.r.URL.Path, "Send test event", fields...)
	if err == nil && v.posted() {
		var test client.Test
		var receipt client.TestReceipt
		if err = f.read(v.r.PostForm, &test); err == nil {
			receipt, err = v.gateway.TestEndpoint(v, v.who, v.id, test)
		}
		if err == nil {
			return v.done(nil, "/deliveries/"+receipt.DeliveryID, "tested")
		}
	}
	return v.showForm("endpoint-form", endpointName(endpoint), f, err, d)
}

func tryPage(v *visit) error {
	endpoint, d, err := v.endpoint("/try")
	if err != nil {
		return err
	}
	event := &field{Name: "event", Label: "Event id", Hint: "A stored event to run them on. Nothing is sent or saved."}
	f := newForm(v.r.URL.Path, "Try", append([]*field{event}, ruleFields()...)...)
	var trial client.Trial
	if !v.posted() {
		f.fill(endpoint)
		latest, err := v.latestDeliveries(v.id, 1)
		if len(latest) > 0 {
			event.Value = latest[0].EventID
		}
		return v.showForm("endpoint-form", endpointName(endpoint), f, err, d)
	}
	if err = f.read(v.r.PostForm, &trial); err == nil {
		// An emptied field means no rule, and not the stored one.
		trial.Filter, trial.Transform = cmp.Or(trial.Filter, new("")), cmp.Or(trial.Transform, new(""))
		var result client.TrialResult
		if result, err = v.gateway.TryRules(v, v.who, v.id, trial); err == nil {
			d["Trial"] = result
		}
	}
	return v.showForm("endpoint-form", endpointName(endpoint), f, err, d)
}
