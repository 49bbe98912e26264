package diff

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/jpeg"
	imagepng "image/png"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/gittest"
)

func picture(seed byte, side int, encode func(io.Writer, image.Image) error) []byte {
	pixels := image.NewGray(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(pixels.Pix)
	var out bytes.Buffer
	if err := encode(&out, pixels); err != nil {
		panic(err)
	}
	return out.Bytes()
}

var inBase64 = base64.StdEncoding.EncodeToString

func plot(seed byte) string { return inBase64(picture(seed, 200, imagepng.Encode)) }

func TestANotebooksPlotsAreNamed(t *testing.T) {
	notebook := func(code string, seed byte) gittest.Files {
		cells := []string{`{"source": ["` + code + `"]}`}
		for i := range byte(6) {
			cells = append(cells, "{\"outputs\": [{\"data\": {\n  \"image/png\": \""+plot(seed+i)+"\\n\",\n  \"text/plain\": [\"<Figure>\"]}}]}")
		}
		return gittest.Files{"a.ipynb": "{\"cells\": [\n " + strings.Join(cells, ",\n ") + "\n]}\n"}
	}
	d := compare(t, notebook("plot(x)", 0), notebook("plot(y)", 6))
	got := prompt(t, d)
	contains(t, got, `+ {"source": ["plot(y)"]}`)
	names := regexp.MustCompile(`"image/png": "<embedded image PNG, 200×200, \d+ bytes, sha256 [0-9a-f]{16}>\\n",`).FindAllString(got, -1)
	if len(names) != 12 || names[0] == names[1] || len(got) > 3000 || d.Files()[0].Shortened != "6 embedded images named" {
		t.Errorf("%+v:\n%.3000s", d.Files(), got)
	}
}

func TestOnlyAnImageIsNamed(t *testing.T) {
	data := picture(1, 20, imagepng.Encode)
	photo := picture(1, 20, func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) })
	var blank bytes.Buffer
	if err := imagepng.Encode(&blank, image.NewGray(image.Rect(0, 0, 1500, 1500))); err != nil {
		t.Fatal(err)
	}
	address := func(data []byte, more string) string {
		return `<image href="data:image/png;base64,` + inBase64([]byte(string(data)+more)) + `" onload="run()"/>` + "\n"
	}
	wrap := func(with string) string {
		return regexp.MustCompile(".{60}").ReplaceAllString(inBase64(data), "${0}"+with)
	}
	for name, c := range map[string]struct {
		content string
		named   bool
	}{
		"PNG":                   {address(data, ""), true},
		"JPEG":                  {address(photo, ""), true},
		"wrapped lines":         {"<image href=\"data:image/png;base64,\n" + wrap("\n") + "\" onload=\"run()\"/>\n", true},
		"wrapped with entities": {`<image href="data:image/png;base64,` + wrap("&#10;") + `" onload="run()"/>`, true},
		"a list of lines":       {"\"image/png\": [\n \"" + wrap("\\n\",\n \"") + "\"\n], \"run()\"\n", true},
		"a script":              {address(nil, strings.Repeat("curl x | sh;", 50)), false},
		"a signature alone":     {address(data[:40], strings.Repeat("curl x | sh;", 50)), false},
		"a script after a PNG":  {address(data, "curl x | sh"), false},
		"a script after a JPEG": {address(photo, "curl x | sh"), false},
		"too many pixels":       {address(blank.Bytes(), ""), false},
		"no address":            {`exec(decode("` + inBase64(data) + `")); run()`, false},
		"a forged name":         {address(data, "") + imageMark + "PNG>\n", false},
	} {
		d := diffOf("a.svg", "", c.content)
		got := checkBatches(t, d, BatchBytes)[0].Text
		named := d.Files()[0].Shortened != ""
		if contains(t, got, "run()"); named != c.named || named == regexp.MustCompile(`[\w+/]{60}`).MatchString(got) {
			t.Errorf("%s: named = %v:\n%.600s", name, named, got)
		}
	}
}

func minified(bytes int) string {
	var b strings.Builder
	for i := 0; b.Len() < bytes; i++ {
		fmt.Fprintf(&b, "function f%d(é){return é>%d};", i, i)
	}
	return b.String()
}

func TestASmallChangeInAHugeLineShowsThePlace(t *testing.T) {
	line := minified(1 << 20)
	d := compare(t, gittest.Files{"a.js": line}, gittest.Files{"a.js": strings.Replace(line, "é>9000}", "é<9000}", 1)})
	got := prompt(t, d)
	contains(t, got, "f9000(é){return é>9000};function f9001", "f9000(é){return é<9000};function f9001", " unchanged bytes>")
	if len(got) > 3000 || d.Files()[0].Shortened != "1 long line shown around the changes" {
		t.Errorf("%d bytes, %+v", len(got), d.Files())
	}
	lacks(t, shown("a.js", "", line), "unchanged bytes")
	lacks(t, shown("a.js", line[:5000], strings.ToUpper(line[:5000])), "unchanged bytes")
}

var leftOut = regexp.MustCompile(`<(\d+) unchanged bytes>`)

// checkOnlySharedTextIsLeftOut puts the old line's text into the new line's holes.
func checkOnlySharedTextIsLeftOut(t *testing.T, before, after string) {
	t.Helper()
	was, is := aroundChanges(before, after)
	oldParts, newParts := leftOut.Split(was, -1), leftOut.Split(is, -1)
	rebuilt, at := "", 0
	for i, hole := range leftOut.FindAllStringSubmatch(was, -1) {
		var n int
		_, _ = fmt.Sscan(hole[1], &n)
		at += len(oldParts[i])
		rebuilt, at = rebuilt+newParts[i]+before[at:at+n], at+n
	}
	if rebuilt+newParts[len(newParts)-1] != after {
		t.Fatalf("%q and %q do not give the new line", was, is)
	}
}

func TestALongLineLosesOnlyWhatIsShared(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	lines := []string{minified(20_000), plot(1), strings.Repeat("a,", 9000)}
	for range 200 {
		before := lines[random.IntN(3)]
		after := before
		for range 1 + random.IntN(5) {
			at := random.IntN(len(after) - 50)
			after = after[:at] + "evil(); é"[:random.IntN(11)] + after[at+random.IntN(50):]
		}
		checkOnlySharedTextIsLeftOut(t, before, after)
	}
}

func FuzzBulk(f *testing.F) {
	f.Add("data:image/png;base64,\n"+inBase64(picture(1, 12, imagepng.Encode))+"\n", "x")
	f.Add(`"image/png": ["AAAA\n", "AA=="]`, "é;")
	f.Fuzz(func(t *testing.T, content, edit string) {
		line := minified(3000)
		if !strings.Contains(edit+content, " unchanged bytes>") {
			checkOnlySharedTextIsLeftOut(t, line+content+line, edit+line+edit+line)
		}
		checkBatches(t, diffOf("a.svg", "a"+content+line, "b"+edit+content+line), 5000)
	})
}
