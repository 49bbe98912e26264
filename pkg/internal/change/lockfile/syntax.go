package lockfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// A jsonParser turns the library's tokens into nodes that know their lines.
type jsonParser struct {
	*json.Decoder
	text         string
	offset, line int // just after the last token
	// first is whether the last token was the first of its line.
	first bool
}

func parseJSON(text string) (node, error) {
	p := &jsonParser{Decoder: json.NewDecoder(strings.NewReader(text)), text: text}
	p.UseNumber()
	root, err := p.value(false, 0)
	if err == nil && strings.TrimSpace(text[p.offset:]) != "" {
		err = errLayout
	}
	return root, err
}

func (p *jsonParser) next() (json.Token, error) {
	token, err := p.Token()
	passed := p.text[p.offset:p.InputOffset()]
	_, sameLine, _ := strings.Cut(passed, "\n")
	p.offset, p.line, p.first = p.offset+len(passed), p.line+strings.Count(passed, "\n"), sameLine != ""
	return token, err
}

func (p *jsonParser) value(keyed bool, depth int) (n node, err error) {
	token, err := p.next()
	start, first := p.line, p.first
	if keyed && err == nil {
		n.key = fmt.Sprint(token)
		token, err = p.next()
	}
	if err != nil || depth > maxDepth {
		return n, errors.Join(err, errLayout)
	}
	open, ok := token.(json.Delim)
	if !ok {
		n.value = fmt.Sprint(token)
		return n, nil
	}
	for n.list = open == '['; p.More(); {
		child, err := p.value(!n.list, depth+1)
		if err != nil {
			return n, err
		}
		n.children = append(n.children, child)
	}
	if _, err := p.next(); err != nil {
		return n, err
	}
	if first && strings.HasPrefix(strings.TrimLeft(p.text[p.offset:], ", \t\r"), "\n") {
		n.Span = Span{start, p.line + 1}
	}
	return n, n.checkKeys()
}

// parseYAML returns each document. pnpm writes two if it also pins itself.
func parseYAML(text string) ([]node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, &document)
	}
	roots := make([]node, len(documents))
	end := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	for i, document := range slices.Backward(documents) {
		var err error
		if roots[i], err = fromYAML(document.Content[0], end, 0); err != nil {
			return nil, err
		}
		end = document.Line - 1
	}
	return roots, nil
}

// fromYAML converts a value whose lines stop at end. It refuses anchors, tags and
// merges, by which one entry could change what another says.
func fromYAML(y *yaml.Node, end, depth int) (n node, err error) {
	if y.Anchor != "" || y.Kind == yaml.AliasNode || y.Style&yaml.TaggedStyle != 0 || y.Tag == "!!merge" || depth > maxDepth {
		return n, errLayout
	}
	n.value, n.list = y.Value, y.Kind == yaml.SequenceNode
	for i := 0; i < len(y.Content); i++ {
		var key node
		if !n.list {
			if key, err = fromYAML(y.Content[i], end, depth+1); err != nil || len(key.children) > 0 {
				return n, errLayout
			}
			key.Span = Span{y.Content[i].Line - 1, end}
			if i++; i+1 < len(y.Content) {
				key.End = y.Content[i+1].Line - 1
			}
		}
		child, err := fromYAML(y.Content[i], key.End, depth+1)
		if err != nil {
			return n, err
		}
		if child.key = key.value; y.Style&yaml.FlowStyle == 0 {
			child.Span = key.Span
		}
		n.children = append(n.children, child)
	}
	return n, n.checkKeys()
}

// parseTOML returns the [[package]] tables. The library tells no lines, so we cut
// the text at the headers, and check that the pieces say what the whole file says.
func parseTOML(text string) ([]node, error) {
	var whole map[string]any
	if err := toml.Unmarshal([]byte(text), &whole); err != nil {
		return nil, err
	}
	tables, _ := whole["package"].([]any)
	lines := slices.Collect(strings.Lines(text))
	spans := packageSpans(lines)
	if len(spans) != len(tables) {
		return nil, errLayout
	}
	nodes := make([]node, len(spans))
	for i, s := range spans {
		var piece map[string]any
		err := toml.Unmarshal([]byte(strings.Join(lines[s.Start:s.End], "")), &piece)
		if err != nil || !reflect.DeepEqual(piece, map[string]any{"package": tables[i : i+1]}) {
			return nil, errLayout
		}
		if nodes[i], err = fromTOML(tables[i], 0); err != nil {
			return nil, err
		}
		nodes[i].Span = s
	}
	return nodes, nil
}

func packageSpans(lines []string) (spans []Span) {
	inside := false
	for i, line := range lines {
		if strings.TrimSpace(line) == "[[package]]" {
			spans, inside = append(spans, Span{Start: i}), true
		} else if line[0] == '[' && !strings.HasPrefix(strings.TrimLeft(line, "["), "package.") {
			inside = false
		}
		if inside {
			spans[len(spans)-1].End = i + 1
		}
	}
	return spans
}

func fromTOML(value any, depth int) (n node, err error) {
	add := func(key string, value any) {
		if err == nil {
			var child node
			child, err = fromTOML(value, depth+1)
			child.key = key
			n.children = append(n.children, child)
		}
	}
	if depth > maxDepth {
		return n, errLayout
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			add(key, value[key])
		}
	case []any:
		n.list = true
		for _, item := range value {
			add("", item)
		}
	default:
		n.value = fmt.Sprint(value)
	}
	return n, err
}
