package command

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	source "github.com/yuin/goldmark/text"

	"github.com/org/review/pkg/internal/base/text"
)

var (
	// A comment that is never closed hides the rest of its block.
	htmlComment = regexp.MustCompile(`(?s)<!--(?:-?>|.*?-->|.*)`)
	tickedBox   = regexp.MustCompile(`^\[[xX]\](?:\s|$)`)
)

// Description returns a pull request's description without what bots and check lists
// change: HTML comments are removed, and ticked boxes are unticked. Code stays as it is.
// So does the white space around a comment, so compare two with review.Squeeze.
func Description(body string) string {
	src := []byte(text.Newlines(body))
	var out strings.Builder
	done := 0
	// upTo copies the source as far as start, and returns what is to be rewritten.
	upTo := func(start, stop int) string {
		out.Write(src[done:start])
		done = stop
		return string(src[start:stop])
	}
	dropComments := func(start, stop int) { out.WriteString(htmlComment.ReplaceAllString(upTo(start, stop), "")) }
	_ = ast.Walk(goldmark.DefaultParser().Parse(source.NewReader(src)), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.RawHTML:
			dropComments(n.Segments.At(0).Start, n.Segments.At(n.Segments.Len()-1).Stop)
		case *ast.HTMLBlock:
			last := n.Lines().At(n.Lines().Len() - 1)
			if n.HasClosure() {
				last = n.ClosureLine
			}
			dropComments(n.Lines().At(0).Start, last.Stop)
		case *ast.Paragraph, *ast.TextBlock:
			startsItem := n.Parent().Kind() == ast.KindListItem && n.PreviousSibling() == nil && n.Lines().Len() > 0
			if startsItem && tickedBox.Match(src[n.Lines().At(0).Start:]) {
				box := n.Lines().At(0).Start
				upTo(box, box+len("[x]"))
				out.WriteString("[ ]")
			}
		}
		return ast.WalkContinue, nil
	})
	out.Write(src[done:])
	return strings.TrimSpace(out.String())
}
