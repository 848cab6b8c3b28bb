package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/tidwall/gjson"
	"golang.org/x/term"

	"github.com/surehook/surehook/internal/model"
)

// jsonFlag is read by newRemote, so a group of commands declares it once.
type jsonFlag struct {
	JSON bool `help:"Print JSON, for scripts."`
}

// printer writes results, for people or as JSON. People see the fields under their names in JSON.
type printer struct {
	out                    io.Writer
	json, terminal, colour bool
}

func newPrinter(out io.Writer) printer {
	file, ok := out.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd()))
	return printer{out: out, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// show prints the result of a call, a field to a line.
func (p printer) show(value any, err error) error {
	if err != nil {
		return err
	} else if p.json {
		return printJSON(p.out, value)
	}
	return p.printRows(p.fieldRows("", asJSON(value)))
}

func (p printer) fieldRows(name string, value gjson.Result) (rows [][]string) {
	nested := value.IsObject() || value.IsArray() && value.Get("0").IsObject()
	if !nested || isUsersJSON(name) {
		if cell := p.cell(name, value); cell != "" {
			return [][]string{{printable(name, ""), cell}}
		}
		return nil
	}
	for key, member := range value.ForEach {
		rows = append(rows, p.fieldRows(strings.TrimPrefix(name+"."+key.String(), "."), member)...)
	}
	return rows
}

// isUsersJSON picks the fields that are shown as JSON, since their shape is not ours.
func isUsersJSON(name string) bool { return name == "data" || name == "schema" || name == "example" }

// cell writes a field on one line that is safe for a terminal.
func (p printer) cell(name string, value gjson.Result) string {
	if isUsersJSON(name) {
		return printable(value.Raw, "")
	} else if value.IsArray() {
		var items []string
		for _, item := range value.Array() {
			items = append(items, item.String())
		}
		return printable(strings.Join(items, ", "), "")
	} else if at, err := time.Parse(time.RFC3339, value.Str); err == nil && (name == "at" || strings.HasSuffix(name, "At")) {
		return at.UTC().Format(time.RFC3339)
	} else if name == "status" {
		return p.paint(value.Str)
	}
	return printable(value.String(), "")
}

var statusColours = map[string]text.Color{
	"COMPLETED": text.FgGreen, "active": text.FgGreen, "healthy": text.FgGreen,
	"PROCESSING": text.FgYellow, "degraded": text.FgYellow, "paused": text.FgYellow,
	"FAILED": text.FgRed, "disabled": text.FgRed, "unhealthy": text.FgRed,
}

// paint colours a status, on a terminal.
func (p printer) paint(status string) string {
	if colour, ok := statusColours[status]; ok && p.colour {
		return colour.Sprint(status)
	}
	return printable(status, "")
}

// printRows lines up columns.
func (p printer) printRows(rows [][]string) error {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], text.StringWidthWithoutEscSequences(cell))
		}
	}
	var lines strings.Builder
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			lines.WriteString(text.Pad(cmp.Or(cell, "-"), widths[i]+2, ' '))
		}
		lines.WriteString(cmp.Or(row[len(row)-1], "-") + "\n")
	}
	_, err := io.WriteString(p.out, lines.String())
	return err
}

// showBody gives a file or a pipe the exact bytes, and a terminal harmless ones.
func (p printer) showBody(body []byte, err error) error {
	switch {
	case err != nil:
	case p.json:
		err = printJSON(p.out, map[string]any{"bodyBase64": body})
	case p.terminal:
		_, err = fmt.Fprintln(p.out, printable(string(body), "\n\t"))
	default:
		_, err = p.out.Write(body)
	}
	return err
}

// done reports a call that has no result.
func (p printer) done(verb, id string, err error) error {
	if err != nil || p.json {
		return p.show(map[string]any{"id": id, strings.ToLower(verb): true}, err)
	}
	_, err = fmt.Fprintf(p.out, "%s %s.\n", verb, printable(id, ""))
	return err
}

// note tells the person something, outside the result.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...), ""))
}

func asJSON(value any) gjson.Result { return gjson.Parse(model.JSONText(value)) }
