package diff

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// WritePatch writes the patch that `git apply` turns from the first commit
// into the second. Binary content is only named, and excluded files are absent.
func (d *Diff) WritePatch(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	write := func(parts ...string) {
		for _, part := range parts {
			_, _ = out.WriteString(part) // Flush reports it
		}
	}
	for _, f := range d.files {
		for _, s := range f.sections {
			write(s.header())
			for _, h := range s.hunks {
				if write(h.heading()); h.function != "" {
					write(" ", h.function)
				}
				write("\n", h.body)
			}
		}
	}
	return out.Flush()
}

func (s section) header() string {
	var b strings.Builder
	s.writeIdentity(&b, quote)
	if s.Old.ID == s.New.ID {
		return b.String()
	}
	// With whole ids, Git can apply a binary change whose content it holds.
	if fmt.Fprintf(&b, "index %s..%s", s.Old.ID, s.New.ID); s.Old.Mode == s.New.Mode {
		fmt.Fprintf(&b, " %o", s.New.Mode)
	}
	label := func(prefix, path string) string {
		switch {
		case path == "":
			return "/dev/null"
		case strings.Contains(path, " ") && !s.binary:
			return quote(prefix+path) + "\t" // tells patch tools where the name ends
		}
		return quote(prefix + path)
	}
	before, after := label("a/", s.Old.Path), label("b/", s.New.Path)
	if b.WriteString("\n"); s.binary {
		fmt.Fprintf(&b, "Binary files %s and %s differ\n", before, after)
	} else if len(s.hunks) > 0 {
		fmt.Fprintf(&b, "--- %s\n+++ %s\n", before, after)
	}
	return b.String()
}

// writeIdentity writes the lines that say which file this is, and what became
// of its name and mode.
func (s section) writeIdentity(b *strings.Builder, spell func(path string) string) {
	oldPath, newPath := s.Old.Path, s.Path()
	if oldPath == "" {
		oldPath = newPath
	}
	fmt.Fprintf(b, "diff --git %s %s\n", spell("a/"+oldPath), spell("b/"+newPath))
	switch {
	case s.Old.Mode == 0:
		fmt.Fprintf(b, "new file mode %o\n", s.New.Mode)
	case s.New.Mode == 0:
		fmt.Fprintf(b, "deleted file mode %o\n", s.Old.Mode)
	case s.Old.Mode != s.New.Mode:
		fmt.Fprintf(b, "old mode %o\nnew mode %o\n", s.Old.Mode, s.New.Mode)
	}
	if oldPath != newPath {
		fmt.Fprintf(b, "similarity index %d%%\nrename from %s\nrename to %s\n", s.similarity, spell(oldPath), spell(newPath))
	}
}

// quote spells a path as Git does: as a C string if it is not plain ASCII.
// So is a directory that ends in a space, which `git apply` cannot read bare.
func quote(path string) string {
	const special, letters = "\a\b\t\n\v\f\r\"\\", `abtnvfr"\`
	var b strings.Builder
	for _, c := range []byte(path) {
		if i := strings.IndexByte(special, c); i >= 0 {
			b.WriteString(`\` + letters[i:i+1])
		} else if c < ' ' || c > '~' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	if b.Len() == len(path) && !strings.Contains(path, " /") {
		return path
	}
	return `"` + b.String() + `"`
}
