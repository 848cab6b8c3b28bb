package cluster

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/store"
)

// A message is the keys of endpoints that have work, with ! after an urgent one; or this, when slots are changing hands.
// Messages only save time: polling finds whatever one would have said.
const nudge = "#"

// After a message a node pauses for each thing that it had to tell, up to a limit. So a
// quiet cluster hears at once, and a busy one reads in large groups.
const (
	pausePerItem = 2 * time.Millisecond
	longestPause = 30 * time.Millisecond
)

// Tell passes word to the other nodes that an endpoint has work. It does not block.
func (n *Node) Tell(endpoint int64, urgent bool) {
	if n.alone.Load() {
		return
	}
	n.mu.Lock()
	n.news[endpoint] = n.news[endpoint] || urgent
	n.told++
	n.mu.Unlock()
	n.haveNews.Ring()
}

func (n *Node) speak(ctx context.Context) {
	for {
		select {
		case <-n.haveNews.Rung():
		case <-ctx.Done():
			return
		}
		n.mu.Lock()
		var words []string
		for key, urgent := range n.news {
			if words = append(words, strconv.FormatInt(key, 36)); urgent {
				words[len(words)-1] += "!"
			}
		}
		pause := min(time.Duration(n.told)*pausePerItem, longestPause)
		clear(n.news)
		n.told = 0
		n.mu.Unlock()
		for some := range slices.Chunk(words, 500) {
			n.notify(ctx, strings.Join(some, " "))
		}
		time.Sleep(pause)
	}
}

func (n *Node) nudgeOthers(ctx context.Context) { n.notify(ctx, nudge) }

func (n *Node) notify(ctx context.Context, message string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_ = n.store.Notify(ctx, message) // the heartbeat reports a database that is away
}

func (n *Node) listen(ctx context.Context) {
	for {
		err := n.store.Listen(ctx, n.hear)
		n.lanes.Listening(false)
		if errors.Is(err, store.ErrPooled) {
			n.log.Info("the database is behind a pooler, so this node polls for work")
			return
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return
		}
	}
}

func (n *Node) hear(message string) {
	switch message {
	case "":
		n.lanes.Listening(true)
	case nudge:
		n.nudged.Ring()
	default:
		for word := range strings.FieldsSeq(message) {
			word, urgent := strings.CutSuffix(word, "!")
			if key, err := strconv.ParseInt(word, 36, 64); err == nil && key > 0 {
				n.lanes.Heard(key, urgent)
			}
		}
	}
}
