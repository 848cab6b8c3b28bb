package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/surehook/surehook/internal/model"
)

// open opens a file, or standard input for -.
func open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(path)
}

// stdinOnce refuses to read standard input for two things: the second would silently be empty.
func stdinOnce(paths ...string) error {
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return errors.New("standard input can hold only one thing; name a file for the body, the secret or the rest")
	}
	return nil
}

// readAll returns the exact bytes of a file, or of standard input for -.
func readAll(path string) ([]byte, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, model.LargestBody+1))
	if err == nil && len(content) > model.LargestBody {
		err = fmt.Errorf("%s is over the limit of 32 MiB", path)
	}
	return content, err
}

// readJSON decodes a file as strictly as the API would.
func readJSON(path string, v any) error {
	content, err := readText(path)
	if err != nil {
		return err
	}
	return locate(path, 1, content, model.Decode(content, v))
}

// asText drops a byte-order mark, and reads UTF-16 if the mark says so.
func asText(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// readText reads a JSON file the same however it was saved.
func readText(path string) ([]byte, error) {
	content, err := readAll(path)
	if err == nil {
		content, err = io.ReadAll(asText(bytes.NewReader(content)))
	}
	if err == nil && len(bytes.TrimSpace(content)) == 0 { // it would pass for one that sets nothing
		err = fmt.Errorf("%s is empty; it should hold JSON", path)
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), err
}

// locate adds the file and the line to a mistake in JSON that starts at the given line.
func locate(path string, line int, text []byte, err error) error {
	if err == nil {
		return nil
	} else if path == "-" {
		path = "stdin"
	}
	if refusal, ok := errors.AsType[*model.Refusal](err); ok {
		if refusal.Field == "" && line == 1 && !gjson.ValidBytes(text) && utf8.Valid(text) {
			return fmt.Errorf("%s: %w", path, err) // it names its own line
		}
		field := gjson.GetBytes(text, strings.NewReplacer("[", ".", "]", "").Replace(refusal.Field))
		line += bytes.Count(text[:field.Index], []byte("\n"))
	}
	return fmt.Errorf("%s:%d: %w", path, line, err)
}
