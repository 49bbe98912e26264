package diff

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/org/review/pkg/internal/change/git"
)

type encoding int

const (
	plain  encoding = iota // UTF-8
	legacy                 // some other encoding that extends ASCII
	utf16LE
	utf16BE
	binary
)

var (
	// sourceNames are the extensions, and names, that a tool runs, builds or obeys.
	sourceNames = strings.Fields(`.asm .asp .aspx .astro .awk .bash .bashrc .bat .bazel .bzl .c .cc .cfg .cgi .cjs .clj .cmake
		.cmd .coffee .conf .cpp .cs .csh .csproj .css .cts .cu .cxx .dart .el .env .envrc .erb .erl .ex .exs .fish .fs .gemspec
		.gitattributes .gitignore .gitmodules .go .gradle .groovy .gyp .h .hcl .hh .hpp .hs .htaccess .htm .html .inc .ini .java
		.jl .js .json .jsp .jsx .ksh .kt .kts .less .lisp .lua .m .m4 .md .mjs .mk .ml .mm .mts .nim .nix .npmrc .php .phtml .pl
		.pm .profile .properties .proto .ps1 .psm1 .py .pyw .r .rake .rb .rs .s .scala .scss .sh .sol .sql .svelte .svg .swift
		.tcl .tf .toml .ts .tsx .txt .vb .vbs .vim .vue .xml .yaml .yml .zig .zsh
		build codeowners containerfile dockerfile gemfile gnumakefile jenkinsfile justfile makefile podfile rakefile vagrantfile`)
	// binaryNames are the extensions of formats that often hold long strings.
	binaryNames = strings.Fields(`.7z .a .ai .apk .avi .avif .bin .bmp .br .bz2 .class .db .deb .der .dll .doc .docx .ds_store
		.dylib .eot .exe .flac .gif .gpg .gz .heic .icns .ico .jar .jks .jpeg .jpg .lib .mo .mov .mp3 .mp4 .node .npy .o .obj .ogg
		.onnx .otf .p12 .parquet .pb .pdb .pdf .png .ppt .pptx .psd .pyc .rpm .so .sqlite .tar .tgz .tif .tiff .ttc .ttf .wasm
		.wav .webm .webp .whl .woff .woff2 .xls .xlsx .xz .zip .zst`)
	// signatures start binary formats. Each has a byte that no
	// language's source can start with, unlike "GIF89a" or "MZ".
	signatures = []string{
		"\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm", "MZ\x90\x00", "\x1f\x8b\x08",
		"PK\x03\x04", "\xfd7zXZ\x00", "\x28\xb5\x2f\xfd", "\x89PNG\r\n", "\xff\xd8\xff", "SQLite format 3\x00",
		"\xde\x12\x04\x95", "TZif2\x00", "TZif3\x00", "\x30\x82", // message catalogues, time zones, DER certificates
	}
)

// classify decides how content is shown. Git calls anything with a NUL binary,
// which lets an author hide a script; here doubt means text, as that only
// costs tokens.
func classify(e git.Entry, data []byte) encoding {
	if bytes.IndexByte(data, 0) >= 0 {
		if order, ok := utf16Order(data); ok {
			return order
		}
		if isBinary(e, data) {
			return binary
		}
	}
	if utf8.Valid(data) {
		return plain
	}
	return legacy
}

