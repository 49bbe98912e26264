package config

import (
	"cmp"
	"encoding"
	"errors"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

var curlyQuoted = regexp.MustCompile(`^[“”„‘’][^“”‘’]*[“”‘’]$`)

// DecodeYAML reads a file that a person wrote into a struct, over its defaults.
// Every error names its line; an unknown key's also names the nearest known one.
// A value with a Validate method is checked where it stands.
func DecodeYAML[T any](name string, data []byte, into *T) error {
	return decodeFile(name, data, reflect.ValueOf(into).Elem())
}

// yamlText replaces the no-break spaces of text that was copied from a web page.
func yamlText(data []byte) string { return strings.ReplaceAll(text.Decode(data), "\u00a0", " ") }

func decodeFile(name string, data []byte, into reflect.Value) error {
	content := yamlText(data)
	decoder := yaml.NewDecoder(strings.NewReader(content))
	for first := true; ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return syntaxFault(name, content, err)
		case doc.Content[0].Tag == "!!null":
		case !first:
			return at(name, &doc, "a second document starts here").Hintf("remove the --- line")
		default:
			first = false
			if err := decodeNode(name, "the file", doc.Content[0], into); err != nil {
				return err
			}
		}
	}
}

// syntaxFault names the usual causes, of which the parser says only what it expected.
func syntaxFault(name, content string, err error) error {
	for i, line := range strings.Split(content, "\n") {
		switch rest := strings.TrimLeft(line, " "); {
		case strings.HasPrefix(line, "```"):
			return fault.New("%s, line %d: a Markdown code fence is not YAML", name, i+1).Hintf("remove the lines of backticks")
		case strings.HasPrefix(rest, "\t") && strings.TrimSpace(rest) != "":
			return fault.New("%s, line %d: it is indented with a tab", name, i+1).Hintf("indent with spaces")
		}
	}
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if !strings.HasPrefix(cause, "line ") && !strings.Contains(cause, "anchor") {
		cause = "line 1: " + cause // the parser leaves the first line's number out
	}
	return fault.New("%s, %s", name, cause).Hintf(`line up the keys of one level, and quote a pattern that starts with *, as in "**/*.pb.go"`)
}

func at(name string, node *yaml.Node, format string, args ...any) *fault.Error {
	return fault.New("%s, line %d: "+format, append([]any{name, node.Line}, args...)...)
}

// A selfDecoder has keys that no struct declares.
type selfDecoder interface {
	decode(name string, node *yaml.Node) error
}

func decodeNode(name, key string, node *yaml.Node, into reflect.Value) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	_, scalar := into.Addr().Interface().(encoding.TextUnmarshaler)
	if node.Kind == yaml.ScalarNode && node.Value != "" && !scalar && (into.CanInt() || into.CanFloat() || into.Kind() == reflect.Bool) {
		node = &yaml.Node{Kind: node.Kind, Value: node.Value, Line: node.Line} // "2" is 2
		node.Tag = node.ShortTag()
	}
	switch own, decodesItself := into.Addr().Interface().(selfDecoder); {
	case node.Tag == "!!null":
		return nil
	case decodesItself:
		return own.decode(name, node)
	case node.Style == 0 && curlyQuoted.MatchString(node.Value):
		// To YAML they are part of the value, so a pattern would silently match nothing.
		return at(name, node, "%s: %s is in curly quotes", key, node.Value).Hintf(`use straight ones: "`)
	case into.Kind() == reflect.Struct && !scalar:
		if err := decodeStruct(name, key, node, into); err != nil {
			return err
		}
	case into.Kind() == reflect.Slice:
		return decodeList(name, key, node, into)
	case scalar && node.Kind == yaml.ScalarNode:
		unmarshaler, _ := into.Addr().Interface().(encoding.TextUnmarshaler)
		if err := unmarshaler.UnmarshalText([]byte(node.Value)); err != nil {
			return at(name, node, "%s: %w", key, err).Hintf("correct that value")
		}
	case node.Tag == "!!float" && into.CanInt(), node.Decode(into.Addr().Interface()) != nil:
		return at(name, node, "%s takes %s", key, shape(into.Kind())).Hintf("correct that value")
	}
	if v, ok := into.Interface().(interface{ Validate() error }); ok {
		if err := v.Validate(); err != nil {
			return at(name, node, "%s: %w", key, err).Hintf("%s", cmp.Or(fault.From(err).Hint, "correct that value"))
		}
	}
	return nil
}

// decodeList takes a single value for a list of one.
func decodeList(name, key string, node *yaml.Node, into reflect.Value) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	into.SetZero()
	for _, item := range items {
		if item.Tag == "!!null" {
			continue
		}
		value := reflect.New(into.Type().Elem()).Elem()
		if err := decodeNode(name, key, item, value); err != nil {
			return err
		}
		into.Set(reflect.Append(into, value))
	}
	return nil
}

func decodeStruct(name, parent string, node *yaml.Node, into reflect.Value) error {
	var known, seen []string
	var fields []reflect.Value
	for field, value := range into.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "-" {
			known, fields = append(known, key), append(fields, value)
		}
	}
	if node.Kind != yaml.MappingNode {
		return at(name, node, "%s takes lines of key: value", parent).Hintf("the keys are %s", strings.Join(known, ", "))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		i := slices.Index(known, key)
		switch {
		case i < 0 || key == "":
			return at(name, pair[0], "unknown key %q; the nearest known key is %q", key, Nearest(key, known)).
				Hintf("the keys are %s", strings.Join(known, ", "))
		case slices.Contains(seen, key):
			return at(name, pair[0], "%s is set twice", key).Hintf("keep one of them")
		}
		seen = append(seen, key)
		if err := decodeNode(name, key, pair[1], fields[i]); err != nil {
			return err
		}
	}
	return nil
}

// Nearest returns the known name that a mistyped one is closest to.
func Nearest(name string, known []string) string {
	name = strings.ToLower(text.Clip(name, 100))
	return slices.MinFunc(known, func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
}

func shape(kind reflect.Kind) string {
	switch kind {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Map:
		return "lines of key: value"
	}
	return "one value"
}
