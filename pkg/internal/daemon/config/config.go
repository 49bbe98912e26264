// Package config reads the daemon's configuration file.
//
// [Parse] checks all of it, and names the line of what is wrong. The review's own
// settings are the action's inputs, under their own names (inputs.go). The file
// holds no secret: it names the files that do, and [Settings.Credentials] reads
// those at each use, so that a token can be replaced under a running daemon.
package config

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/daemon/governor"
	"github.com/org/review/pkg/internal/github/host"
)

// Template is the file that `reviewd config generate` starts from.
//
//go:embed template.yml
var Template string

const (
	version    = 1
	maxWorkers = 64
)

// File is the configuration as it is written.
type File struct {
	Version      Version      `yaml:"version"`
	KillSwitch   bool         `yaml:"kill-switch"`
	DryRun       bool         `yaml:"dry-run"`
	Name         Handle       `yaml:"name"`
	ServerURL    Address      `yaml:"server-url"`
	APIURL       Address      `yaml:"api-url"`
	Repositories []Repository `yaml:"repositories"`
	ReviewPushes []Repository `yaml:"review-pushes"`
	Allow        Allow        `yaml:"allow"`
	SecretFiles  SecretFiles  `yaml:"secret-files"`
	Review       inputs       `yaml:"review"`
	Economy      inputs       `yaml:"economy"`
	Budget       Budget       `yaml:"budget"`
	Retention    Retention    `yaml:"retention"`

	PollInterval  Span  `yaml:"poll-interval"`
	Workers       Count `yaml:"workers"`
	Lease         Span  `yaml:"lease"`
	ReviewTimeout Span  `yaml:"review-timeout"`
	StateDir      Path  `yaml:"state-dir"`
	Log           Log   `yaml:"log"`
}

// Allow says whose pull requests are reviewed unasked, and who else may ask.
type Allow struct {
	Authors []UserID `yaml:"authors"`
	Askers  []UserID `yaml:"askers"`
}

// Author reports whether a user's pull requests are reviewed unasked.
func (a Allow) Author(id int64) bool { return slices.Contains(a.Authors, UserID(id)) }

// Asker reports whether a user's mentions and commands count. Every author's do.
func (a Allow) Asker(id int64) bool { return a.Author(id) || slices.Contains(a.Askers, UserID(id)) }

// Budget is the plan's windows, and how they are shared out.
type Budget struct {
	FiveHours        Tokens `yaml:"five-hours"`
	Day              Tokens `yaml:"day"`
	Week             Tokens `yaml:"week"`
	Share            Share  `yaml:"share"`
	ContributorShare Share  `yaml:"contributor-share"`
	LeastInterval    Span   `yaml:"least-interval"`
	DailyCap         Count  `yaml:"daily-cap"`
	BreakerPause     Span   `yaml:"breaker-pause"`
}

// Limits returns the budget as the governor applies it.
func (b Budget) Limits() governor.Budget {
	limits := governor.Budget{
		ContributorShare: float64(b.ContributorShare), Interval: time.Duration(b.LeastInterval),
		DailyCap: int(b.DailyCap), BreakerPause: time.Duration(b.BreakerPause),
	}
	for _, w := range []governor.Window{
		{Name: "five-hours", Span: 5 * time.Hour, Tokens: int64(b.FiveHours)},
		{Name: "day", Span: governor.Day, Tokens: int64(b.Day)},
		{Name: "week", Span: governor.Week, Tokens: int64(b.Week)},
	} {
		if w.Tokens > 0 {
			w.Tokens = int64(float64(w.Tokens) * float64(b.Share))
			limits.Windows = append(limits.Windows, w)
		}
	}
	return limits
}

// Retention says how long a review's content is kept.
type Retention struct {
	AfterMerge Span `yaml:"after-merge"`
	MaxAge     Span `yaml:"max-age"`
}

// Log says how the daemon logs.
type Log struct {
	Format config.Word `yaml:"format"`
	Level  Level       `yaml:"level"`
}

// Validate refuses an unknown format.
func (l Log) Validate() error {
	if l.Format != "text" && l.Format != "json" {
		return fault.New("format is %q", l.Format).Hintf("use text or json")
	}
	return nil
}

// Settings are a file that has been checked, with its paths made absolute.
type Settings struct {
	File
	// Source is the file's bytes.
	Source []byte
	// full and economy have no secrets yet.
	full, economy config.Inputs
	env           func(string) string
}

// Load reads the file at an absolute path.
func Load(path string, env func(string) string) (*Settings, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Usagef("%s does not exist", path).Hintf("write one with `reviewd config generate`, or name another with --config")
	} else if err != nil {
		return nil, fault.Usagef("%w", err).Hintf("make it a file that this user can read")
	}
	return Parse(path, data, env)
}

// Parse checks a file's content. Relative paths in it start from the file's directory.
func Parse(path string, data []byte, env func(string) string) (*Settings, error) {
	s := &Settings{Source: data, env: env, File: File{
		Version: version, PollInterval: Span(30 * time.Second), Workers: 2, Lease: Span(90 * time.Minute), ReviewTimeout: Span(time.Hour),
		Budget:    Budget{Share: 1, ContributorShare: 1, LeastInterval: Span(2 * time.Minute), DailyCap: 10, BreakerPause: Span(30 * time.Minute)},
		Retention: Retention{MaxAge: Span(30 * governor.Day)}, Log: Log{Format: "text"},
	}}
	err := config.DecodeYAML(path, data, &s.File)
	if err == nil {
		err = s.readInputs(path)
	}
	if err != nil {
		return nil, fault.From(err).Of(fault.Usage)
	}
	if f := s.check(); f != nil {
		return nil, fault.Usagef("%s: %w", path, f).Hintf("%s", f.Hint)
	}
	slices.Sort(s.Repositories)
	s.Repositories = slices.Compact(s.Repositories)
	s.APIURL = cmp.Or(s.APIURL, Address(host.APIURL(string(s.ServerURL))))
	s.resolvePaths(path)
	return s, nil
}

