// Package defects reads known defects: a table as a spreadsheet saves it, or a public
// benchmark's files.
//
// benchmarks.go knows ReviewBench's and AACR-Bench's JSON.
// sheet.go finds the delimiter, the header and the columns, under any title rows.
// This file reads the cells. What could mean two things is refused with its line,
// since a silent guess would spoil a measurement.
package defects

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/github/host"
)

// Known has the labels of each pull request, by its number.
type Known map[int]Labels

// Labels are all the defects of one pull request. With none, it is known to be clean.
type Labels struct {
	// Commit is the head that the lines were counted in, or "" for the last.
	Commit  string
	Defects []Defect
}

// A Defect is some lines of a file, or with First 0 the whole file.
type Defect struct {
	Path        string
	First, Last int
}

var (
	commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// Three zeros could be thousands.
	decimals  = regexp.MustCompile(`^(\d+)[.,]00?$`)
	exponent  = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[eE]\+?0?(\d)$`)
	lineRange = regexp.MustCompile(`^(?i)(?:l|lines? )?(\d{1,9})(?: ?(?:[-‐‑–—−:]|\.\.|to) ?l?(\d{1,9}))?$`)
	pullLabel = regexp.MustCompile(`^(?i)pr[ -]?(#?\d+)$`)
)

// Read returns what a file, or a directory of JSON files, says of one repository,
// "owner/name". What it says of others is left out.
func Read(name, repository string) (Known, error) {
	files, err := filesAt(name)
	if err != nil {
		return nil, fault.Usagef("%w", err).
			Hintf("give --defects a CSV file with the columns pull request, path and lines, or a benchmark's JSON")
	}
	known := Known{}
	for _, file := range files {
		if err := known.addFile(file, repository); err != nil {
			return nil, fault.From(fmt.Errorf("%s: %w", file, err)).Of(fault.Usage)
		}
	}
	if len(known) == 0 {
		return nil, fault.Usagef("%s: nothing in it is about a pull request of %s", name, repository).Hintf("name one of its repositories with --repo")
	}
	return known, nil
}

func filesAt(name string) (files []string, err error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return []string{name}, err
	}
	entries, err := os.ReadDir(name)
	for _, e := range entries {
		if isJSON(e.Name()) {
			files = append(files, filepath.Join(name, e.Name()))
		}
	}
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no .json file", name)
	}
	return files, err
}

func isJSON(file string) bool { return strings.EqualFold(filepath.Ext(file), ".json") }

func (k Known) addFile(file, repository string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return fault.New("%w", err).Hintf("give --defects a file that you can read")
	}
	content := text.Decode(data)
	switch {
	case !isJSON(file) && !json.Valid([]byte(content)):
		rows, err := parse(data, repository)
		maps.Copy(k, rows)
		return err
	case strings.HasPrefix(filepath.Base(file), "negative_samples"): // nothing inside tells it from the other
		return fault.New("this is AACR-Bench's list of comments that are wrong").Hintf("give --defects positive_samples.json")
	}
	return k.addBenchmark(content, repository)
}

func parse(data []byte, repository string) (Known, error) {
	rows, err := readSheet(data)
	if err != nil {
		return nil, err
	}
	known := Known{}
	for _, r := range rows {
		if err := known.add(r, repository); err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	if len(known) == 0 {
		return nil, fault.New("no row is about a pull request of %s", repository).Hintf("add a row for each defect, or name the right repository with --repo")
	}
	return known, nil
}

func (k Known) add(r row, repository string) error {
	if r.cells[pullColumn] == "" {
		return fault.New("the pull request is missing").Hintf("give it in every row; a merged cell is saved in its first row alone")
	}
	pull, err := host.ParsePull(pullLabel.ReplaceAllString(whole(r.cells[pullColumn]), "$1"))
	if err != nil {
		return err
	}
	if !strings.EqualFold(cmp.Or(pull.Repository, r.cells[repositoryColumn], repository), repository) {
		return nil
	}
	labels, err := k.labels(pull.Number, r.cells[commitColumn])
	if err != nil {
		return err
	}
	defect, err := defectOf(r)
	if defect.Path != "" {
		labels.Defects = append(labels.Defects, defect)
	}
	k[pull.Number] = labels
	return err
}

// labels returns what is known of a pull request so far, with its commit if one is given.
func (k Known) labels(number int, commit string) (Labels, error) {
	labels := k[number]
	switch commit = strings.ToLower(commit); {
	case commit == "":
	case !commitID.MatchString(commit):
		return labels, fault.New("%q is not a commit", commit).Hintf("give all 40 characters of its id")
	case labels.Commit != "" && labels.Commit != commit:
		return labels, fault.New("#%d has another commit in an earlier entry", number).Hintf("count all its lines in one commit, or give one file at a time")
	default:
		labels.Commit = commit
	}
	return labels, nil
}

// fromRoot writes a path as Git does.
func fromRoot(name string) string {
	return strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/")
}

func defectOf(r row) (d Defect, err error) {
	d.Path = fromRoot(r.cells[pathColumn])
	lines := whole(r.cells[linesColumn])
	if last := whole(r.cells[lastColumn]); last != "" {
		lines += "-" + last
	}
	if lines == "" {
		return d, nil
	}
	if d.Path == "" {
		return d, fault.New("there are lines, but no path").Hintf("give it in every row; a merged cell is saved in its first row alone")
	}
	if d.First, d.Last, err = parseLines(lines); err != nil {
		return d, fault.New("the lines %q %w", lines, err).
			Hintf("write one line or range a row, as 12 or 12-14; if a spreadsheet makes a date of that, write L12-L14")
	}
	return d, nil
}

func parseLines(lines string) (first, last int, err error) {
	m := lineRange.FindStringSubmatch(strings.Join(strings.Fields(lines), " "))
	if m == nil {
		return 0, 0, errors.New("are not a line or a range")
	}
	first, _ = strconv.Atoi(m[1]) // nine digits at most
	last, _ = strconv.Atoi(cmp.Or(m[2], m[1]))
	switch {
	case first == 0:
		return 0, 0, errors.New("do not count from 1")
	case last < first:
		return 0, 0, errors.New("end before they start")
	}
	return first, last, nil
}

// whole undoes what a keyboard or a cell's format did to a whole number, unless
// digits may have been rounded away.
func whole(number string) string {
	number = width.Fold.String(number)
	if m := exponent.FindStringSubmatch(number); m != nil {
		if places := int(m[3][0] - '0'); len(m[2]) >= places && strings.Trim(m[2][places:], "0") == "" {
			return m[1] + m[2][:places]
		}
	}
	return decimals.ReplaceAllString(number, "$1")
}
