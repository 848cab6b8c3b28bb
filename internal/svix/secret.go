package svix

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

type secretOut struct {
	Key string `json:"key"`
}

type rotationIn struct {
	Key                string `json:"key"`
	GracePeriodSeconds *int   `json:"gracePeriodSeconds"`
}

func checkSecret(field, secret string) error {
	if strings.HasPrefix(secret, "whsk_") {
		return model.Invalid(field, "is an Ed25519 key, which Surehook does not support under svix-* headers; use a whsec_ secret")
	}
	return nil
}

func getSecret(c *call, e client.Endpoint, _ none) (secretOut, error) {
	secrets, err := c.g.Secrets(c, c.Who, e.ID)
	if err != nil {
		return secretOut{}, err
	}
	return secretOut{secrets.Items[0].Secret}, nil
}

func rotateSecret(c *call, e client.Endpoint, in rotationIn) (none, error) {
	err := cmp.Or(checkSecret("key", in.Key), model.CheckRange("gracePeriodSeconds", in.GracePeriodSeconds, 0, week))
	if err == nil {
		_, err = c.g.RotateSecret(c, c.Who, e.ID, client.Rotation{Secret: in.Key, Overlap: seconds(in.GracePeriodSeconds), IdempotencyKey: c.idempotencyKey()})
	}
	if refusal, ok := errors.AsType[*model.Refusal](err); ok && refusal.Field == "secret" {
		err = model.Invalid("key", "%s", refusal.Detail)
	} else if isConflict(err) {
		err = coded{model.Refuse(http.StatusBadRequest, "", "%v", err), "limit_reached"}
	}
	return none{}, err
}
