package audit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxLegs is the most jobs that GitHub makes of a matrix.
const maxLegs = 256

// A strategy is a job's matrix.
type strategy struct {
	matrix bool
	// legs has the values of each job. It is nil unless the matrix is plain lists.
	legs [][]setting
	// anyValue is a regular expression for every value in the matrix, or "" if it has none.
	anyValue string
}

type setting struct{ key, value string }

func (s *strategy) UnmarshalYAML(node *yaml.Node) error {
	var plain struct{ Matrix yaml.Node }
	if node.Decode(&plain) != nil { // an expression
		s.matrix = true
		return nil
	}
	if s.matrix = !plain.Matrix.IsZero(); plain.Matrix.Kind != yaml.MappingNode {
		return nil
	}
	s.anyValue = anyScalar(&plain.Matrix)
	legs := [][]setting{nil}
	for pair := range slices.Chunk(plain.Matrix.Content, 2) {
		var values []string
		if pair[1].Decode(&values) != nil || len(legs)*len(values) > maxLegs || slices.ContainsFunc(values, isExpression) {
			return nil
		}
		var more [][]setting
		for _, leg := range legs {
			for _, value := range values {
				more = append(more, append(slices.Clone(leg), setting{pair[0].Value, value}))
			}
		}
		legs = more
	}
	s.legs = legs
	return nil
}

func anyScalar(node *yaml.Node) string {
	if node.Kind == yaml.AliasNode || isExpression(node.Value) {
		return ".*"
	}
	choices := []string{literal(node.Value)}
	for _, child := range node.Content {
		choices = append(choices, anyScalar(child))
	}
	return strings.Join(choices, "|")
}

func literal(s string) string { return regexp.QuoteMeta(strings.ToValidUTF8(s, "?")) }

// checkNames are the names of a job's checks. If they are not known before the
// job runs, exact is nil and pattern matches what they could be.
type checkNames struct {
	exact   []string
	pattern *regexp.Regexp
	// source is a regular expression for them in either case, without anchors.
	source string
}

// anyName stands for the jobs of a workflow that could not be read.
var anyName = matching(".+")

func exactly(names []string) checkNames {
	var choices []string
	for _, name := range names {
		choices = append(choices, literal(name))
	}
	return checkNames{exact: names, source: strings.Join(choices, "|")}
}

func matching(source string) checkNames {
	pattern, err := regexp.Compile("(?i)^" + source + "$")
	if err != nil { // it is too large, so any name is possible
		return checkNames{pattern: regexp.MustCompile(""), source: ".*"}
	}
	return checkNames{pattern: pattern, source: source}
}

// then returns the names of a called job's checks, which start with its caller's.
func (n checkNames) then(called checkNames) checkNames {
	if n.exact == nil || called.exact == nil || len(n.exact)*len(called.exact) > maxLegs {
		return matching("(?:" + n.source + ") / (?:" + called.source + ")")
	}
	var names []string
	for _, outer := range n.exact {
		for _, inner := range called.exact {
			names = append(names, outer+" / "+inner)
		}
	}
	return exactly(names)
}

func namesOf(id string, j job) checkNames {
	name := cmp.Or(strings.TrimSpace(j.Name), id)
	exact := []string{name}
	if j.Strategy.matrix {
		exact = nil
		for _, leg := range j.Strategy.legs {
			exact = append(exact, legName(name, leg))
		}
	}
	if exact != nil && !slices.ContainsFunc(exact, isExpression) {
		return exactly(exact)
	}
	between := expression.Split(name, -1)
	parts := []string{literal(between[0])}
	for i, found := range expression.FindAllString(name, -1) {
		value := ".*"
		if matrixUse.MatchString(bare(found)) {
			value = cmp.Or(j.Strategy.anyValue, value)
		}
		parts = append(parts, "(?:"+value+")", literal(between[i+1]))
	}
	pattern := strings.Join(parts, "")
	if j.Strategy.matrix && !isExpression(name) {
		pattern += ` \(.*\)`
	}
	return matching(pattern)
}

// legName follows GitHub, which adds a leg's values to a name that has no expression.
func legName(name string, leg []setting) string {
	if !isExpression(name) {
		var values []string
		for _, s := range leg {
			values = append(values, s.value)
		}
		return name + " (" + strings.Join(values, ", ") + ")"
	}
	return expression.ReplaceAllStringFunc(name, func(found string) string {
		if i := slices.IndexFunc(leg, func(s setting) bool { return bare(found) == "matrix."+s.key }); i >= 0 {
			return leg[i].value
		}
		return found
	})
}

// may reports whether one of the checks has that name, or could have.
func (n checkNames) may(name string) bool {
	if n.pattern != nil {
		return n.pattern.MatchString(name)
	}
	return slices.Contains(n.exact, name)
}
