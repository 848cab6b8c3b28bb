package dispatch

import (
	"errors"
	"testing"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

func TestAPullTakesNothingThatItsReplyHasNoRoomFor(t *testing.T) {
	due := []*model.Delivery{{Size: 3 << 20}, {Size: 3 << 20}, {Size: 3 << 20}}
	for room, want := range map[int]int{8 << 20: 2, 8<<20 - 1: 0} { // two of them, in base64
		got, err := fitReply(WithRoom(t.Context(), func(n int) bool { return n <= room }), due)
		if len(got) != want || errors.Is(err, store.ErrBusy) != (want == 0) {
			t.Errorf("with room for %d bytes: %d deliveries, %v", room, len(got), err)
		}
	}
}
