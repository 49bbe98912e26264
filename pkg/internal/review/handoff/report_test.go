package handoff

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/org/review/pkg/internal/review"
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
	a, data, err := read[Admission](fixtures + "admission-1.json")
	if diff := cmp.Diff(string(data), string(encode(a))); err != nil || diff != "" {
		t.Error(err, diff)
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
