//go:build linux

// Package promises holds the tests of the program as a whole: a model of its guarantees, and
// databases that earlier versions wrote. See docs/testing.md.
package promises

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/surehook/surehook/internal/testbed"
)

const module = "github.com/surehook/surehook"

var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "surehook-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	testbed.Main(m)
}

// program builds Surehook from a copy of its sources that has a settable clock, and the fault of -plant.
var program = sync.OnceValues(func() (string, error) {
	sources, err := readSources()
	if err != nil {
		return "", err
	}
	if *planted != "" {
		if err := plant(*planted, sources); err != nil {
			return "", err
		}
	}
	replaced := map[string]string{}
	for path, text := range sources {
		replaced[path] = filepath.Join(buildDir, strconv.Itoa(len(replaced))+".go")
		err = errors.Join(err, os.WriteFile(replaced[path], []byte(withSettableClock(text)), 0o600))
	}
	overlay, binary := filepath.Join(buildDir, "overlay.json"), filepath.Join(buildDir, "surehook")
	text, _ := json.Marshal(map[string]any{"Replace": replaced}) // only strings
	if err := errors.Join(err, os.WriteFile(overlay, text, 0o600)); err != nil {
		return "", err
	}
	if out, err := exec.Command("go", "build", "-overlay", overlay, "-ldflags=-w", "-o", binary, module+"/cmd/surehook").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building surehook: %w\n%s", err, out)
	}
	return binary, nil
})

// readSources returns the text of the program's own files, by path.
func readSources() (map[string]string, error) {
	const files = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	list, err := exec.Command("go", "list", "-deps", "-f", files, module+"/cmd/surehook").Output()
	if err != nil {
		return nil, fmt.Errorf("listing the sources: %w", err)
	}
	sources := map[string]string{}
	for line := range strings.Lines(string(list)) {
		path := strings.TrimSuffix(line, "\n")
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		sources[path] = string(text)
	}
	return sources, nil
}

var (
	readsClock    = regexp.MustCompile(`\btime\.(Now|Since|Until)\b`)
	packageClause = regexp.MustCompile(`(?m)^package \w+`)
)

// withSettableClock keeps every line at its number, for the sake of stack traces.
func withSettableClock(text string) string {
	if !readsClock.MatchString(text) || !strings.Contains(text, `"time"`) {
		return text
	}
	end := packageClause.FindStringIndex(text)[1]
	return text[:end] + `; import settable "` + module + `/internal/promises/clock"` +
		readsClock.ReplaceAllString(text[end:], "settable.$1") + "\nvar _ time.Time\nvar _ = settable.Now\n"
}