func (s *Settings) check() *fault.Error {
	unlisted := slices.IndexFunc(s.ReviewPushes, func(r Repository) bool { return !slices.Contains(s.Repositories, r) })
	switch unit := Span(max(s.full.Timeout, s.economy.Timeout)); {
	case s.Name == "":
		return fault.New("name is not set").Hintf("set it to what people will mention, such as the login of the token's account")
	case s.ServerURL == "":
		return fault.New("server-url is not set").Hintf("set it to the address of your GitHub, such as https://github.com")
	case strings.Count(string(s.ServerURL), "/") > 2, s.ServerURL == "https://api.github.com":
		return fault.New("server-url is a page or an API, not the server").Hintf("give the server's address alone, such as https://github.com")
	case len(s.Repositories) == 0:
		return fault.New("repositories lists none").Hintf("list each as OWNER/NAME")
	case unlisted >= 0:
		return fault.New("review-pushes has %s, which is not in repositories", s.ReviewPushes[unlisted]).Hintf("add it there, or remove it")
	case len(s.Allow.Authors)+len(s.Allow.Askers) == 0:
		return fault.New("allow lists nobody, so nothing would be reviewed").Hintf("add user ids to authors; `gh api users/LOGIN --jq .id` prints one")
	case len(s.Budget.Limits().Windows) == 0:
		return fault.New("budget has no window").Hintf("set five-hours, day or week to a number of tokens")
	case s.ReviewTimeout > s.Lease:
		return fault.New("review-timeout (%s) is above lease (%s), so two workers could have one pull request", s.ReviewTimeout, s.Lease).
			Hintf("raise lease, or lower review-timeout")
	case unit > s.Lease:
		return fault.New("the review's timeout (%s) is above lease (%s)", unit, s.Lease).Hintf("raise lease, or lower timeout")
	case min(s.PollInterval, s.ReviewTimeout, s.Budget.BreakerPause) < Span(10*time.Millisecond):
		return fault.New("poll-interval, review-timeout or breaker-pause is under 10ms").Hintf("raise it, or leave it out for the default")
	case s.full.AutoMerge && !s.gates():
		return fault.New("auto-merge needs a gate, or a push after an acceptance could merge unreviewed").
			Hintf("add status to publish, and list every repository in review-pushes")
	case s.Budget.LeastInterval > Span(governor.Week):
		return fault.New("least-interval is %s, and the budget looks back a week", s.Budget.LeastInterval).Hintf("use 7d at most")
	case s.Workers > maxWorkers:
		return fault.New("workers is %d", s.Workers).Hintf("use %d at most", maxWorkers)
	}
	return nil
}

// Threads reports whether findings get review threads.
func (s *Settings) Threads() bool {
	publishing, _ := s.full.Publishing() // the inputs are checked
	return publishing.Review
}

// Advisory reports whether reviews only advise.
func (s *Settings) Advisory() bool { return s.full.Advisory }

// gates reports whether every push to every repository gets a status.
func (s *Settings) gates() bool {
	publishing, _ := s.full.Publishing() // the inputs are checked
	return publishing.Status && !slices.ContainsFunc(s.Repositories, func(r Repository) bool { return !slices.Contains(s.ReviewPushes, r) })
}

func (s *Settings) resolvePaths(file string) {
	home := s.env("HOME")
	if s.StateDir == "" { // each instance has a file, and so a state, of its own name
		instance := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		s.StateDir = Path(filepath.Join(cmp.Or(s.env("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "reviewd", instance))
	}
	resolve := func(path string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			return filepath.Join(home, rest)
		}
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(filepath.Dir(file), path)
	}
	s.StateDir = Path(resolve(string(s.StateDir)))
	for _, secret := range s.secrets(&config.Inputs{}) {
		*secret.file = Path(resolve(string(*secret.file)))
	}
	for _, in := range []*config.Inputs{&s.full, &s.economy} {
		if in.CodexHome = resolve(in.CodexHome); strings.Contains(in.EnginePath, "/") {
			in.EnginePath = resolve(in.EnginePath)
		}
	}
}

// Caution says what is allowed, but will hardly work as its writer expects; or is "".
func (s *Settings) Caution() string {
	limits := s.Budget.Limits()
	smallest := slices.MinFunc(limits.Windows, func(a, b governor.Window) int { return cmp.Compare(a.Tokens, b.Tokens) })
	run := limits.Ceiling(s.full.MaxTokens)
	if run*int64(s.Workers) < smallest.Tokens {
		return ""
	}
	return fmt.Sprintf("a run reserves up to %s of the %s window's %s tokens, so runs will wait for each other, and a crash can use the window up; lower max-tokens",
		humanize.Comma(run), smallest.Name, humanize.Comma(smallest.Tokens))
}

// Serves reports whether a repository is among those listed.
func (s *Settings) Serves(name string) bool { return slices.Contains(s.Repositories, Repository(name)) }

// WorkDir takes the files of the runs under way.
func (s *Settings) WorkDir() string { return filepath.Join(string(s.StateDir), "work") }
