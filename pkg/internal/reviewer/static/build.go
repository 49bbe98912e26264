package static

import (
	"go/build/constraint"
	"maps"
	"slices"
	"strings"
)

// ports are the platforms that Go builds for.
var ports = strings.Fields(`
	linux/amd64 linux/386 linux/arm linux/arm64 linux/loong64 linux/mips linux/mips64 linux/mips64le linux/mipsle
	linux/ppc64 linux/ppc64le linux/riscv64 linux/s390x linux/sparc64 darwin/amd64 darwin/arm64
	windows/386 windows/amd64 windows/arm64 aix/ppc64 android/386 android/amd64 android/arm android/arm64
	dragonfly/amd64 freebsd/386 freebsd/amd64 freebsd/arm freebsd/arm64 freebsd/riscv64 hurd/386 illumos/amd64
	ios/amd64 ios/arm64 js/wasm netbsd/386 netbsd/amd64 netbsd/arm netbsd/arm64 openbsd/386 openbsd/amd64 openbsd/arm
	openbsd/arm64 openbsd/ppc64 openbsd/riscv64 plan9/386 plan9/amd64 plan9/arm solaris/amd64 wasip1/wasm zos/s390x`)

var systems, architectures = func() (systems, architectures map[string]bool) {
	systems, architectures = map[string]bool{}, map[string]bool{}
	for _, port := range ports {
		system, architecture, _ := strings.Cut(port, "/")
		systems[system], architectures[architecture] = true, true
	}
	return systems, architectures
}()

var (
	alsoCountsAs = map[string]string{"android": "linux", "ios": "darwin", "illumos": "solaris"}
	notUnix      = []string{"js", "plan9", "wasip1", "windows", "zos"}
)

func and(x, y constraint.Expr) constraint.Expr {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return &constraint.AndExpr{X: x, Y: y}
}

// nameConstraint is what a file name such as poll_linux_arm64.go implies.
func nameConstraint(name string) constraint.Expr {
	stem, _, _ := strings.Cut(name, ".")
	parts := strings.Split(strings.TrimSuffix(stem, "_test"), "_")[1:]
	var when constraint.Expr
	if n := len(parts); n > 0 && architectures[parts[n-1]] {
		when, parts = &constraint.TagExpr{Tag: parts[n-1]}, parts[:n-1]
	}
	if n := len(parts); n > 0 && systems[parts[n-1]] {
		when = and(when, &constraint.TagExpr{Tag: parts[n-1]})
	}
	return when
}

// A build is a platform and a set of tags, any of which may not be chosen yet.
type build struct {
	port string
	tags map[string]bool
}

// truth is a constraint's value in a build: settled, or open until a tag is chosen.
type truth struct {
	holds bool
	open  string
}

func (t truth) possible() bool { return t.holds || t.open != "" }

func (t truth) not() truth { return truth{holds: !t.possible(), open: t.open} }

func (t truth) or(u truth) truth {
	if u.holds || !t.possible() {
		return u
	}
	return t
}

func (t truth) and(u truth) truth { return t.not().or(u.not()).not() }

func (b build) eval(expr constraint.Expr) truth {
	switch expr := expr.(type) {
	case *constraint.NotExpr:
		return b.eval(expr.X).not()
	case *constraint.AndExpr:
		return b.eval(expr.X).and(b.eval(expr.Y))
	case *constraint.OrExpr:
		return b.eval(expr.X).or(b.eval(expr.Y))
	case *constraint.TagExpr:
		return b.tag(expr.Tag)
	}
	return truth{holds: true}
}

func platformTag(tag string) bool { return tag == "unix" || systems[tag] || architectures[tag] }

// tag assumes the newest release of the standard compiler.
func (b build) tag(tag string) truth {
	switch {
	case tag == "ignore" || tag == "gccgo":
		return truth{}
	case tag == "gc" || strings.HasPrefix(tag, "go1."):
		return truth{holds: true}
	case platformTag(tag) && b.port != "":
		system, architecture, _ := strings.Cut(b.port, "/")
		return truth{holds: tag == system || tag == architecture || tag == alsoCountsAs[system] ||
			tag == "unix" && !slices.Contains(notUnix, system)}
	}
	if set, chosen := b.tags[tag]; chosen {
		return truth{holds: set}
	}
	return truth{open: tag}
}

// choose returns the builds that settle an open tag, each in another way.
func (b build) choose(tag string) []build {
	var builds []build
	if platformTag(tag) {
		for _, port := range ports {
			builds = append(builds, build{port, b.tags})
		}
		return builds
	}
	for _, set := range []bool{false, true} {
		tags := map[string]bool{tag: set}
		maps.Copy(tags, b.tags)
		builds = append(builds, build{b.port, tags})
	}
	return builds
}

// String gives the choices made, such as "windows/amd64, cgo, !purego".
func (b build) String() string {
	var choices []string
	if b.port != "" {
		choices = append(choices, b.port)
	}
	for _, tag := range slices.Sorted(maps.Keys(b.tags)) {
		if !b.tags[tag] {
			tag = "!" + tag
		}
		choices = append(choices, tag)
	}
	return strings.Join(choices, ", ")
}
