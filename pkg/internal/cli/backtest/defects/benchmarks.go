package defects

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github/host"
)

const benchmarkHint = "give --defects ReviewBench's golden directory or a file in it, or AACR-Bench's positive_samples.json, unchanged"

// A sample is what a benchmark says of one pull request.
type sample struct {
	url, commit string
	// defects leaves out the remarks that a gate is not meant to block for, such as those on style.
	defects []Defect
}

// A goldenFile is one of ReviewBench's golden/*.json.
type goldenFile struct {
	PR struct {
		Repo   string `json:"repo"`
		Number int    `json:"pr_number"`
		Head   string `json:"head"`
	} `json:"pr"`
	Findings []struct {
		File  string `json:"file"`
		Start int    `json:"start_line"`
		End   int    `json:"end_line"`
		// Label is "tp" for a finding that is true, and "fp" for one that was found wrong.
		Label    string `json:"tp_fp"`
		Category string `json:"category"`
		Scope    string `json:"scope"`
	} `json:"findings"`
}

// An aacrSample is one item of AACR-Bench's dataset/positive_samples.json.
type aacrSample struct {
	URL      string `json:"githubPrUrl"`
	Head     string `json:"target_commit"`
	Comments []struct {
		Path string `json:"path"`
		// Side is "left" where the lines are those from before the change.
		Side     string `json:"side"`
		From     int    `json:"from_line"`
		To       int    `json:"to_line"`
		Category string `json:"category"`
	} `json:"comments"`
}

// addBenchmark reads a file of either benchmark: AACR-Bench's is a list, and ReviewBench's is not.
func (k Known) addBenchmark(content, repository string) error {
	read := readGolden
	if strings.HasPrefix(strings.TrimSpace(content), "[") {
		read = readAACR
	}
	samples, err := read(content)
	if err != nil {
		return fault.New("%w", err).Hintf(benchmarkHint)
	}
	for _, s := range samples {
		if err := k.addSample(s, repository); err != nil {
			return err
		}
	}
	return nil
}

func (k Known) addSample(s sample, repository string) error {
	pull, err := host.ParsePull(s.url)
	if err != nil {
		return fault.New("%w", err).Hintf(benchmarkHint)
	}
	if !strings.EqualFold(pull.Repository, repository) {
		return nil
	}
	labels, err := k.labels(pull.Number, s.commit)
	if err != nil {
		return err
	}
	for _, d := range s.defects {
		// Some ranges are written backwards, and some have one end only.
		from, to := cmp.Or(d.First, d.Last), cmp.Or(d.Last, d.First)
		d = Defect{fromRoot(d.Path), min(from, to), max(from, to)}
		if d.Path == "" || d.First < 0 {
			return fault.New("a defect of #%d has no path, or a line below zero", pull.Number).Hintf(benchmarkHint)
		}
		// Several reviewers often remark on the same lines, and one finding there hits them all.
		if !slices.Contains(labels.Defects, d) {
			labels.Defects = append(labels.Defects, d)
		}
	}
	k[pull.Number] = labels
	return nil
}

func readGolden(content string) ([]sample, error) {
	var file goldenFile
	if err := decode(content, &file); err != nil {
		return nil, err
	}
	if file.PR.Repo == "" || file.PR.Number == 0 || file.PR.Head == "" || file.Findings == nil {
		return nil, errors.New("it lacks pr.repo, pr.pr_number, pr.head or findings")
	}
	s := sample{url: fmt.Sprintf("%s/pull/%d", file.PR.Repo, file.PR.Number), commit: file.PR.Head}
	for i, f := range file.Findings {
		if f.Label != "tp" && f.Label != "fp" || f.Category == "" {
			return nil, fmt.Errorf(`finding %d needs a category, and "tp" or "fp" as its tp_fp`, i+1)
		}
		ofTheChange := f.Scope != "pre-existing" && f.Scope != "unrelated"
		if f.Label == "tp" && ofTheChange && slices.Contains([]string{"correctness", "reliability", "security"}, f.Category) {
			s.defects = append(s.defects, Defect{f.File, f.Start, f.End})
		}
	}
	return []sample{s}, nil
}

func readAACR(content string) (samples []sample, err error) {
	var items []aacrSample
	if err := decode(content, &items); err != nil {
		return nil, err
	}
	for i, item := range items {
		if item.URL == "" || item.Head == "" || item.Comments == nil {
			return nil, fmt.Errorf("item %d lacks githubPrUrl, target_commit or comments", i+1)
		}
		s := sample{url: item.URL, commit: item.Head}
		for j, c := range item.Comments {
			if c.Side != "left" && c.Side != "right" || c.Category == "" {
				return nil, fmt.Errorf(`comment %d of item %d needs a category, and "left" or "right" as its side`, j+1, i+1)
			}
			if c.Side == "right" && (c.Category == "Code Defect" || c.Category == "Security Vulnerability") {
				s.defects = append(s.defects, Defect{c.Path, c.From, c.To})
			}
		}
		samples = append(samples, s)
	}
	return samples, nil
}

// decode names the line of a mistake, where package json counts bytes and names Go's types.
func decode[T goldenFile | []aacrSample](content string, into *T) error {
	err := json.Unmarshal([]byte(content), into)
	line := func(offset int64) int { return 1 + strings.Count(content[:min(int(offset), len(content))], "\n") }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not JSON: %w", line(e.Offset), e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Type.Kind() == reflect.Int {
			return fmt.Errorf("line %d: %s must be digits alone, with no point or quotes", line(e.Offset), e.Field)
		}
		return fmt.Errorf("line %d: %s cannot be a JSON %s", line(e.Offset), cmp.Or(e.Field, "a pull request"), e.Value)
	}
	return err
}
