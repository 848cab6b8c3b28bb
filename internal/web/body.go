package web

import (
	"bytes"
	"encoding/json"
	"html/template"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Of a larger body a page has only the start. That, and one that is deeper or longer when indented, is plain text.
const (
	maxShown = 32 << 10
	maxDepth = 20
	maxLines = 2000
)

// bodyView is a payload or a reply, made safe and small enough for a page.
type bodyView struct {
	Size      int
	Text      string
	Cut       bool
	Formatted template.HTML // if it is JSON
}

func viewBody(body []byte) bodyView {
	view := bodyView{Size: len(body), Text: strings.ToValidUTF8(string(body[:min(len(body), maxShown)]), "\ufffd"), Cut: len(body) > maxShown}
	var indented bytes.Buffer
	if !view.Cut && isShallow(body) && json.Indent(&indented, []byte(view.Text), "", "  ") == nil && bytes.Count(indented.Bytes(), []byte("\n")) < maxLines {
		view.Formatted = highlight(indented.String())
	}
	return view
}

// isShallow guards against nesting, whose indentation grows with the square of its depth.
func isShallow(body []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for decoder.StackDepth() <= maxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return decoder.StackDepth() == 0
		}
	}
	return false
}

var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|[-\w][-+.\w]*`)

// highlight colours valid JSON. Outside its tokens that has only punctuation and white space.
func highlight(text string) template.HTML {
	return template.HTML(jsonToken.ReplaceAllStringFunc(text, func(token string) string {
		class := "literal"
		if strings.HasSuffix(token, ":") {
			class = "key"
		} else if token[0] == '"' {
			class = "string"
		}
		return `<span class="` + class + `">` + template.HTMLEscapeString(token) + `</span>`
	}))
}

// curl is a command that posts a body. One that would not survive the clipboard, or that a
// terminal would act on, is read from its download.
func curl(url, id string, headers map[string]string, body []byte) string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	lines := []string{"curl --globoff " + quote(url), "-H " + quote("webhook-id: "+id)}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		lines = append(lines, "-H "+quote(name+": "+headers[name]))
	}
	content := "--data-binary @" + id + ".body"
	if len(body) <= maxShown && utf8.Valid(body) && !bytes.ContainsFunc(body, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
		content = "--data-raw " + quote(string(body))
	}
	return strings.Join(append(lines, content), " \\\n  ")
}

// download sends a stranger's bytes in a way that no browser shows as a page.
func (v *visit) download(event string, body []byte) error {
	header := v.w.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", `attachment; filename="`+event+`.body"`)
	header.Add("Content-Security-Policy", "sandbox")
	_, _ = v.w.Write(body)
	return nil
}
