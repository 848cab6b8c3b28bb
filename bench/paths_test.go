package main

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestEveryPathIsAValidRun(t *testing.T) {
	for _, v := range variations {
		w, err := v.workload()
		if err == nil {
			_, err = w.load()
		}
		if err != nil {
			t.Errorf("%s: %v", v.name, err)
		}
	}
	if _, err := choose([]string{"https", "htps"}); err == nil || !strings.Contains(err.Error(), `"htps"`) {
		t.Errorf("want an error that names the unknown path, got %v", err)
	}
}

func TestSinkFailsItsShareOnce(t *testing.T) {
	l := smallLoad
	l.failures = 10
	s := newSink(l)
	bodies := newEvents("{data}", l.size, 1)
	for _, want := range []struct{ failed, arrived int64 }{{20, 180}, {0, 200}} {
		var failed int64
		for seq := range l.events {
			if !s.note(0, bodies.append(nil, seq)) {
				failed++
			}
		}
		if failed != want.failed || s.arrived.Load() != want.arrived {
			t.Errorf("got %d failed and %d arrived, want %+v", failed, s.arrived.Load(), want)
		}
	}
}

func TestTableAndChartShowTheFigures(t *testing.T) {
	rows := []row{
		{"Small & quick", result{rate: 12345, peakRSS: 108.2, stored: 573.4}, 0.5},
		{"Large", result{rate: 99.6, peakRSS: 300, stored: 1_052_000}, 1.25},
	}
	const want = "| Small & quick | 12,300 | 50% | 108 MB | 573 |\n| Large | 100 | 125% | 300 MB | 1,050,000 |\n"
	if got := table(rows); !strings.HasSuffix(got, want) {
		t.Errorf("got %s", got)
	}
	type bar struct {
		Width float64 `xml:"width,attr"`
	}
	var svg struct {
		Bars []bar `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(chart(rows, 1)), &svg); err != nil || !slices.Equal(svg.Bars, []bar{{128}, {320}}) {
		t.Errorf("got bars %v, %v", svg.Bars, err)
	}
}
