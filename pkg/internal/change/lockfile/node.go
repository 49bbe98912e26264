package lockfile

import (
	"errors"
	"slices"
	"strings"
)

// maxDepth is far more than any lock file has, and keeps recursion bounded.
const maxDepth = 64

var errTwice = errors.New("it has a key twice")

// A node is a value of JSON, YAML or TOML: a scalar, a list or a table.
type node struct {
	key, value string
	children   []node
	list       bool
	// Span is its lines, if it has them to itself and could be an entry. Otherwise it is zero.
	Span
}

// get returns a table's field, or the zero node.
func (n node) get(key string) node {
	for _, child := range n.children {
		if child.key == key && !n.list {
			return child
		}
	}
	return node{}
}

// cut removes a field from a table, and returns it.
func (n *node) cut(key string) node {
	field := n.get(key)
	if field.key != "" {
		n.children = slices.DeleteFunc(slices.Clone(n.children), func(child node) bool { return child.key == key })
	}
	return field
}

// cutText removes a scalar field, and returns its value. Any other field stays.
func (n *node) cutText(key string) string {
	if len(n.get(key).children) > 0 {
		return ""
	}
	return n.cut(key).value
}

// cutList removes a field that is a list, and returns its items. Any other field stays.
func (n *node) cutList(key string) []node {
	if !n.get(key).list {
		return nil
	}
	return n.cut(key).children
}

// cutTable removes a field that is a table, and returns it. Any other field stays.
func (n *node) cutTable(key string) node {
	if field := n.get(key); field.list || field.value != "" {
		return node{}
	}
	return n.cut(key)
}

// String writes the value on one line.
func (n node) String() string {
	if len(n.children) == 0 {
		return n.value
	}
	parts := make([]string, len(n.children))
	for i, child := range n.children {
		if parts[i] = child.String(); !n.list {
			parts[i] = child.key + ": " + parts[i]
		}
	}
	if n.list {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// count counts a string in all keys and values.
func (n node) count(s string) int {
	total := strings.Count(n.key, s) + strings.Count(n.value, s)
	for _, child := range n.children {
		total += child.count(s)
	}
	return total
}

// checkKeys refuses a table with a key twice, since parsers disagree on which counts.
func (n node) checkKeys() error {
	seen := make(map[string]bool, len(n.children))
	for _, child := range n.children {
		if seen[child.key] && !n.list {
			return errTwice
		}
		seen[child.key] = true
	}
	return nil
}
