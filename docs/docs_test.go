// Package docs_test keeps the manual's links, and the tests that it names, from going stale.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	repository = os.DirFS("..")

	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	namedTest   = regexp.MustCompile("`((?:Test|Fuzz)[A-Z]\\w*)`")
)

// files returns the text of every file whose name ends so, by its path.
func files(t *testing.T, suffix string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "surehook-data") {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(name, suffix) {
			return err
		}
		text, err := fs.ReadFile(repository, name)
		texts[name] = string(text)
		return err
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("found %d files that end in %s: %v", len(texts), suffix, err)
	}
	return texts
}

// prose returns the first group of each match outside a page's code blocks.
func prose(pattern *regexp.Regexp, page string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		found = append(found, match[1])
	}
	return found
}

func TestNamedTestsExist(t *testing.T) {
	var code strings.Builder
	for _, text := range files(t, "_test.go") {
		code.WriteString(text)
	}
	pages := files(t, ".md")
	for name, page := range pages {
		for _, test := range prose(namedTest, page) {
			if !strings.Contains(code.String(), "\nfunc "+test+"(") {
				t.Errorf("%s names %s, which does not exist", name, test)
			}
		}
	}
	promises := strings.Split(pages["docs/guarantees.md"], "\n## ")[1:]
	if len(promises) != 10 || slices.ContainsFunc(promises, func(promise string) bool { return !namedTest.MatchString(promise) }) {
		t.Error("docs/guarantees.md must have ten promises, each with a test")
	}
}

func TestLinksResolve(t *testing.T) {
	pages := files(t, ".md")
	for name, page := range pages {
		for _, target := range prose(link, page) {
			if strings.Contains(target, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(target, "#")
			if file == "" {
				file = path.Base(name)
			}
			file = path.Join(path.Dir(name), file)
			isAnchor := func(title string) bool {
				return anchor == strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
			}
			if _, err := fs.Stat(repository, file); err != nil || anchor != "" && !slices.ContainsFunc(prose(heading, pages[file]), isAnchor) {
				t.Errorf("%s links to %s, which does not exist", name, target)
			}
		}
	}
}
