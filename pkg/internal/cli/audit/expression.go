package audit

import (
	"regexp"
	"slices"
	"strings"
)

// An audit evaluates no more of GitHub's expressions than a sound gate has use for.
var (
	expression = regexp.MustCompile(`(?s)\$\{\{.*?\}\}`)
	comparison = regexp.MustCompile(`^([\w.]+)\s*([=!]=)\s*'([^']*)'$`)
	matrixUse  = regexp.MustCompile(`^matrix(\.[\w-]+)+$`)
	secretUse  = regexp.MustCompile(`(?i)^secrets(?:\.(\w+)|\['(\w+)'\])$`)
)

func isExpression(value string) bool { return strings.Contains(value, "${{") }

// bare takes the braces off a value that is one expression.
func bare(value string) string {
	value = strings.TrimSpace(value)
	if value != "" && expression.FindString(value) == value {
		return strings.TrimSpace(value[3 : len(value)-2])
	}
	return value
}

// An occasion is what is known of a run. action is "" if it can be any.
type occasion struct{ event, action, repository string }

// value returns "" for a variable that is not known.
func (o occasion) value(variable string) string {
	return map[string]string{"github.event_name": o.event, "github.event.action": o.action, "github.repository": o.repository}[variable]
}

// holds reports whether an `if` is true in every run on an occasion. With needsAlways,
// it must also be so after a job that it needs has failed.
func holds(condition string, when occasion, needsAlways bool) bool {
	condition = strings.ToLower(bare(condition))
	if condition == "" {
		return !needsAlways
	}
	// Brackets, or an operator inside a string, would make the splitting below wrong.
	flat := strings.NewReplacer("always()", "", "success()", "").Replace(condition)
	if strings.ContainsAny(flat, "()") || quotesOperator(condition) {
		return false
	}
	// Without a status function, GitHub adds success().
	if needsAlways && !strings.Contains(condition, "always()") {
		return false
	}
	return slices.ContainsFunc(strings.Split(condition, "||"), func(alternative string) bool {
		return !slices.ContainsFunc(strings.Split(alternative, "&&"), func(term string) bool {
			term = strings.TrimSpace(term)
			if m := comparison.FindStringSubmatch(term); m != nil && when.value(m[1]) != "" {
				return (m[2] == "==") != strings.EqualFold(m[3], when.value(m[1]))
			}
			return term != "true" && term != "always()" && (term != "success()" || needsAlways)
		})
	})
}

func quotesOperator(condition string) bool {
	for i, part := range strings.Split(condition, "'") {
		if i%2 == 1 && strings.ContainsAny(part, "|&(") {
			return true
		}
	}
	return false
}

// A toggle is a boolean that may be known only when the workflow runs.
type toggle int

const (
	off toggle = iota
	on
	computed
)

func toggleOf(value string) toggle {
	switch word := strings.ToLower(bare(value)); {
	case slices.Contains([]string{"true", "1", "yes"}, word):
		return on
	case isExpression(value) && word != "false":
		return computed
	}
	return off
}

// secretsIn reads a value such as ${{ secrets.A || github.token }}. It returns the
// secrets' names, and whether the value can come from anywhere else but the job's token.
func secretsIn(value string) (names []string, other bool) {
	for source := range strings.SplitSeq(bare(value), "||") {
		source = strings.TrimSpace(source)
		m := secretUse.FindStringSubmatch(source)
		switch {
		case m == nil:
			other = other || source != "" && source != "github.token"
		case !strings.EqualFold(m[1]+m[2], "GITHUB_TOKEN"):
			names = append(names, strings.ToUpper(m[1]+m[2]))
		}
	}
	return names, other
}
