package dotgit

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const maxIncludeDepth = 10

// Config holds the last value of each key. Section and name are in lower case,
// as in "remote.Fork.url".
type Config map[string]string

// Config reads the system's, the user's and the repository's configuration,
// with their includes. go-git's reader follows none, and stops at a line that
// it does not know, which could lose core.excludesFile.
func (d *Dir) Config() Config {
	var files []string
	if !truth(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		files = append(files, cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global := os.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		files = append(files, global)
	} else {
		files = append(files, userFile("config"), expandHome("~/.gitconfig"))
	}
	c := Config{}
	for _, file := range append(files, filepath.Join(d.Common, "config")) {
		c.load(d, file, 0)
	}
	if c.Bool("extensions.worktreeconfig", false) {
		c.load(d, filepath.Join(d.Private, "config.worktree"), 0)
	}
	return c
}

// Bool reads a key as Git reads a boolean.
func (c Config) Bool(key string, otherwise bool) bool {
	if value, ok := c[key]; ok {
		return truth(value)
	}
	return otherwise
}

// File returns the path in key, or else that of the user's Git file of that name.
func (c Config) File(key, name string) string {
	if path, ok := c[key]; ok {
		return expandHome(path)
	}
	return userFile(name)
}

func truth(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "false", "no", "off":
		return false
	}
	return true
}

func userFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config")), "git", name)
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return os.Getenv("HOME") + "/" + rest
	}
	return path
}

func (c Config) load(d *Dir, file string, depth int) {
	data, _ := os.ReadFile(file) // every configuration file is optional
	parseConfig(string(data), func(key, value string) {
		c[key] = value
		if depth < maxIncludeDepth && c.includes(d, file, key) {
			c.load(d, relativeTo(filepath.Dir(file), expandHome(value)), depth+1)
		}
	})
}

// includes reports whether key, in file, names a file to include here.
func (c Config) includes(d *Dir, file, key string) bool {
	section, ok := strings.CutSuffix(key, ".path")
	condition, conditional := strings.CutPrefix(section, "includeif.")
	if !ok || !conditional {
		return key == "include.path"
	}
	kind, glob, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	var subject string
	switch kind {
	case "onbranch":
		subject = strings.TrimPrefix(d.Target("HEAD"), "refs/heads/")
	case "gitdir", "gitdir/i":
		if subject, glob = d.Private, expandHome(glob); strings.HasPrefix(glob, "./") {
			glob = filepath.Dir(file) + glob[1:]
		} else if !filepath.IsAbs(glob) {
			glob = "/**/" + glob
		}
		if kind == "gitdir/i" {
			subject, glob = strings.ToLower(subject), strings.ToLower(glob)
		}
	}
	matched, _ := doublestar.Match(glob, subject)
	return matched && subject != ""
}

// parseConfig reports each assignment, and passes over what it cannot read.
func parseConfig(s string, set func(key, value string)) {
	s = strings.ReplaceAll(strings.TrimPrefix(s, "\uFEFF"), "\r\n", "\n") + "\n"
	for section := ""; ; {
		if s = strings.TrimLeft(s, " \t\n"); s == "" {
			return
		}
		end := strings.IndexAny(s, "=\n#;")
		switch s[0] {
		case '[':
			section, s = cutSection(s[1:])
		case '#', ';':
			_, s, _ = strings.Cut(s, "\n")
		default:
			key, value := section+"."+strings.ToLower(strings.TrimSpace(s[:end])), "true"
			if s = s[end:]; strings.HasPrefix(s, "=") {
				value, s = cutValue(s[1:], '\n')
			}
			set(key, value)
		}
	}
}

func cutSection(s string) (section, rest string) {
	end := strings.IndexAny(s, " \t]\n")
	if end < 0 {
		return "", ""
	}
	section = strings.ToLower(s[:end])
	sub, rest := cutValue(s[end:], ']')
	if sub != "" {
		section += "." + sub
	}
	return section, rest
}

// cutValue unquotes up to an unquoted stop, or the end of the line.
func cutValue(s string, stop byte) (value, rest string) {
	var b []byte
	quoted, kept := false, 0 // kept excludes trailing blanks
	for s = strings.TrimLeft(s, " \t"); s != ""; {
		ch := s[0]
		switch s = s[1:]; {
		case ch == '\n', ch == stop && !quoted:
			return string(b[:kept]), s
		case (ch == '#' || ch == ';') && !quoted:
			_, rest, _ = strings.Cut(s, "\n")
			return string(b[:kept]), rest
		case ch == '"':
			quoted = !quoted
		case ch == '\\' && s != "":
			if i := strings.IndexByte("ntb", s[0]); i >= 0 {
				b = append(b, "\n\t\b"[i])
			} else if s[0] != '\n' {
				b = append(b, s[0])
			}
			s, kept = s[1:], len(b)
		default:
			if b = append(b, ch); quoted || ch != ' ' && ch != '\t' {
				kept = len(b)
			}
		}
	}
	return string(b[:kept]), ""
}