// isBinary judges content that has a NUL. Padding cannot take away a name, a
// first line or a phrase, so those count before any proportion does.
func isBinary(e git.Entry, data []byte) bool {
	const phrase = 24 // random bytes are printable this long once in ten gigabytes
	name := strings.ToLower(path.Base(e.Path))
	stem, _, _ := strings.Cut(name, ".")
	extension := path.Ext(name)
	namedBinary := slices.Contains(binaryNames, extension)
	namedSource := slices.Contains(sourceNames, extension) || !namedBinary && slices.Contains(sourceNames, stem)
	signed := slices.ContainsFunc(signatures, func(s string) bool { return bytes.HasPrefix(data, []byte(s)) })

	// A shell runs a file without "#!" if there is no NUL in its first line.
	firstLine, _, _ := bytes.Cut(data, []byte("\n"))
	shellWouldRun := bytes.IndexByte(firstLine, 0) < 0
	opensAsText := shellWouldRun && utf8.Valid(firstLine)
	switch {
	case namedSource, bytes.HasPrefix(data, []byte("#!")):
		return false
	case e.Mode == git.ModeExecutable && (opensAsText || shellWouldRun && !namedBinary):
		return false
	case signed && namedBinary, extension == ".tar":
		return true
	}
	texty, other, longest := census(data)
	if texty > 0 && other <= texty/20 {
		return false // text, but for its NULs
	}
	return signed || namedBinary || !opensAsText && longest < phrase
}

// census counts the bytes that text is made of, the others except NULs, and
// the longest run of printable ASCII.
func census(data []byte) (texty, other, longest int) {
	for i, run := 0, 0; i < len(data); {
		c, width := data[i], 1
		switch run++; {
		case printable(c):
			texty, longest = texty+1, max(longest, run)
		case c == 0:
			run = 0
		default:
			if _, width = utf8.DecodeRune(data[i:]); width > 1 {
				texty += width
			} else {
				other++
			}
			run = 0
		}
		i += width
	}
	return texty, other, longest
}

func printable(c byte) bool { return ' ' <= c && c <= '~' || c == '\n' || c == '\t' || c == '\r' }

// utf16Order recognises UTF-16 by its ASCII characters: a fiftieth of the text
// with a byte-order mark, or else most of it, and next to no control codes.
func utf16Order(data []byte) (encoding, bool) {
	if len(data)%2 != 0 || bytes.IndexByte(data, 0) < 0 {
		return plain, false
	}
	for low, order := range []encoding{utf16LE, utf16BE} {
		ascii, control, units := 0, 0, len(data)/2
		for i := 0; i < len(data) && control <= units/100; i += 2 {
			if data[i+1-low] == 0 && printable(data[i+low]) {
				ascii++
			} else if data[i+1-low] == 0 && data[i+low] < ' ' {
				control++
			}
		}
		marked := data[low] == 0xff && data[1-low] == 0xfe
		if control <= units/100 && (2*ascii > units || marked && 50*ascii > units) {
			return order, true
		}
	}
	return plain, false
}

// decodeUTF16 also repeats, after its line, any stretch that is ASCII when
// read byte by byte. Decoded, a command planted there would look like Chinese.
func decodeUTF16(raw string, order encoding) string {
	const suspectUnits, kanaBlock = 4, 0x30
	var out strings.Builder
	var line []uint16
	var planted []string
	stretch := 0
	endStretch := func(at int) {
		if stretch >= suspectUnits {
			planted = append(planted, strings.ReplaceAll(raw[at-2*stretch:at], "\n", `\n`))
		}
		stretch = 0
	}
	endLine := func(end string) {
		decoded, cr := strings.CutSuffix(string(utf16.Decode(line)), "\r")
		if out.WriteString(decoded); len(planted) > 0 {
			out.WriteString(" <read as bytes: " + strings.Join(planted, " … ") + ">")
		}
		if cr {
			out.WriteByte('\r')
		}
		out.WriteString(end)
		line, planted = line[:0], nil
	}
	for i := 0; i+1 < len(raw); i += 2 {
		low, high := raw[i], raw[i+1]
		if order == utf16BE {
			low, high = high, low
		}
		if printable(low) && printable(high) && high != kanaBlock {
			stretch++
		} else {
			endStretch(i)
		}
		if unit := uint16(high)<<8 | uint16(low); unit == '\n' {
			endLine("\n")
		} else if i > 0 || unit != 0xfeff {
			line = append(line, unit)
		}
	}
	endStretch(len(raw))
	endLine("")
	return out.String()
}
