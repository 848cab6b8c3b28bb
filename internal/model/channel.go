package model

import (
	"fmt"
	"slices"
	"strings"
)

func checkChannels(channels []string) error {
	if len(channels) > 10 {
		return Invalid("channels", "has %d entries; keep to 10", len(channels))
	}
	for i, name := range channels {
		if name == "" || len(name) > 128 || strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune(".:+", r) }) {
			return Invalid(fmt.Sprintf("channels[%d]", i), "must be 1 to 128 of the characters A-Z a-z 0-9 _ - . : +")
		}
	}
	return nil
}

// Hears reports whether the endpoint gets an event on these channels: it has none, or shares one with it.
func (e *Endpoint) Hears(channels []string) bool {
	return len(e.Channels) == 0 || slices.ContainsFunc(e.Channels, func(name string) bool { return slices.Contains(channels, name) })
}
