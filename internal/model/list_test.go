package model_test

import (
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

func TestLongListIsRefusedBeforeItIsDecoded(t *testing.T) {
	var batch client.Batch
	err := model.Decode([]byte(`{"events":[{},{"channels":[`+strings.Repeat(`"",`, 100_000)+`""]}]}`), &batch)
	if err == nil || !strings.HasPrefix(err.Error(), "events[1].channels: has over 1,000 entries") || len(batch.Events[1].Channels) > model.MaxBatch {
		t.Errorf("got %v, after %d channels", err, len(batch.Events[1].Channels))
	}
	var spec client.EndpointSpec
	err = model.Decode([]byte(`{"schemes":[`+strings.Repeat(`{},`, 2000)+`{}]}`), &spec)
	if err == nil || !strings.HasPrefix(err.Error(), "schemes: has over 1,000 entries") {
		t.Errorf("got %v", err)
	}
}
