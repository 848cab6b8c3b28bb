package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// gauge is something that must stay level: it may end a quarter higher than it began, plus its slack.
type gauge struct {
	name  string
	slack float64
}

var gauges = []gauge{{"MB resident", 10}, {"MB of live heap", 3}, {"goroutines", 10}, {"sockets", 10}, {"other files", 3}, {"MB of WAL", 70}, {"MB of store", 30}}

// levels are readings of the gauges, in their order.
type levels [][]float64

// watch reads the gauges in two calm stretches of the last process's life, on either side of its troubles.
func (s *soak) watch(ctx context.Context) (early, late levels, err error) {
	for percent := earlyFrom; percent <= everything; percent++ {
		if err := s.until(ctx, float64(percent)); err != nil {
			return nil, nil, err
		}
		if percent > earlyTo && percent < lateFrom {
			continue
		}
		reading, err := s.readGauges(ctx)
		if err != nil {
			return nil, nil, err
		}
		if percent <= earlyTo {
			early = append(early, reading)
		} else {
			late = append(late, reading)
		}
	}
	return early, late, nil
}

func (s *soak) readGauges(ctx context.Context) ([]float64, error) {
	metrics, err := s.scrape(ctx)
	if err != nil {
		return nil, err
	}
	wal, store := filepath.Join(s.dataFolder(0), "surehook.db-wal"), filepath.Join(s.dataFolder(0), "surehook.db")
	if s.postgres != nil {
		wal, store = filepath.Join(s.postgres.dir, "data", "pg_wal"), filepath.Join(s.postgres.dir, "data", "base")
	}
	walSize, walErr := folderSize(wal)
	storeSize, storeErr := folderSize(store)
	sockets, files := openFiles(s.server.Load().cmd.Process.Pid)
	// The collector aims at twice the live heap.
	return []float64{metrics["process_resident_memory_bytes"] / 1e6, metrics["go_memstats_next_gc_bytes"] / 2 / 1e6, metrics["go_goroutines"],
		float64(sockets), float64(files), float64(walSize) / 1e6, float64(storeSize) / 1e6}, errors.Join(walErr, storeErr)
}

// scrape reads the metrics that have no labels.
func (s *soak) scrape(ctx context.Context) (map[string]float64, error) {
	text, err := s.repeat(ctx, request{method: "GET", path: "/metrics"})
	metrics := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		metrics[name], _ = strconv.ParseFloat(value, 64)
	}
	return metrics, err
}

func openFiles(pid int) (sockets, others int) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, path := range paths {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "socket:") {
			sockets++
		}
	}
	return sockets, len(paths) - sockets
}

func compareLevels(early, late levels) (err error) {
	for i, g := range gauges {
		value := func(reading []float64) float64 { return reading[i] }
		before, after := median(early, value), median(late, value)
		fmt.Printf("%-16s %6.0f early  %6.0f late\n", g.name, before, after)
		if before == 0 {
			err = errors.Join(err, fmt.Errorf("%s could not be read", g.name))
		} else if after > 1.25*before+g.slack {
			err = errors.Join(err, fmt.Errorf("%s rose from %.0f to %.0f", g.name, before, after))
		}
	}
	return err
}
