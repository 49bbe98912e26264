package config

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

// A Source says where a shared policy is: OWNER/NAME[/DIR][@REF]. It cannot name a
// server, so no file can choose where a token goes. The zero Source is none.
type Source string

// sourceForm has no dot in the owner, which tells "acme/policy/go" from "example.com/acme/policy".
var sourceForm = regexp.MustCompile(`^(\w[\w-]*/\.*[\w-][\w.-]*?)(?:\.git)?(?:/([^@\\:,\x00-\x1f]*))?(?:@([^\x00-\x20~^:?*\[\\,]+))?$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Source) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	repository, dir, ref := Source(typed).Parts()
	switch {
	case typed == "":
		*s = ""
		return nil
	case strings.Contains(typed, ":") || strings.Contains(strings.Split(typed, "/")[0], "."):
		// The value is not repeated: an address can hold a password.
		return fmt.Errorf("it takes no address or path, as the policy is a repository on the same server; write it as OWNER/NAME[/DIR][@REF]")
	case repository == "" || dir != "" && (!fs.ValidPath(dir) || dir == "."):
		return fmt.Errorf("%.200q is not one OWNER/NAME[/DIR][@REF], such as acme/review-policy", typed)
	}
	*s = Source(strings.TrimSuffix(strings.TrimSuffix(repository+"/"+dir, "/")+"@"+ref, "@"))
	return nil
}

// Parts returns OWNER/NAME, and the directory and the ref, which may be "".
func (s Source) Parts() (repository, dir, ref string) {
	m := sourceForm.FindStringSubmatch(string(s))
	if m == nil {
		return "", "", ""
	}
	return m[1], strings.TrimSuffix(m[2], "/"), m[3]
}

// Is reports whether both name the same. GitHub ignores the case of a repository's name.
func (s Source) Is(other Source) bool {
	repository, dir, ref := s.Parts()
	otherRepository, otherDir, otherRef := other.Parts()
	return strings.EqualFold(repository, otherRepository) && dir == otherDir && ref == otherRef
}
