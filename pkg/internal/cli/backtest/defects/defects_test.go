package defects

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/org/review/pkg/internal/base/fault"
)

const plain = "pull request,path,lines\n12,src/café.go,10-14\n12,b.go,\n15,,\n"

func TestEveryWayToSaveASheetMeansTheSame(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))
	want := Known{12: {Defects: []Defect{{"src/café.go", 10, 14}, {Path: "b.go"}}}, 15: {}}
	for name, sheet := range map[string]string{
		"plain":        plain,
		"Windows":      "\ufeffsep=;\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n", "/", `\`).Replace(plain),
		"Windows-1252": strings.ReplaceAll(plain, "é", "\xe9"),
		"Unicode text": wide,
		"a title":      "Our defects, 2025\n,,\n" + plain + ",,\n\n",
		"pasted":       "```csv\n" + plain + "```\n",
		"cell formats": "pr,path,lines\n1.20E+01,src/café.go,１０－１４\n１２,b.go,\n1.5E+01,,\n",
		"two joined":   "pr,path,lines\n12,src/café.go,10-14\npr,path,lines\n12,b.go\n15\n",
		"own columns":  "Why,File,PR #,Line(s)\n\"Slow,\nand wrong\",./src/café.go, #12 ,L10–L14\n,/b.go,PR 12\n,,15.0,\n",
		"two columns":  "pr,path,start_line,end_line\n12,src/café.go,10.0,14\n12,b.go,,\n15,,,\n",
		"kept as text": "pr,path,lines\n12,src/café.go,\"=\"\"10-14\"\"\"\n'12,b.go,\n15,,\n",
		"addresses":    "pr,path,lines\nhttps://example.com/Org/App/pull/12,src/café.go,10 to 14\norg/app#12,b.go,\n15,,\nother/app#3,c.go,1\n",
		"repositories": "repo,pr,path,lines\norg/app,12,src/café.go,10:14\n,12,b.go,\norg/app,15,,\nother/app,3,c.go,1\n",
	} {
		got, err := parse([]byte(sheet), "org/app")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestWhatIsUnclearIsRefusedWithItsLine(t *testing.T) {
	const header = "pr,path,lines,commit\n"
	for sheet, want := range map[string]string{
		"":                             "no row names the columns",
		"12,a.go,1\n":                  "no row names the columns",
		"PK\x03\x04":                   "a workbook",
		"pr,path,where\n":              "no column is named lines",
		"pr,path,lines,file\n":         "columns 2 and 4 mean the same",
		header:                         "no row is about a pull request of org/app",
		header + "1,a,14-Oct":          `line 2: the lines "14-Oct" are not`,
		header + "1,a,\"1,234\"":       `the lines "1,234" are not`,
		header + "1,a,1.000":           `the lines "1.000" are not`,
		header + "1.23E+04,a,1":        `"1.23E+04" is not a pull request`,
		header + "1,a,14-10":           "end before they start",
		header + "1,a,0":               "do not count from 1",
		header + "1,a,1\n,b,2":         "line 3: the pull request is missing",
		header + "1,,2":                "no path",
		header + "Total,,2":            `"Total" is not a pull request`,
		header + "1,a,1,,2":            "line 2 has more cells",
		header + "1,\"a,1\n2,b,2\n":    "line 2 has a cell of several lines",
		header + "1,a,1,1.23457e+39\n": "is not a commit",
		header + "1,a,1," + strings.Repeat("a", 40) + "\n1,a,2," + strings.Repeat("b", 40): "line 3: #1 has another commit",
	} {
		if _, err := parse([]byte(sheet), "org/app"); err == nil || !strings.Contains(err.Error(), want) || fault.From(err).Hint == "" {
			t.Errorf("%q: want %q with a hint, got %v", sheet, want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(plain))
	f.Add([]byte("x\npr;file;line;end line\n\"#1\";a\\b;L2;3\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		known, _ := parse(data, "org/app")
		for number, labels := range known {
			for _, d := range labels.Defects {
				if number < 1 || d.Path == "" || d.First < 0 || d.Last < d.First {
					t.Errorf("#%d has %+v", number, d)
				}
			}
		}
	})
}
