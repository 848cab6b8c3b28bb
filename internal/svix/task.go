package svix

import (
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// A task is a job that has just been started.
type taskOut struct {
	ID        string    `json:"id"`
	Status    string    `json:"status"`
	Task      string    `json:"task"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
}

func (c *call) showTask(name string, receipt client.BulkReceipt) taskOut {
	out := taskOut{ID: receipt.JobID, Status: "running", Task: name}
	if !c.strict() {
		out.UpdatedAt = time.Now()
	}
	return out
}

func recoverFailed(c *call, e client.Endpoint, in client.Period) (taskOut, error) {
	if in.Since.IsZero() {
		return taskOut{}, model.Invalid("since", "is required")
	} else if e.Status == "disabled" { // the job would find nothing to do
		return taskOut{}, model.Conflict("the endpoint is disabled; enable it first")
	}
	failed := client.DeliveryFilter{Filter: client.Filter{Since: in.Since, Until: in.Until}, Endpoint: e.ID}
	receipt, err := c.g.ReplayAll(c, c.Who, client.Bulk{DeliveryFilter: failed})
	return c.showTask("endpoint.recover", receipt), err
}

func replayMissing(c *call, e client.Endpoint, in client.Period) (taskOut, error) {
	receipt, err := c.g.Backfill(c, c.Who, e.ID, client.Backfill{Since: in.Since, Until: in.Until})
	return c.showTask("endpoint.replay", receipt.BulkReceipt), err
}
