package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
)

// version is set by packaging/build.sh, with -ldflags. Other builds have what Go recorded.
var version string

type versionCommand struct {
	JSON bool `help:"Print it as JSON."`
}

type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (c *versionCommand) Run(out io.Writer) error {
	info, _ := debug.ReadBuildInfo()
	b := describeBuild(version, cmp.Or(info, &debug.BuildInfo{}))
	if c.JSON {
		return printJSON(out, b)
	}
	details := []string{b.Go, b.Platform}
	if b.Commit != "" {
		details = append(details, fmt.Sprintf("commit %.12s", b.Commit))
	}
	_, err := fmt.Fprintf(out, "surehook %s (%s)\n", b.Version, strings.Join(details, ", "))
	return err
}

func describeBuild(stamped string, info *debug.BuildInfo) build {
	b := build{Version: cmp.Or(stamped, strings.Trim(info.Main.Version, "()"), "devel"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			b.Commit = setting.Value
		}
	}
	return b
}
