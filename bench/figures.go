package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// timeline holds the times of arrivals, in order.
type timeline []time.Duration

func (t timeline) length() time.Duration { return t[len(t)-1] }

func (t timeline) rate() float64 { return float64(len(t)) / t.length().Seconds() }

// printTenths shows whether the rate held, if the run was long enough to tell.
func (t timeline) printTenths() {
	if t.length() < 10*time.Second || len(t) < 1000 {
		return
	}
	var rates []string
	var from time.Duration
	for i := range 10 {
		tenth := t[len(t)*i/10 : len(t)*(i+1)/10]
		rates = append(rates, fmt.Sprintf("%.0f", float64(len(tenth))/(tenth.length()-from).Seconds()))
		from = tenth.length()
	}
	fmt.Println("  rate of each tenth:", strings.Join(rates, " "))
}

func percentile[T cmp.Ordered](values []T, p int) T {
	return slices.Sorted(slices.Values(values))[(len(values)-1)*p/100]
}

func median[T any](items []T, value func(T) float64) float64 {
	var values []float64
	for _, item := range items {
		values = append(values, value(item))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// rounded writes three significant digits, with commas: 12,300.
func rounded(x float64) string {
	x, _ = strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64)
	digits := fmt.Sprintf("%.0f", x)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }
