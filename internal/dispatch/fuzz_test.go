package dispatch

import (
	"net/http"
	"strconv"
	"testing"
	"time"
)

func FuzzRetryAfter(f *testing.F) {
	for _, value := range []string{"120", "-1", "99999999999999999999", "Fri, 31 Dec 9999 23:59:59 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "1.5", ""} {
		f.Add(value, uint16(90))
	}
	now := time.Unix(1_800_000_000, 0).UTC()
	f.Fuzz(func(t *testing.T, value string, seconds uint16) {
		if got := retryAfter(value, now); got < 0 {
			t.Errorf("got %v", got)
		}
		want := time.Duration(seconds) * time.Second
		for _, value := range []string{strconv.Itoa(int(seconds)), now.Add(want).Format(http.TimeFormat)} {
			if got := retryAfter(value, now); got != want {
				t.Errorf("%q gives %v", value, got)
			}
		}
	})
}
