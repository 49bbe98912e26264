package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/org/review/pkg/internal/base/text"
)

const (
	// maxNesting bounds the blocks around a block: a list and an item for each level.
	maxNesting = 12
	// maxItemNumber is the largest that still starts an item.
	maxItemNumber = 999_999_999
)

// proseParser knows lists, code and paragraphs. To it a heading, a quote or HTML is a paragraph.
var proseParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(narrowed{parser.NewListParser(), "-*0123456789"}, 1), // a "+" more often starts a line of a diff
	util.Prioritized(parser.NewListItemParser(), 2),
	util.Prioritized(parser.NewCodeBlockParser(), 3),
	util.Prioritized(narrowed{parser.NewFencedCodeBlockParser(), "`"}, 4),
	util.Prioritized(parser.NewParagraphParser(), 5),
))

// A narrowed parser starts its block at fewer characters, and not too deep.
type narrowed struct {
	parser.BlockParser
	starts string
}

func (p narrowed) Trigger() []byte { return []byte(p.starts) }

func (p narrowed) Open(parent ast.Node, reader source.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxNesting {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// Prose returns Markdown that shows a model's paragraphs, emphasis, lists, tables and
// code, and nothing more. None of the model's markup is passed on: we read its
// structure, and write that anew around escaped text.
func Prose(s string) string {
	src := prose(text.Newlines(s) + "\n")
	return strings.Join(src.blocks(proseParser.Parse(source.NewReader(src))), "\n\n")
}

var (
	blockStart = regexp.MustCompile("^(?:```|<pre>|\\||(?:[-*]|\\d+[.)]) )")
	// interrupts matches a list that may stand right below a line of text.
	interrupts = regexp.MustCompile(`^(?:[-*]|1[.)]) `)
	oneWord    = regexp.MustCompile(`^[\w+#-]*$`)
)

// startsWithBlock reports whether what Prose or Block returned must start on a line of its own.
func startsWithBlock(markdown string) bool { return blockStart.MatchString(markdown) }

// prose is the text that a parsed document points into.
type prose []byte

func (src prose) blocks(parent ast.Node) (blocks []string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.List:
			blocks = append(blocks, src.list(n))
		case *ast.FencedCodeBlock:
			blocks = append(blocks, src.fenced(n)...)
		case *ast.CodeBlock:
			blocks = append(blocks, Block("", string(n.Lines().Value(src))))
		default:
			blocks = append(blocks, paragraph(string(n.Lines().Value(src)))...)
		}
	}
	return blocks
}

func (src prose) fenced(n *ast.FencedCodeBlock) (blocks []string) {
	info, code := "", string(n.Lines().Value(src))
	if n.Info != nil {
		info = string(n.Info.Segment.Value(src))
	}
	if !oneWord.MatchString(info) { // words that a reader would otherwise not see
		blocks, info = paragraph(info), ""
	}
	if strings.TrimSpace(code) == "" {
		return blocks
	}
	return append(blocks, Block(highlighting(info), code))
}

func (src prose) list(list *ast.List) string {
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := fmt.Sprintf("%c ", list.Marker)
		if list.IsOrdered() {
			marker = fmt.Sprint(min(list.Start+len(items), maxItemNumber)) + marker
		}
		content := "&nbsp;" // an empty item's dash would make a heading of the line above
		for i, block := range src.blocks(item) {
			switch {
			case i == 0:
				content = block
			case i == 1 && !startsWithBlock(content) && interrupts.MatchString(block):
				content += "\n" + block
			default:
				content += "\n\n" + block
			}
		}
		items = append(items, marker+strings.ReplaceAll(content, "\n", "\n"+strings.Repeat(" ", len(marker))))
	}
	return strings.Join(items, "\n")
}

// itemLike matches a line of text that starts as an item of an ordered list does.
var itemLike = regexp.MustCompile(`^(\d+)([.)](?: |$))`)

// paragraph returns the blocks in a run of lines: text, and any tables in it.
func paragraph(s string) (blocks []string) {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = oneLine(line)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	var words []string
	flush := func() {
		if len(words) > 0 {
			blocks, words = append(blocks, strings.Join(words, "\n")), nil
		}
	}
	for len(lines) > 0 {
		if rows := table(lines); rows != nil {
			flush()
			blocks, lines = append(blocks, strings.Join(rows, "\n")), lines[len(rows):]
			continue
		}
		line := itemLike.ReplaceAllString(emphasised(lines[0]), `$1\$2`)
		if strings.HasPrefix(line, ":-") { // it would make a table of the line above
			line = `\` + line
		}
		words, lines = append(words, line), lines[1:]
	}
	flush()
	return blocks
}

var alignment = regexp.MustCompile(`^:?-+:?$`)

// table returns a row for each line of the table that starts here, or nil. GitHub splits
// a cell at a pipe in code, and drops the cells that a row has too many. We do neither:
// such a pipe is escaped, and such a row ends the table and is shown as text.
func table(lines []string) (rows []string) {
	if len(lines) < 2 {
		return nil
	}
	columns := cells(lines[1])
	if len(columns) == 0 || len(cells(lines[0])) != len(columns) || slices.ContainsFunc(columns, func(c string) bool { return !alignment.MatchString(c) }) {
		return nil
	}
	for i, line := range lines {
		row := cells(line)
		if len(row) == 0 || len(row) > len(columns) {
			break
		}
		if i != 1 {
			for j, cell := range row {
				row[j] = strings.ReplaceAll(emphasised(strings.ReplaceAll(cell, `\|`, "|")), "|", `\|`)
			}
		}
		rows = append(rows, "| "+strings.Join(row, " | ")+" |")
	}
	return rows
}

// cells splits a line at its pipes. A line without any has no cells.
func cells(line string) (row []string) {
	start, plain := 0, withoutCode(line)
	for i := range len(plain) {
		if plain[i] == '|' && (i == 0 || plain[i-1] != '\\') {
			if i > 0 {
				row = append(row, strings.TrimSpace(line[start:i]))
			}
			start = i + 1
		}
	}
	if 0 < start && start < len(line) {
		row = append(row, strings.TrimSpace(line[start:]))
	}
	return row
}
