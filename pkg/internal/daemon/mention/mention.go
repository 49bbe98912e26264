// Package mention finds where a comment addresses the daemon by name.
//
// It reads the comment as Markdown, so a name in a code block, a code span, a
// quotation, a link or an HTML comment is no mention: its writer shows the name,
// and asks for nothing.
package mention

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	source "github.com/yuin/goldmark/text"

	"github.com/org/review/pkg/internal/base/text"
)

// A Request is what a comment's mentions ask for. The zero Request is no mention.
type Request struct{ Review, Describe bool }

// gap stands for what is left out, so that the words around it do not join.
const gap = "\x00"

var (
	// A handle after a word, a slash or a backtick is part of an address or a path.
	handle    = regexp.MustCompile("(?:^|[^\\pL\\pN_/`@=\\\\])@([\\pL\\pN][\\pL\\pN_-]*)(/|\\.\\pL|@)?")
	describe  = regexp.MustCompile(`(?i)^(?:\[bot\])?[,:]?[\t\p{Zs}]+(?:please[\t\p{Zs}]+)?describe\b`)
	quoteTags = regexp.MustCompile(`(?i)<(/?)(?:code|pre|blockquote|kbd|samp|tt|q)[\s>]`)
)

// Parse reports what a comment asks of the account with that name.
func Parse(body, name string) Request {
	var r Request
	if !strings.Contains(strings.ToLower(body), "@"+strings.ToLower(name)) {
		return r
	}
	said := ownWords([]byte(text.Newlines(body)))
	for _, at := range handle.FindAllStringSubmatchIndex(said, -1) {
		switch {
		case !strings.EqualFold(said[at[2]:at[3]], name), at[4] >= 0:
		case describe.MatchString(said[at[1]:]):
			r.Describe = true
		default:
			r.Review = true
		}
	}
	return r
}

// ownWords returns the plain text that is the writer's own.
func ownWords(body []byte) string {
	var out strings.Builder
	depth := 0 // of HTML elements that quote
	count := func(lines *source.Segments) {
		for _, tag := range quoteTags.FindAllSubmatch(lines.Value(body), -1) {
			depth = max(0, depth+1-2*len(tag[1]))
		}
	}
	document := goldmark.DefaultParser().Parse(source.NewReader(body))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		if node.Type() == ast.TypeBlock {
			out.WriteByte('\n')
		}
		switch n := node.(type) {
		case *ast.Blockquote, *ast.CodeSpan, *ast.Link, *ast.Image, *ast.AutoLink:
			out.WriteString(gap)
			return ast.WalkSkipChildren, nil
		case *ast.HTMLBlock:
			count(n.Lines())
			if n.HasClosure() {
				closure := source.NewSegments()
				closure.Append(n.ClosureLine)
				count(closure)
			}
		case *ast.RawHTML:
			out.WriteString(gap)
			count(n.Segments)
		case *ast.Text:
			if depth == 0 {
				out.Write(n.Segment.Value(body))
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				out.WriteByte('\n')
			}
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}
