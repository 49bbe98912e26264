// Package version says which release a binary is.
package version

import "runtime/debug"

// stamp is set by the linker in a release build.
var stamp string

// String returns the release's tag, else the version that `go install` recorded, else "dev".
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
