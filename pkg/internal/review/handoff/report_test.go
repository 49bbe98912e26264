package handoff

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// The fixtures are what a release stored. They are never written again.
const fixtures = "../../../../testdata/formats/"

func stored(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFormat1OpensWhole(t *testing.T) {
	r, err := Read(fixtures + "report-1.json")
	if diff := cmp.Diff(string(stored(t, fixtures+"report-1.json")), string(r.JSON())); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestAdmissionsOpenWhole(t *testing.T) {
	for _, name := range []string{"admission-1.json", "admission-2.json", "admission-3.json"} {
		dir := t.TempDir()
		if err := write(filepath.Join(dir, AdmissionName), stored(t, fixtures+name)); err != nil {
			t.Fatal(err)
		}
		a, _, err := ReadAdmission(dir)
		if err != nil {
			t.Fatal(err)
		}
		w := a.Work
		got := fmt.Sprintln(a.PullRequest.Title, a.Vouched, a.Config.Exclude, len(a.Passes), len(a.Change.Files), a.Change.Owned, a.Anchors["calc.go"],
			w.Round.Number, len(w.Round.Follows), w.Round.Previous.Head != "", len(w.Tasks), w.Tasks[0].Open[0].Title, w.Rebuttals[0].Text, len(gate.Heard(w.Round, a.Rebuttals)), a.Change.Commits.Policy == a.Change.Commits.Base)
		want := "Add Mean true [vendor/**] 2 3 [{@org/go [calc.go]}] [{8 15}] 2 1 true 2 Mean panics on an empty slice No caller passes an empty slice. 1 true\n"
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(name, diff)
		}
	}
}

func TestReportFollowsThePublishedSchema(t *testing.T) {
	schema := jsonschema.NewCompiler().MustCompile("../../../../schema/report.schema.json")
	for data, valid := range map[string]bool{
		string(stored(t, fixtures+"report-1.json")):                                             true,
		string(New(review.PullRequest{}, review.Change{}, 0, review.Fail(os.ErrClosed)).JSON()): true,
		`{"version": 1}`: false,
	} {
		doc, _ := jsonschema.UnmarshalJSON(strings.NewReader(data))
		if err := schema.Validate(doc); (err == nil) != valid {
			t.Errorf("%v for\n%s", err, data)
		}
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	if err := write(path, bytes.Replace(stored(t, fixtures+"report-1.json"), []byte(`"version": 1`), []byte(`"version": 2`), 1)); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "its format is 2") {
		t.Error(err)
	}
}
