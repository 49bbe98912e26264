package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClipNeverSplitsACharacter(t *testing.T) {
	const s = "aé名😀z名😀"
	for limit := range len(s) + 1 {
		got := Clip(s, limit)
		if !utf8.ValidString(got) || len(got) > limit || !strings.HasPrefix(s, strings.TrimSuffix(got, "…")) || (got == s) != (limit == len(s)) {
			t.Errorf("Clip(%d) = %q", limit, got)
		}
	}
}

func TestDecodeGivesTheSameText(t *testing.T) {
	for _, saved := range []string{
		"hé\nx", "\uFEFFhé\r\nx", "h\xe9\rx", "\xff\xfeh\x00\xe9\x00\r\x00\n\x00x\x00", "\xfe\xff\x00h\x00\xe9\x00\n\x00x", "h\x00\xe9\x00\n\x00x\x00",
	} {
		if got := Decode([]byte(saved)); got != "hé\nx" {
			t.Errorf("Decode(%q) = %q", saved, got)
		}
	}
}

func TestHiddenCharactersAreSpelled(t *testing.T) {
	const s = "a\u202e\u200b\x1b\U000e0041\té\n"
	if got, want := Visible(s), "a<U+202E><U+200B><U+001B><U+E0041>\té\n"; got != want {
		t.Errorf("Visible = %q, want %q", got, want)
	}
	if got := Line(s); strings.ContainsAny(got, "\t\n") {
		t.Errorf("Line = %q", got)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfeh\x00\x00\xd8"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := Decode(data); !utf8.ValidString(got) || strings.Contains(got, "\r") {
			t.Errorf("Decode(%q) = %q", data, got)
		}
	})
}
