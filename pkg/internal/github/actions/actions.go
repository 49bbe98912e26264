// Package actions speaks the GitHub Actions runner's protocol: log commands,
// outputs, the step summary and the event. Nothing else in the project does.
package actions

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/org/review/pkg/internal/base/text"
)

// MaxSummary is the most that a step summary holds, in bytes.
const MaxSummary = 1 << 20

// A Runner is the job that we run in. It is safe for concurrent use.
type Runner struct {
	Env func(string) string
	Out io.Writer

	mu sync.Mutex
}

// Level is an annotation's gravity.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Notice  Level = "notice"
)

// An Annotation is a message on the run's page and, with a Path, in the diff.
type Annotation struct {
	Level         Level
	Title         string
	Message       string
	Path          string
	Line, EndLine int
}

var (
	// The runner takes "##[" anywhere in a line for the start of a command.
	inert      = strings.NewReplacer("##[", "## [")
	asData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	asProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Log prints a message as one line that cannot be a command.
func (r *Runner) Log(message string) { r.print("review: " + text.Line(message)) }

// Annotate adds an annotation.
func (r *Runner) Annotate(a Annotation) {
	var properties []string
	set := func(name, value string) {
		if value != "" && value != "0" {
			properties = append(properties, name+"="+asProperty.Replace(text.Line(value)))
		}
	}
	set("file", a.Path)
	set("line", strconv.Itoa(a.Line))
	set("endLine", strconv.Itoa(a.EndLine))
	set("title", a.Title)
	command := strings.TrimSpace(string(a.Level) + " " + strings.Join(properties, ","))
	r.print("::" + command + "::" + asData.Replace(text.Visible(a.Message)))
}

func (r *Runner) print(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintln(r.Out, inert.Replace(line))
}

// SetOutput sets one of the step's outputs.
func (r *Runner) SetOutput(name, value string) error {
	if !strings.ContainsAny(value, "\r\n") {
		return r.appendTo("GITHUB_OUTPUT", name+"="+value+"\n")
	}
	delimiter := rand.Text()
	return r.appendTo("GITHUB_OUTPUT", name+"<<"+delimiter+"\n"+value+"\n"+delimiter+"\n")
}

// AddSummary adds Markdown to the step summary.
func (r *Runner) AddSummary(markdown string) error {
	return r.appendTo("GITHUB_STEP_SUMMARY", markdown+"\n")
}

// appendTo does nothing where the variable is not set, as outside a runner.
func (r *Runner) appendTo(variable, content string) error {
	path := r.Env(variable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = file.WriteString(content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", variable, err)
	}
	return nil
}
