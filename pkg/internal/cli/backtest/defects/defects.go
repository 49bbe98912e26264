// Package defects reads a table of known defects, as a spreadsheet saves it.
//
// sheet.go finds the delimiter, the header and the columns, under any title rows.
// This file reads the cells. What could mean two things is refused with its line,
// since a silent guess would spoil a measurement.
package defects

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/org/review/pkg/internal/base/fault"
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

// Read returns what a file says of one repository, "owner/name". Rows that name
// another are left out.
func Read(file, repository string) (Known, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fault.Usagef("%w", err).Hintf("give --defects a CSV file with the columns pull request, path and lines")
	}
	known, err := parse(data, repository)
	if err != nil {
		return nil, fault.From(fmt.Errorf("%s: %w", file, err)).Of(fault.Usage)
	}
	return known, nil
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
	labels := k[pull.Number]
	switch commit := strings.ToLower(r.cells[commitColumn]); {
	case commit == "":
	case !commitID.MatchString(commit):
		return fault.New("%q is not a commit", commit).Hintf("give all 40 characters of its id")
	case labels.Commit != "" && labels.Commit != commit:
		return fault.New("#%d has another commit in an earlier row", pull.Number).Hintf("count all its lines in one commit")
	default:
		labels.Commit = commit
	}
	defect, err := defectOf(r)
	if defect.Path != "" {
		labels.Defects = append(labels.Defects, defect)
	}
	k[pull.Number] = labels
	return err
}

func defectOf(r row) (d Defect, err error) {
	if name := r.cells[pathColumn]; name != "" {
		d.Path = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/")
	}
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
