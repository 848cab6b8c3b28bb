package manifest_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/manifest"
)

// However it is spelled, a reference would read from the machine that runs the test.
var mayRefer = regexp.MustCompile(`file|env|\\[xuU\r\n]`)

// A mistake has its line, and what is accepted can be exported and read again.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"eventTypes:\n  a.b:\n    version: 1.10\n    example: {id: 123456789012345678901234567890, gift: no, \"<<\": [~, -1e3]}\n",
		"endpoints:\n  a: &a\n    url: !!str https://a.test\n    retry: {base: 5s}\n    filter: |\n      1 == 1\n  b:\n    <<: [*a]\n    schemes:\n    - sha256\n    - {header: X}\n",
		"---\ntenants:\n  010:\n  'b': {name: \"\\t#\"} # c\n...\n", "sources: &a\n  s: *a\n", "a: [\n", "? a\n: b\n", "tenants: {}\n---\na: 1",
	} {
		f.Add([]byte(text))
	}
	meaning := func(c client.Configuration) (value any) {
		text, _ := json.Marshal(c)
		decoder := json.NewDecoder(strings.NewReader(string(text)))
		decoder.UseNumber()
		_ = decoder.Decode(&value)
		return value
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if mayRefer.Match(text) {
			return
		}
		file, err := manifest.Parse("f.yaml", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f.yaml:") {
				t.Errorf("got %v", err)
			}
			return
		}
		exported := manifest.YAML(file.Configuration)
		if exported == "" {
			return
		}
		again, err := manifest.Parse("f.yaml", []byte(exported))
		if err != nil || !reflect.DeepEqual(meaning(again.Configuration), meaning(file.Configuration)) {
			t.Errorf("this reads as something else (%v):\n%s", err, exported)
		}
	})
}
