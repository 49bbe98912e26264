package rules

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/config"
)

var (
	frontKey = regexp.MustCompile(`^(\s*)["']?([\w -]+?)["']?\s*:(.*)`)
	// frontItem is one value of a list, in which only braces can hold a comma.
	frontItem    = regexp.MustCompile(`(?:\{[^{}]*\}|[^,\n])+`)
	frontComment = regexp.MustCompile(`(^|\s)#.*`)
)

// errElsewhere is for instructions that their author does not mean for a review.
var errElsewhere = errors.New("it is not for code review")

// frontMatter reads the head of a *.instructions.md file, and returns the rest with its scope.
// A pattern that cannot be used is left out, and is in skipped.
//
// It is not read as YAML, which the most usual line, applyTo: **/*.ts without quotes, is not.
func frontMatter(whole Passage) (body Passage, skipped []error, err error) {
	whole = trimmed(whole)
	lines := strings.Split(whole.Text, "\n")
	dashes := func(line string) bool { return len(line) >= 3 && strings.TrimRight(line, "- \t") == "" }
	if !dashes(lines[0]) {
		return body, nil, errors.New("it does not begin with front matter; put applyTo between two lines of ---")
	}
	end := slices.IndexFunc(lines[1:], dashes) + 1
	if end == 0 {
		return body, nil, errors.New("its front matter does not end; add a line of --- after it")
	}
	values := frontValues(lines[1:end])
	patterns, scoped := values["applyto"]
	switch _, described := values["description"]; {
	case slices.ContainsFunc(frontList(values["excludeagent"]), func(agent string) bool { return strings.HasSuffix(letters(agent), "codereview") }):
		return body, nil, errElsewhere
	case !scoped && described && len(values) <= 2 && (len(values) == 1 || values["name"] != ""):
		return body, nil, errElsewhere // an editor attaches such a file on request
	case !scoped:
		return body, nil, errors.New(`its front matter has no applyTo; write applyTo: "**" for all files`)
	}
	body = whole
	body.Line, body.Text = whole.Line+end+1, strings.Join(lines[end+1:], "\n")
	for _, pattern := range frontList(patterns) {
		var glob config.Glob
		if err := glob.UnmarshalText([]byte(pattern)); err != nil {
			skipped = append(skipped, fmt.Errorf("applyTo: %w", err))
		} else {
			body.Scope.Globs = append(body.Scope.Globs, glob)
		}
	}
	if len(body.Scope.Globs) == 0 {
		return body, skipped, errors.New(`its applyTo has no pattern that can be used; write one such as "src/**/*.ts"`)
	}
	return body, skipped, nil
}

// frontValues returns each key's lines, by the key's letters in lower case.
func frontValues(lines []string) map[string]string {
	values, key, indent := map[string]string{}, "", 0
	for _, line := range lines {
		line = frontComment.ReplaceAllString(strings.ReplaceAll(line, "\u00a0", " "), "")
		if m := frontKey.FindStringSubmatch(line); m != nil && (key == "" || len(m[1]) <= indent) {
			key, indent, line = letters(m[2]), len(m[1]), m[3]
		}
		if key != "" {
			values[key] += strings.TrimPrefix(strings.TrimSpace(line), "- ") + "\n"
		}
	}
	return values
}

// frontList takes a value apart, be it a list of YAML's or one string with commas.
func frontList(value string) (items []string) {
	value = strings.TrimSpace(strings.TrimLeft(value, "|>-"))
	if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
		value = value[1 : len(value)-1]
	}
	for _, item := range frontItem.FindAllString(value, -1) {
		if item = strings.Trim(item, " \t\"'`“”‘’"); item != "" {
			items = append(items, item)
		}
	}
	return items
}
