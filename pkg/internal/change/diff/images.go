package diff

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/jpeg" // for image.Decode
	_ "image/png"
	"regexp"
	"slices"
	"strings"
)

const (
	// imageMark opens the name of an image.
	imageMark = "<embedded image "
	imageNote = "Each " + imageMark + "…> stands for base64 that decodes to an image and to nothing more."

	// A smaller image is hardly longer than its name.
	minImageBytes = 100
	// A small file can unpack to a huge picture. These bound the time and the memory.
	maxPixels        = 16 << 20
	maxPixelsPerByte = 400
)

var (
	// imageLabel comes before the base64 in a data address, and in a notebook.
	imageLabel = regexp.MustCompile(`image/[\w.+-]+(?:;base64,|":\s*(\[\s*)?")`)
	// wrapping is what tools put between lines of base64: in a string, and in a list of them.
	wrapping     = regexp.MustCompile(`^(?:\s|\\[nr]|&#1[03];|&#x[aAdD];)+`)
	listWrapping = regexp.MustCompile(`^(?:\\n)?",\s*"`)
)

// nameImages replaces each image in the changed lines by its name. It returns how many
// there are in the version that has more.
func (c comparison) nameImages() int {
	has := func(s string) bool {
		holds := func(line string) bool { return strings.Contains(line, s) }
		return slices.ContainsFunc(c.before, holds) || slices.ContainsFunc(c.after, holds)
	}
	// A name that the author typed would pass for one of ours.
	if !has("image/") || has(imageMark) {
		return 0
	}
	oldChanged, newChanged := make([]bool, len(c.before)), make([]bool, len(c.after))
	for _, e := range c.edits {
		for i := e.OldStart; i < e.OldEnd; i++ {
			oldChanged[i] = true
		}
		for i := e.NewStart; i < e.NewEnd; i++ {
			newChanged[i] = true
		}
	}
	return max(nameImagesIn(c.before, oldChanged), nameImagesIn(c.after, newChanged))
}

// nameImagesIn rewrites lines in place. An image of several lines leaves a mark on each.
func nameImagesIn(lines []string, changed []bool) (named int) {
	content := strings.Join(lines, "")
	var out strings.Builder
	copied, line := 0, 0
	for at := 0; ; {
		label := imageLabel.FindStringSubmatchIndex(content[at:])
		if label == nil {
			break
		}
		between := wrapping
		if label[2] >= 0 {
			between = listWrapping
		}
		start, end, encoded := scanBase64(content, at+label[1], between)
		line += strings.Count(content[at:start], "\n")
		breaks := strings.Count(content[start:end], "\n")
		if len(encoded) > 0 && slices.Contains(changed[line:line+breaks+1], true) {
			if name, id := nameImage(encoded); name != "" {
				out.WriteString(content[copied:start] + name + strings.Repeat("\n"+id, breaks))
				copied, named = end, named+1
			}
		}
		at, line = end, line+breaks
	}
	if named > 0 {
		copy(lines, slices.Collect(strings.Lines(out.String()+content[copied:])))
	}
	return named
}

// scanBase64 finds the base64 that begins at an offset, and returns it unwrapped.
func scanBase64(content string, at int, between *regexp.Regexp) (start, end int, encoded []byte) {
	start = at + len(between.FindString(content[at:]))
	for at, end = start, start; !bytes.HasSuffix(encoded, []byte("=")); {
		n := strings.IndexFunc(content[at:], func(r rune) bool {
			return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '+' && r != '/' && r != '='
		})
		if n < 0 {
			n = len(content) - at
		}
		if n == 0 {
			break
		}
		encoded, end = append(encoded, content[at:at+n]...), at+n
		at = end + len(between.FindString(content[end:]))
	}
	return start, end, encoded
}

// nameImage returns a full name and a short one, or none if the data is not just an image.
func nameImage(encoded []byte) (name, id string) {
	data, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(encoded, "="))
	if err != nil || len(data) < minImageBytes {
		return "", ""
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || int64(size.Width)*int64(size.Height) > min(maxPixels, maxPixelsPerByte*int64(len(data))) {
		return "", ""
	}
	// A decoder stops at the image's end. If it can do without the last byte, something follows.
	if !decodes(data) || decodes(data[:len(data)-1]) {
		return "", ""
	}
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%s%s, %d×%d, %d bytes, sha256 %x>", imageMark, strings.ToUpper(format), size.Width, size.Height, len(data), sum[:8]),
		fmt.Sprintf("<%x>", sum[:8])
}

func decodes(data []byte) bool {
	_, _, err := image.Decode(bytes.NewReader(data))
	return err == nil
}
