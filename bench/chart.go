package main

import (
	"fmt"
	"html"
	"strings"
)

// chart draws each row's share of the relay's rate, in a colour for each of the Surehooks that take turns in the rows.
// It has no background, and its colours are halfway between a light page and a dark one.
func chart(rows []row, surehooks int) string {
	const (
		top, step, bar = 26, 24, 14
		room, letter   = 320, 7 // for the longest bar, and about as much as a letter takes
		grey           = "#757d88"
	)
	colours := []string{"#3b82d6", "#d47a1f", "#2f9e6e"}
	longest, left := 1.0, 0
	for _, r := range rows {
		longest, left = max(longest, r.share), max(left, 20+letter*len(r.title))
	}
	relay, shares, rates := room/longest, left+room+50, left+room+130

	var svg strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	text := func(x, y int, s string) { line(`<text x="%d" y="%d">%s</text>`, x, y+bar-2, html.EscapeString(s)) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" viewBox="0 0 %[1]d %d" role="img" font-family="system-ui, sans-serif" font-size="13" text-anchor="end" fill="%s">`,
		rates+4, top+step*len(rows), grey)
	line(`<title>Deliveries a second on each path, as a share of the relay's</title>`)
	text(shares, 2, "Of the relay")
	text(rates, 2, "A second")
	for i, r := range rows {
		y := top + step*i
		text(left-10, y, r.title)
		line(`<path d="M%d %dh%.1fv%dH%[1]dz" opacity=".15"/>`, left, y, relay, bar) // the relay's bar
		line(`<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`, left, y, relay*r.share, bar, colours[i%surehooks%len(colours)])
		text(shares, y, fmt.Sprintf("%.0f%%", 100*r.share))
		text(rates, y, rounded(r.rate))
	}
	line(`</svg>`)
	return svg.String()
}
