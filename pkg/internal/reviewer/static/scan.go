package static

import (
	"bytes"
	"go/build/constraint"
	"go/scanner"
	"go/token"
	"strconv"
	"strings"
)

const maxEvidenceBytes = 300

// A header is what the graph needs from a Go file.
type header struct {
	name    string          // in the package clause
	when    constraint.Expr // nil if it has no build constraint
	imports []importLine
}

type importLine struct {
	path  string
	line  int
	quote string
}

// scanHeader reads tokens, not syntax. The parser gives up at a missing package
// clause and skips what follows an error, and either would hide an import.
func scanHeader(src []byte) header {
	s := headerScanner{src: src, file: token.NewFileSet().AddFile("", -1, len(src))}
	var tokens scanner.Scanner
	tokens.Init(s.file, src, s.noteError, scanner.ScanComments)
	lastImport := bytes.LastIndex(src, []byte("import"))
	for {
		pos, tok, literal := tokens.Scan()
		offset := s.file.Offset(pos)
		if s.unclosed != "" {
			return scanHeader(withoutOpener(src, offset, s.unclosed))
		}
		if tok == token.EOF || s.name != "" && !s.importing && offset > lastImport {
			return s.header
		}
		s.take(offset, tok, literal)
	}
}

// withoutOpener blanks the start of a comment or raw string that never ends, and
// every later one, so that the rest of the file is read as code.
func withoutOpener(src []byte, offset int, opener string) []byte {
	rest := bytes.ReplaceAll(src[offset:], []byte(opener), bytes.Repeat([]byte(" "), len(opener)))
	return append(src[:offset:offset], rest...)
}

type headerScanner struct {
	header
	src                []byte
	file               *token.File
	previous           token.Token
	importing, grouped bool
	hasGoBuild         bool
	unclosed           string
}

func (s *headerScanner) noteError(at token.Position, _ string) {
	rest := s.src[min(at.Offset, len(s.src)):]
	switch {
	case bytes.HasPrefix(rest, []byte("/*")) && !bytes.Contains(rest[2:], []byte("*/")):
		s.unclosed = "/*"
	case bytes.HasPrefix(rest, []byte("`")) && !bytes.Contains(rest[1:], []byte("`")):
		s.unclosed = "`"
	}
}

func (s *headerScanner) take(offset int, tok token.Token, literal string) {
	switch {
	case tok == token.COMMENT:
		if s.previous == token.ILLEGAL { // the zero Token: no code yet
			s.constrain(offset, literal)
		}
		return
	case tok == token.IDENT && s.previous == token.PACKAGE && s.name == "":
		s.name = literal
	case tok == token.IMPORT:
		s.importing, s.grouped = true, false
	case !s.importing:
	case tok == token.LPAREN:
		s.grouped = true
	case tok == token.STRING:
		s.addImport(offset, literal)
	case tok == token.RPAREN, tok.IsKeyword(), tok == token.SEMICOLON && !s.grouped:
		s.importing = false
	}
	s.previous = tok
}

func (s *headerScanner) constrain(offset int, comment string) {
	isGoBuild := constraint.IsGoBuild(comment)
	expr, err := constraint.Parse(comment)
	switch {
	case err != nil || s.hasGoBuild:
	case isGoBuild:
		s.when, s.hasGoBuild = expr, true
	case blankLineFollows(s.src[offset:]):
		s.when = and(s.when, expr)
	}
}

// blankLineFollows tells a "+build" line from the same words in a package's doc comment.
func blankLineFollows(src []byte) bool {
	for line := range bytes.Lines(src) {
		if line = bytes.TrimSpace(line); !bytes.HasPrefix(line, []byte("//")) {
			return len(line) == 0
		}
	}
	return false
}

func (s *headerScanner) addImport(offset int, literal string) {
	path, err := strconv.Unquote(literal)
	if err != nil {
		path = strings.Trim(literal, `"`)
	}
	if path == "" {
		return
	}
	line := s.file.PositionFor(s.file.Pos(offset), false).Line
	quote := lineAt(s.src, s.file.Offset(s.file.LineStart(line)))
	if !strings.Contains(quote, literal) {
		quote = lineAt(s.src, offset)
	}
	s.imports = append(s.imports, importLine{path: path, line: line, quote: quote})
}

// lineAt quotes from offset to the end of its line, or to the bound on evidence.
func lineAt(src []byte, offset int) string {
	line, _, _ := bytes.Cut(src[offset:min(offset+maxEvidenceBytes, len(src))], []byte("\n"))
	return strings.ToValidUTF8(string(bytes.TrimRight(line, "\r")), "")
}
