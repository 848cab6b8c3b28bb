package web

import "github.com/surehook/surehook/client"

func auditPage(v *visit) error {
	if !v.can.Administer {
		return errNotFound
	}
	f := v.filter(append([]*field{{Name: "action", Label: "Action"}, {Name: "subject", Label: "Subject"}, {Name: "token", Label: "Token id"}}, rangeFields()...)...)
	return showFiltered(v, "audit", "Audit log", f, client.AuditQuery{Page: v.paging()}, v.gateway.AuditLog)
}
