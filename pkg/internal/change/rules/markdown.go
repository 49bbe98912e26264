package rules

import (
	"iter"
	"path"
	"regexp"
	"strings"
)

var (
	fenceLine   = regexp.MustCompile("^\\s*(```+|~~~+)(.*)")
	headingLine = regexp.MustCompile(`^ {0,3}(#{1,6})(?:[ \t\x{a0}]+(.*))?$`)
	codeSpan    = regexp.MustCompile("``.*?``|`[^`]*`")
	includeWord = regexp.MustCompile(`(?:^|[\s(])@((?:\\ |[^\s()])+)`)
)

// prose yields the lines that are outside code blocks and comments, each with its index.
func prose(lines []string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		fence, comment := "", false
		for i, line := range lines {
			switch m := fenceLine.FindStringSubmatch(line); {
			case fence != "":
				if m != nil && strings.HasPrefix(m[1], fence) && strings.TrimSpace(m[2]) == "" {
					fence = ""
				}
			case comment || strings.HasPrefix(strings.TrimSpace(line), "<!--"):
				comment = !strings.Contains(line, "-->")
			case m != nil && !strings.Contains(m[2], "`"):
				fence = m[1]
			case !yield(i, line):
				return
			}
		}
	}
}

// sections parts a file of conventions into each section "Code Review Rules", and the rest.
func sections(whole Passage) (parts []Passage) {
	lines := strings.Split(whole.Text, "\n")
	var rest []string
	from, level := 0, 0 // level is the heading's, while in such a section
	end := func(at int) {
		if level == 0 {
			rest = append(rest, lines[from:at]...)
		} else {
			rule := whole
			rule.Kind, rule.Line, rule.Text = Rule, whole.Line+from+1, strings.Join(lines[from+1:at], "\n")
			parts = append(parts, rule)
		}
		from, level = at, 0
	}
	for i, line := range prose(lines) {
		m := headingLine.FindStringSubmatch(line)
		if m == nil || level > 0 && len(m[1]) > level {
			continue
		}
		if end(i); letters(m[2]) == "codereviewrules" {
			level = len(m[1])
		}
	}
	end(len(lines))
	whole.Text = strings.Join(rest, "\n")
	return append(parts, whole)
}

// includes returns the documents that a text names as @path. more is set if it also says something itself.
func includes(content string) (names []string, more bool) {
	lines := strings.Split(content, "\n")
	for i, line := range prose(lines) {
		for _, m := range includeWord.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, "code"), -1) {
			name, _, _ := strings.Cut(strings.ReplaceAll(m[1], `\ `, " "), "#")
			if name = strings.TrimRight(name, `.,;:!?*"'`); name == "" || !IsDocument(name) {
				continue
			}
			if names = append(names, name); strings.TrimSpace(line) == "@"+m[1] && path.Ext(name) != "" {
				lines[i] = ""
			}
		}
	}
	return names, strings.TrimSpace(strings.Join(lines, "")) != ""
}

// trimmed returns a passage without the blank lines around it.
func trimmed(p Passage) Passage {
	rest := strings.TrimLeft(p.Text, " \t\n")
	p.Line += strings.Count(p.Text[:len(p.Text)-len(rest)], "\n")
	p.Text = strings.TrimSpace(rest)
	return p
}
