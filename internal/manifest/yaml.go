package manifest

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/signature"
)

// converter writes YAML as JSON, for the API's own decoder to judge. The wire type of a field
// says what a bare word means there, so 1.10 stays the version that it is, and no digit is lost.
type converter struct {
	file    *File
	anchors map[string]ast.Node
	json    []byte
	steps   int
}

// With MaxSize, these stop aliases that multiply or contain themselves.
const (
	maxSteps = 1_000_000
	maxDepth = 200
)

var (
	anyJSON    = reflect.TypeFor[json.RawMessage]()
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	// What some YAML readers take for a number, and others for text or another number.
	oddNumber = regexp.MustCompile(`^[-+]?(0[xob][\da-fA-F_]+|\d[\d_]*\.?\d*|\.\d+|\.(?i:inf|nan))$`)
)

type anchorFinder struct {
	anchors map[string]ast.Node
	twice   *ast.AnchorNode
}

func (f *anchorFinder) Visit(node ast.Node) ast.Visitor {
	if anchor, ok := node.(*ast.AnchorNode); ok {
		name := anchor.Name.GetToken().Value
		if f.anchors[name] != nil {
			f.twice = anchor
		}
		f.anchors[name] = anchor.Value
	}
	return f
}

// follow returns the node that an anchor or an alias stands for.
func (c *converter) follow(node ast.Node, path string, depth int) (ast.Node, error) {
	for ; ; depth++ {
		if c.steps++; c.steps > maxSteps || depth > maxDepth || len(c.json) > MaxSize {
			return nil, model.Invalid(path, "nests too deep, or grows too large through its aliases; write it out")
		}
		switch n := node.(type) {
		case *ast.AnchorNode:
			node = n.Value
		case *ast.AliasNode:
			name := n.Value.GetToken().Value
			if node = c.anchors[name]; node == nil {
				return nil, model.Invalid(path, "there is no anchor &%s; define it, or put text that starts with * in quotes", name)
			}
		default:
			return node, nil
		}
	}
}

func (c *converter) value(node ast.Node, t reflect.Type, path string, depth int) error {
	node, err := c.follow(node, path, depth)
	if err != nil {
		return err
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch n := node.(type) {
	case *ast.MappingNode:
		return c.mapping(n, t, path, depth)
	case *ast.SequenceNode:
		return c.sequence(n, t, path, depth)
	case *ast.TagNode:
		if _, scalar := n.Value.(ast.ScalarNode); n.Start.Value != "!!str" || !scalar {
			return model.Invalid(path, "has the tag %s; remove it, or put text that starts with ! in quotes", n.Start.Value)
		}
		return c.scalar(n.Value, reflect.TypeFor[string](), path)
	default:
		return c.scalar(node, t, path)
	}
}

func (c *converter) sequence(n *ast.SequenceNode, t reflect.Type, path string, depth int) error {
	item := anyJSON
	if t.Kind() == reflect.String {
		return model.Invalid(path, "must be a string; put text that starts with [ in quotes")
	} else if t != anyJSON && t.Kind() == reflect.Slice {
		item = t.Elem()
	}
	c.json = append(c.json, '[')
	for i, value := range n.Values {
		if i > 0 {
			c.json = append(c.json, ',')
		}
		inner := path + "[" + strconv.Itoa(i) + "]"
		c.file.note(inner, value)
		if err := c.value(value, item, inner, depth+1); err != nil {
			return err
		}
	}
	c.json = append(c.json, ']')
	return nil
}

func (c *converter) mapping(n *ast.MappingNode, t reflect.Type, path string, depth int) error {
	members, err := c.members(n, path, depth)
	if err != nil {
		return err
	}
	if t.Kind() == reflect.String {
		text, err := c.file.resolve(path, members)
		c.text(text)
		return err
	}
	c.json = append(c.json, '{')
	for i, m := range members {
		if i > 0 {
			c.json = append(c.json, ',')
		}
		name := textOf(m.Key)
		inner := strings.TrimPrefix(path+"."+name, ".")
		c.file.note(inner, m.Key)
		c.text(name)
		c.json = append(c.json, ':')
		if err := c.value(m.Value, memberType(t, name), inner, depth+1); err != nil {
			return err
		}
	}
	c.json = append(c.json, '}')
	return nil
}

// members returns a mapping's own members, and then those that << adds.
func (c *converter) members(n *ast.MappingNode, path string, depth int) (members []*ast.MappingValueNode, err error) {
	var merged []ast.Node
	seen := map[string]bool{}
	for _, m := range n.Values {
		switch m.Key.(type) {
		case *ast.MergeKeyNode:
			if list, ok := m.Value.(*ast.SequenceNode); ok {
				merged = append(merged, list.Values...)
			} else {
				merged = append(merged, m.Value)
			}
		case *ast.AliasNode, *ast.AnchorNode, *ast.TagNode, *ast.MappingKeyNode:
			return nil, model.Invalid(path, "has a key that is not plain text; put it in quotes")
		default:
			members, seen[textOf(m.Key)] = append(members, m), true
		}
	}
	for _, node := range merged {
		if node, err = c.follow(node, path, depth); err != nil {
			return nil, err
		}
		other, ok := node.(*ast.MappingNode)
		if !ok {
			return nil, model.Invalid(path, "<< takes a mapping, or the alias of one")
		}
		more, err := c.members(other, path, depth+1)
		if err != nil {
			return nil, err
		}
		c.steps += len(more)
		for _, m := range more {
			if name := textOf(m.Key); !seen[name] {
				members, seen[name] = append(members, m), true
			}
		}
	}
	return members, nil
}

// memberType gives anyJSON for a member that is not known, which the decoder then refuses.
func memberType(t reflect.Type, name string) reflect.Type {
	if t == reflect.TypeFor[client.Scheme]() {
		t = reflect.TypeFor[signature.Scheme]()
	}
	switch t.Kind() {
	case reflect.Map:
		return t.Elem()
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name && tag != "" {
				return field.Type
			}
		}
	}
	return anyJSON
}

func (c *converter) scalar(node ast.Node, t reflect.Type, path string) error {
	text := textOf(node)
	_, block := node.(*ast.LiteralNode)
	quoted := block || slices.Contains([]token.Type{token.SingleQuoteType, token.DoubleQuoteType}, node.GetToken().Type)
	switch {
	case node.Type() == ast.NullType:
		if t.Kind() == reflect.String && secretOnly.MatchString(path) {
			return checkLiteral(path, "")
		}
		c.json = append(c.json, "null"...)
	case t.Kind() == reflect.String:
		c.text(text)
		return checkLiteral(path, text)
	case quoted || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		c.text(text)
	case node.Type() == ast.BoolType:
		c.json = append(c.json, strings.ToLower(text)...)
	case jsonNumber.MatchString(text):
		c.json = append(c.json, text...)
	case oddNumber.MatchString(text):
		return model.Invalid(path, "YAML readers disagree on %.40s; write a plain decimal number, or put it in quotes if it is text", text)
	default:
		c.text(text)
	}
	return nil
}

func textOf(node ast.Node) string {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return n.Value.Value
	case *ast.StringNode:
		return n.Value
	default:
		return cmp.Or(node.GetToken(), &token.Token{}).Value
	}
}

func (c *converter) text(text string) {
	c.json = append(c.json, model.JSONText(text)...)
}
