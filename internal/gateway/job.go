package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// ReplayAll starts a job that replays the selected deliveries.
func (g *Gateway) ReplayAll(ctx context.Context, who *model.Token, bulk client.Bulk) (client.BulkReceipt, error) {
	return g.startBulk(ctx, who, toKeep, store.JobReplay, bulk, client.Failed, client.Completed, client.Cancelled)
}

// DiscardAll starts a job that cancels the selected deliveries.
func (g *Gateway) DiscardAll(ctx context.Context, who *model.Token, bulk client.Bulk) (client.BulkReceipt, error) {
	return g.startBulk(ctx, who, toManage, store.JobDiscard, bulk, client.Failed, client.Pending, client.Processing)
}

func (g *Gateway) startBulk(ctx context.Context, who *model.Token, r right, kind string, bulk client.Bulk, statuses ...client.Status) (receipt client.BulkReceipt, err error) {
	selection, err := g.selectDeliveries(ctx, who, r, bulk.DeliveryFilter)
	if err != nil {
		return receipt, err
	}
	if selection.Status, err = model.OneOf("status", cmp.Or(selection.Status, client.Failed), statuses...); err != nil {
		return receipt, err
	}
	asked, _ := json.Marshal(bulk) // checked text
	return g.startJob(ctx, who, kind, selection, asked, bulk.DryRun)
}

// Backfill starts a job that queues the stored events which an endpoint never got, and replays those that its disabling failed.
func (g *Gateway) Backfill(ctx context.Context, who *model.Token, id string, b client.Backfill) (receipt client.BackfillReceipt, err error) {
	endpoint, err := g.endpoint(ctx, who, toManage, id)
	switch {
	case err != nil:
		return receipt, err
	case b.Since.IsZero():
		return receipt, model.Invalid("since", `is required; give the time to go back to, such as "2027-01-31T09:30:00Z"`)
	case endpoint.Disabled:
		return receipt, errDisabled(endpoint)
	}
	selection, err := g.selection(ctx, who, toManage, client.Filter{Since: b.Since, Until: b.Until})
	if err != nil {
		return receipt, err
	}
	retained, err := g.Store.RetainedSince(ctx)
	if err != nil {
		return receipt, err
	} else if retained.After(b.Since) {
		receipt.RetainedSince = retained
	}
	selection.Stream, selection.Endpoint = endpoint.Stream, endpoint.Key
	asked, _ := json.Marshal(client.DeliveryFilter{Filter: client.Filter{Since: b.Since, Until: b.Until}, Endpoint: id})
	receipt.BulkReceipt, err = g.startJob(ctx, who, store.JobBackfill, selection, asked, b.DryRun)
	return receipt, err
}

func (g *Gateway) startJob(ctx context.Context, who *model.Token, kind string, selection store.Selection, asked []byte, dryRun bool) (receipt client.BulkReceipt, err error) {
	// Events that arrive from now on are none of the job's business.
	if now, _ := g.Store.NewEventID(); selection.Before == 0 || now < selection.Before {
		selection.Before = now
	}
	if receipt.Matched, err = g.Store.CountForJob(ctx, kind, selection); err != nil || dryRun {
		return receipt, err
	}
	job := client.Job{ID: model.NewID("job"), Kind: kind, Status: client.Processing, Matched: receipt.Matched, CreatedAt: time.Now()}
	if err := g.audit(ctx, who, "bulk "+kind, job.ID, fmt.Sprintf("%d matched %s", job.Matched, asked)); err != nil {
		return receipt, err
	}
	if err := g.Store.AddJob(ctx, job, selection); err != nil {
		return receipt, err
	}
	g.jobs.Ring()
	receipt.JobID = job.ID
	return receipt, nil
}

// Job says how far a job has come.
func (g *Gateway) Job(ctx context.Context, who *model.Token, id string) (client.Job, error) {
	// What the job says that it has discarded must no longer go out from here.
	defer g.Catalog.Changed(context.WithoutCancel(ctx))
	return g.job(ctx, who, toSee, id)
}

// StopJob stops a job. What it did stays done.
func (g *Gateway) StopJob(ctx context.Context, who *model.Token, id string) error {
	if _, err := g.job(ctx, who, toManage, id); err != nil {
		return err
	}
	if err := g.audit(ctx, who, "job stopped", id, ""); err != nil {
		return err
	}
	return g.Store.StopJob(ctx, id)
}

func (g *Gateway) job(ctx context.Context, who *model.Token, r right, id string) (client.Job, error) {
	scope, err := allow(who, r)
	if err != nil {
		return client.Job{}, err
	}
	if model.CheckID("", id) != nil {
		return client.Job{}, model.NotFound("job", id)
	}
	return g.Store.Job(ctx, scope, id)
}

// RunJobs works through the jobs, a step of each in turn, until ctx ends.
func (g *Gateway) RunJobs(ctx context.Context) {
	for ctx.Err() == nil {
		busy, err := g.stepJobs(ctx)
		if err != nil && ctx.Err() == nil {
			g.Log.Warn("a bulk job has to wait for the store", "error", err)
		} else if busy {
			continue
		}
		select {
		case <-g.jobs.Rung():
		case <-time.After(5 * time.Second):
		case <-ctx.Done():
		}
	}
}

func (g *Gateway) stepJobs(ctx context.Context) (busy bool, err error) {
	ids, err := g.Store.RunningJobs(ctx)
	for _, id := range ids {
		touched, stepErr := g.Store.StepJob(ctx, id, time.Now())
		g.Catalog.Changed(ctx)
		g.Lanes.Wake(touched...)
		err = cmp.Or(err, stepErr)
	}
	return len(ids) > 0, err
}
