package reviewer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer/schema"
	"github.com/org/review/pkg/verdict"
)

var (
	fenced = regexp.MustCompile("(?ims)^```(?:json)?[ \t]*\n(.*?)\n```[ \t]*$")
	// objection finds a rejection in words.
	objection = regexp.MustCompile(`(?i)\breject|\brequest(?:ing)?[ _]changes|\bchanges[ _](?:are )?(?:requested|required)|` +
		`(?:\bnot|n['’]t|\bcannot|\bunsafe)(?: be| yet| safe| ready)?(?: to)? (?:merge|approve)`)
	// blocker finds one in JSON that may be broken. A quoted value can mention a rejection without being one.
	blocker  = regexp.MustCompile(`(?i)"blocking_issues"\s*:\s*(?:\[\s*[^\]\s]|[{"])|"(?:severity|status)"\s*:\s*"(?:blocker|standing)"`)
	decision = regexp.MustCompile(`(?i)"verdict"\s*:\s*"([^"]+)"`)
	assent   = regexp.MustCompile(`(?i)^\s*(?:approv|accept|lgtm|pass|ok)`)

	errNotJSON = errors.New("the answer is not one JSON object")
)

// The ways in which a model that was reached can fail a unit.
var (
	ErrNoVerdict = errors.New("no usable verdict")
	ErrNoProof   = errors.New("the answer lacks the read proof")
)

var verdictSchema, weighingSchema = compiled(schema.AnyVerdict), compiled(schema.Weighing)

func compiled(source func() []byte) func() *jsonschema.Schema {
	return sync.OnceValue(func() *jsonschema.Schema {
		// The schema is generated from our own types, so none of this can fail.
		doc, _ := jsonschema.UnmarshalJSON(bytes.NewReader(source()))
		compiler := jsonschema.NewCompiler()
		_ = compiler.AddResource("urn:answer", doc)
		return compiler.MustCompile("urn:answer")
	})
}

// afterThinking drops the <think> block with which some open models begin. The block can
// quote its own closing tag from the change, and so can a finding. So it ends at the
// first tag that leaves one JSON value, and else at the last. With no answer after it, it stays.
func afterThinking(answer string) string {
	const opening, closing = "<think>", "</think>"
	answer = strings.TrimSpace(strings.TrimPrefix(text.Newlines(answer), "\uFEFF"))
	if !strings.HasPrefix(answer, opening) || !strings.Contains(answer, closing) {
		return answer
	}
	rest := answer
	for found := true; found; found = strings.Contains(rest, closing) && !isOneValue(rest) {
		_, rest, _ = strings.Cut(rest, closing)
	}
	return cmp.Or(strings.TrimSpace(rest), answer)
}

// isOneValue reports whether a text is one JSON value, bare or in a code fence, and nothing else.
func isOneValue(s string) bool {
	s = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(s), "```"), "json"), "```")
	decoder := json.NewDecoder(strings.NewReader(s)) // it reads no further than the first mistake
	return decoder.Decode(new(json.RawMessage)) == nil && strings.TrimSpace(s[decoder.InputOffset():]) == ""
}

// unwrap takes an answer out of its code fence, if it has exactly one, and
// returns what stood around that.
func unwrap(answer string) (body, around string) {
	answer = afterThinking(answer)
	blocks := fenced.FindAllStringSubmatchIndex(answer, 2)
	if len(blocks) != 1 || strings.HasPrefix(answer, "<think>") {
		return answer, ""
	}
	at := blocks[0]
	return answer[at[2]:at[3]], answer[:at[0]] + answer[at[1]:]
}

// objects reports whether an answer, however broken, holds a rejection.
func objects(answer string) bool {
	answer = afterThinking(answer) // a model may weigh a rejection, and decide against it
	dissents := func(match []string) bool { return !assent.MatchString(match[1]) }
	if blocker.MatchString(answer) || slices.ContainsFunc(decision.FindAllStringSubmatch(answer, -1), dissents) {
		return true
	}
	body, around := unwrap(answer)
	if strings.HasPrefix(body, "{") && json.Valid([]byte(body)) {
		return objection.MatchString(around)
	}
	return objection.MatchString(answer)
}

// parse reads a pass's answer, or says what is wrong with it.
func parse(answer string, prior []review.Finding) (verdict.Verdict, error) {
	v, err := decode[verdict.Verdict](answer, verdictSchema())
	if err != nil {
		return v, err
	}
	return v, contradiction(v, answer, prior)
}

func decode[T verdict.Verdict | verdict.Weighings](answer string, form *jsonschema.Schema) (v T, _ error) {
	body, _ := unwrap(answer)
	if body == "" {
		return v, errors.New("the answer is empty")
	}
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	if err != nil {
		return v, errNotJSON
	}
	if err := form.Validate(doc); err != nil {
		_, causes, _ := strings.Cut(err.Error(), "\n")
		return v, fmt.Errorf("the answer breaks the schema: %s", text.Clip(review.Squeeze(causes), 500))
	}
	if err := json.Unmarshal([]byte(body), &v); err != nil {
		return v, fmt.Errorf("the answer breaks the schema: %w", err)
	}
	return v, nil
}

func contradiction(v verdict.Verdict, answer string, prior []review.Finding) error {
	upheld := false
	for _, p := range v.PriorFindings {
		if p.Status != verdict.Standing {
			continue
		}
		upheld = true
		if !slices.ContainsFunc(prior, func(f review.Finding) bool { return f.ID == p.ID }) {
			return fmt.Errorf("the answer calls %q standing, which is not among the blockers that it was given", text.Clip(p.ID, 40))
		}
	}
	switch {
	case slices.ContainsFunc(v.FollowupRecommendations, func(f verdict.Finding) bool { return f.Severity == verdict.Blocker }):
		return errors.New("the answer lists a blocker among its follow-ups")
	case v.Verdict == verdict.Approve && objects(answer):
		// This also catches a key that is given twice, of which only the last is read.
		return errors.New("the answer is APPROVE, but holds a blocker or a rejection")
	case v.Verdict == verdict.Reject && len(v.BlockingIssues) == 0 && !upheld:
		return errors.New("the answer is REJECT, but names no blocker")
	}
	return nil
}
