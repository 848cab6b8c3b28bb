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
		width, left, right = 760, 290, 110 // the margins hold the titles and the figures
		top, step, bar     = 28, 24, 14
		grey               = "#757d88"
	)
	colours := []string{"#3b82d6", "#d47a1f", "#2f9e6e"}
	longest := 1.0
	for _, r := range rows {
		longest = max(longest, r.share)
	}
	relay, height := (width-left-right)/longest, top+step*len(rows)

	var svg strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" viewBox="0 0 %[1]d %d" role="img" font-family="system-ui, sans-serif" font-size="13" fill="%s">`, width, height, grey)
	line(`<title>Deliveries a second on each path, as a share of the relay's</title>`)
	line(`<text x="%.0f" y="14" text-anchor="middle">The relay</text>`, left+relay)
	line(`<path d="M%.0f 22V%d" stroke="%s" stroke-dasharray="3 3" opacity=".5"/>`, left+relay, height, grey)
	for i, r := range rows {
		y, length := top+step*i, relay*r.share
		line(`<text x="%d" y="%d" text-anchor="end">%s</text>`, left-10, y+bar-2, html.EscapeString(r.title))
		line(`<rect x="%d" y="%d" width="%.1f" height="%d" rx="2" fill="%s"/>`, left, y, length, bar, colours[i%surehooks%len(colours)])
		line(`<text x="%.0f" y="%d"><tspan font-weight="600">%.0f%%</tspan> · %s/s</text>`, left+length+6, y+bar-2, 100*r.share, rounded(r.rate))
	}
	line(`</svg>`)
	return svg.String()
}
