package audit

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/base/fault"
)

// maxJobs bounds what calls within calls can multiply one workflow's jobs to.
const maxJobs = 5000

// jobsOf lists the jobs that a workflow runs. A job that calls another workflow stands
// for that one's jobs, or if it could not be read, for itself.
func (f facts) jobsOf(started *workflow, action string) (jobs []*candidate) {
	var add func(file *workflow, caller *candidate)
	add = func(file *workflow, caller *candidate) {
		for _, id := range slices.Sorted(maps.Keys(file.Jobs)) {
			c := newCandidate(started, file, caller, id, action)
			if c.Uses != "" {
				var called *workflow
				if called, c.unfollowed = f.calledBy(c, len(jobs)); c.unfollowed == nil {
					add(called, c)
					continue
				}
				c.names = c.names.then(anyName)
			}
			jobs = append(jobs, c)
		}
	}
	add(started, nil)
	return jobs
}

func (f facts) calledBy(c *candidate, jobsSoFar int) (*workflow, error) {
	at, err := c.file.callee(c.Uses)
	called, read := f.called[at]
	switch {
	case err != nil:
		return nil, err
	case !read:
		return nil, fault.New("no pull request starts %s", c.workflow).Hintf("add pull_request_target to its `on`")
	case len(c.chain()) >= maxCallDepth || jobsSoFar > maxJobs:
		return nil, fault.New("the calls go round in a circle, or further than GitHub follows them").Hintf("call the review's workflow directly")
	}
	return called.value, called.err
}

// chain lists a job and then its callers, from the inside out. Each of them can keep it from running.
func (c *candidate) chain() (jobs []*candidate) {
	for ; c != nil; c = c.caller {
		jobs = append(jobs, c)
	}
	return jobs
}

// passedSecrets is a calling job's `secrets`: the word inherit, or a value for each name.
type passedSecrets struct {
	inherit bool
	values  map[string]string
}

func (s *passedSecrets) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		s.inherit = node.Value == "inherit"
		return nil
	}
	return node.Decode(&s.values)
}

var (
	inputUse     = regexp.MustCompile(`(?i)^inputs\.([\w-]+)$`)
	secretWithin = regexp.MustCompile(`(?i)\bsecrets(?:\.([\w-]+)|\['([\w-]+)'\])`)
)

// A call is a reusable workflow, with the job that calls it.
type call struct {
	called *workflow
	caller job
}

// value puts what the caller gives in the place of an input or a secret. An input
// within a longer expression stays, and so counts as computed.
func (c call) value(written string) string {
	if !isExpression(written) {
		return written
	}
	if m := inputUse.FindStringSubmatch(bare(written)); m != nil {
		if given, ok := lookup(c.caller.With, m[1]); ok {
			return given
		}
		declared, _ := lookup(c.called.On[workflowCall].Inputs, m[1])
		return declared.Default
	}
	return secretWithin.ReplaceAllStringFunc(written, func(use string) string {
		m := secretWithin.FindStringSubmatch(use)
		if c.caller.Secrets.inherit || strings.EqualFold(m[1]+m[2], "GITHUB_TOKEN") {
			return use
		}
		given, _ := lookup(c.caller.Secrets.values, m[1]+m[2])
		return bare(given)
	})
}

func (c call) values(written map[string]string) map[string]string {
	out := map[string]string{}
	for name, value := range written {
		out[name] = c.value(value)
	}
	return out
}

// condition is value for an `if`, where no text means true and an empty input false.
func (c call) condition(written string) string {
	if inputUse.MatchString(bare(written)) && toggleOf(c.value("${{"+bare(written)+"}}")) == on {
		return "true"
	}
	return written
}

// bind returns one of the called workflow's jobs, as it runs for this caller.
func (c call) bind(j job) job {
	j.Name, j.If, j.ContinueOnError = c.value(j.Name), c.condition(j.If), c.value(j.ContinueOnError)
	j.With, j.Secrets.values = c.values(j.With), c.values(j.Secrets.values)
	if j.Secrets.inherit {
		j.Secrets = c.caller.Secrets
	}
	j.Steps = slices.Clone(j.Steps)
	for i, s := range j.Steps {
		j.Steps[i] = step{Uses: s.Uses, If: c.condition(s.If), ContinueOnError: c.value(s.ContinueOnError), With: c.values(s.With)}
	}
	return j
}

// granted returns the least that any job in the chain declares, or nil if none does.
func (c *candidate) granted() (least *permissions) {
	for _, link := range c.chain() {
		if own := cmp.Or(link.Permissions, link.file.Permissions); own != nil && (least == nil || !own.writesContents) {
			least = own
		}
	}
	return least
}
