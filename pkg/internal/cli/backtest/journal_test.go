package backtest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

func fixture(t *testing.T) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", "journal-v1.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func holding(t *testing.T, data []byte) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, journalName), data, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func opened(t *testing.T, dir string) *Journal {
	j, err := OpenJournal(dir)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func TestJournalReadsVersion1(t *testing.T) {
	j := opened(t, holding(t, fixture(t)))
	defer j.Close()
	if kept := j.verdicts("a"); len(kept) != 1 || kept[0].Decision != verdict.Reject || kept[0].Blockers[0].Line != 14 {
		t.Errorf("want the rejection alone, got %+v", kept)
	}
	if usage, seconds := j.spent("a"); usage.Tokens() != 3150 || seconds != 3.5 {
		t.Errorf("want the failed unit counted too, got %+v in %v s", usage, seconds)
	}
}

func TestJournalSurvivesAKillInsideAWrite(t *testing.T) {
	whole := fixture(t)
	for size := len(whole); size >= 0; size -= 41 {
		dir := holding(t, whole[:size])
		j := opened(t, dir)
		if err := j.add("", "c", review.Result{Decision: verdict.Approve}); err != nil {
			t.Fatal(err)
		}
		j.Close()
		j = opened(t, dir)
		if got, want := len(j.entries["a"])+len(j.entries["b"]), bytes.Count(whole[:size], []byte("\n")); got != want || len(j.verdicts("c")) != 1 {
			t.Errorf("cut at %d: want %d old units and the new one, got %v", size, want, j.entries)
		}
		j.Close()
	}
}

func TestJournalRefusesWhatItCannotReadAndLeavesItAlone(t *testing.T) {
	for line, want := range map[string]string{`{"version":2,"key":7}`: "has format 2", "{}": "line 4, is damaged", "words": "line 4, is damaged"} {
		data := append(fixture(t), line+"\ntorn"...)
		dir := holding(t, data)
		_, err := OpenJournal(dir)
		if after, _ := os.ReadFile(filepath.Join(dir, journalName)); err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(after, data) {
			t.Errorf("%s: want %q and the file as it was, got %v", line, want, err)
		}
	}
}

func TestJournalKeepsOnlyTheCostOfAFailure(t *testing.T) {
	dir := t.TempDir()
	j := opened(t, dir)
	defer j.Close()
	if err := j.add("", "a", review.Result{Failure: fault.New("bad key sk-secret"), Decision: verdict.Approve, Usage: review.Usage{Requests: 1, Input: 7}}); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(filepath.Join(dir, journalName))
	if usage, _ := j.spent("a"); usage.Input != 7 || len(j.verdicts("a")) > 0 || bytes.Contains(data, []byte("sk-secret")) {
		t.Errorf("got %s", data)
	}
}
