package gateway

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

func entry(who *model.Token, action, subject, detail string) client.AuditEntry {
	return client.AuditEntry{At: time.Now(), Token: who.ID, TokenName: who.Name, Action: strings.ReplaceAll(action, " ", "."), Subject: subject, Detail: detail}
}

// audit writes down what is about to be done, which is not done if that fails.
func (g *Gateway) audit(ctx context.Context, who *model.Token, action, subject, detail string) error {
	err := g.Store.Audit(ctx, entry(who, action, subject, detail))
	if err == nil {
		g.Log.Info(action, "id", subject, "token", who.ID)
	}
	return err
}

// AuditLog lists what tokens have done.
func (g *Gateway) AuditLog(ctx context.Context, who *model.Token, q client.AuditQuery) (list client.List[client.AuditEntry], err error) {
	_, err = allow(who, toAdminister)
	page, pageErr := store.ParsePage(q.Page)
	err = cmp.Or(err, pageErr, model.CheckText("token", q.Token, 256), model.CheckText("action", q.Action, 256), model.CheckText("subject", q.Subject, 256))
	if err != nil {
		return list, err
	}
	return g.Store.AuditLog(ctx, q, page)
}
