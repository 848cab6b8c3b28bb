package cli

import (
	"strings"

	"github.com/alecthomas/kong"
)

// addExamples ends every command's help with examples. A command has them in its Help method
// or in its examples tag: the arguments of each, separated by |. A group shows its commands' first.
func addExamples(parser *kong.Kong) error {
	for _, node := range parser.Model.Children {
		addExamplesTo(node)
	}
	parser.Model.Detail = examples(`surehook demo`, `surehook serve`, `surehook endpoint add --url http://localhost:3000/webhooks --internal`,
		`surehook publish --type order.paid --data '{"order": 42}'`, `surehook tail`)
	return nil
}

func addExamplesTo(node *kong.Node) {
	var lines []string
	for _, child := range node.Children {
		addExamplesTo(child)
		own := examplesOf(child)
		lines = append(lines, own[:min(1, len(own))]...)
	}
	if node.Tag.Has("examples") {
		for arguments := range strings.SplitSeq(node.Tag.Get("examples"), "|") {
			lines = append(lines, strings.TrimSpace(node.FullPath()+" "+strings.TrimSpace(arguments)))
		}
	}
	if len(lines) > 0 && len(examplesOf(node)) == 0 {
		node.Detail = strings.TrimSpace(node.Detail + "\n\n" + examples(lines...))
	}
}

func examplesOf(node *kong.Node) []string {
	if _, lines, ok := strings.Cut(node.Detail, examples()); ok {
		return strings.Split(lines, "\n\t")
	}
	return nil
}

// examples formats the commands that end a command's help.
func examples(commands ...string) string {
	return "Examples:\n\n\t" + strings.Join(commands, "\n\t")
}
