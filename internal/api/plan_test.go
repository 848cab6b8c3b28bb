package api_test

import (
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

func TestPlanIsReadOnlyForAnAdmin(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite(t))
	s.Must(400, "POST /v1/plan", "not JSON")
	s.As(addToken(s.API, client.RolePublish, "").Token).Must(404, "POST /v1/plan", "not JSON")
}
