// Package text turns bytes that we did not write into strings that are safe to
// bound, print and put in a prompt.
package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf16 "golang.org/x/text/encoding/unicode"
)

const ellipsis = "…"

// Clip returns valid UTF-8 of at most limit bytes, ending in "…" if it was cut.
func Clip(s string, limit int) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if len(s) <= limit {
		return s
	}
	end := limit - len(ellipsis)
	if end < 0 {
		return ""
	}
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

// Visible spells out, as <U+202E>, every character that does not show or that
// changes how its neighbours show. Tabs and newlines stay.
func Visible(s string) string { return spell(s, "\t\n") }

// Line is Visible for text that must stay on one line, such as a title or path.
func Line(s string) string { return spell(s, "") }

func spell(s, keep string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	suspect := func(r rune) bool { return hidden(r) && !strings.ContainsRune(keep, r) }
	if !strings.ContainsFunc(s, suspect) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if suspect(r) {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Decode reads a file that a person saved: UTF-8 with or without a byte-order
// mark, UTF-16 with or without one, or else Windows-1252. Lines end in "\n".
func Decode(data []byte) string {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if enc := guess(data); enc != nil {
		if decoded, err := enc.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	return Newlines(strings.ToValidUTF8(string(data), "\uFFFD"))
}

// Newlines ends every line in "\n", as browsers and Windows do not.
func Newlines(s string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s) }

// guess returns nil for UTF-8.
func guess(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		return utf16.UTF16(utf16.LittleEndian, utf16.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		return utf16.UTF16(utf16.BigEndian, utf16.UseBOM)
	case !utf8.Valid(data):
		return charmap.Windows1252
	}
	return nil
}

// Count writes "1 file" or "3 files".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
