package defects

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

// A column is one that we read. Any other is the user's own.
type column int

const (
	pullColumn column = iota
	pathColumn
	linesColumn
	lastColumn
	commitColumn
	repositoryColumn
	columnCount
)

// headings are what each column may be called, in letters alone.
var headings = [columnCount][]string{
	pullColumn:       {"pullrequest", "pr", "pull", "prnumber", "pullrequestnumber", "prurl", "pullrequesturl"},
	pathColumn:       {"path", "file", "filepath", "filename"},
	linesColumn:      {"lines", "line", "linenumber", "linenumbers", "linerange", "startline", "fromline", "firstline"},
	lastColumn:       {"endline", "toline", "lastline"},
	commitColumn:     {"commit"},
	repositoryColumn: {"repository", "repo"},
}

const headerHint = "start the table with the row: pull request,path,lines"

// asText is how a spreadsheet is kept from making a date of 12-14.
var asText = regexp.MustCompile(`^="(.*)"$|^'(\d.*)$`)

type row struct {
	line  int
	cells [columnCount]string
}

// A layout says which column each field of a record is, or -1.
type layout []column

// readSheet returns the rows under the header. The delimiter is the one with which
// there is a header.
func readSheet(data []byte) ([]row, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, fault.New("this is a workbook, not text").Hintf("save the sheet as CSV")
	}
	// The backticks close a table that was pasted from Markdown.
	content := strings.TrimSuffix(strings.TrimRight(text.Decode(data), "\n\x1a\x00"), "\n```")
	for _, delimiter := range ",;\t|" {
		reader := csv.NewReader(strings.NewReader(content))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
		for {
			record, err := reader.Read()
			if err != nil {
				break
			}
			if l := layoutOf(record); slices.Contains(l, pullColumn) && slices.Contains(l, pathColumn) {
				return l.rows(reader)
			}
		}
	}
	return nil, fault.New("no row names the columns for the pull request and the path").Hintf(headerHint)
}

func layoutOf(record []string) (l layout) {
	for _, field := range record {
		letters := strings.Join(strings.FieldsFunc(strings.ToLower(field), func(r rune) bool { return !unicode.IsLetter(r) }), "")
		l = append(l, column(slices.IndexFunc(headings[:], func(names []string) bool { return slices.Contains(names, letters) })))
	}
	return l
}

func (l layout) check() error {
	if !slices.Contains(l, linesColumn) {
		// Without it every defect would be a whole file, and far too easy to hit.
		return fault.New("no column is named lines").Hintf("%s; an empty cell there means the whole file", headerHint)
	}
	for i, c := range l {
		if first := slices.Index(l, c); c >= 0 && first < i {
			return fault.New("columns %d and %d mean the same", first+1, i+1).Hintf("rename or remove one of them")
		}
	}
	return nil
}

func (l layout) rows(reader *csv.Reader) (rows []row, err error) {
	if err := l.check(); err != nil {
		return nil, err
	}
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		r, err := l.row(line, record)
		if err != nil {
			return nil, err
		}
		if repeated := slices.Equal(layoutOf(record), l); r.cells != [columnCount]string{} && !repeated {
			rows = append(rows, r)
		}
	}
}

func (l layout) row(line int, record []string) (row, error) {
	r := row{line: line}
	for i, field := range record {
		field = strings.TrimFunc(field, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
		switch {
		case i >= len(l) && field != "":
			return r, fault.New("line %d has more cells than the header", line).Hintf("put a cell that holds the delimiter in double quotes")
		case i >= len(l) || l[i] < 0:
		case strings.Contains(field, "\n"):
			return r, fault.New("line %d has a cell of several lines", line).Hintf("close its quotes, and give each defect a row of its own")
		default:
			r.cells[l[i]] = asText.ReplaceAllString(field, "$1$2")
		}
	}
	return r, nil
}
