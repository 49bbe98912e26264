package setup

import (
	"cmp"
	"regexp"

	"golang.org/x/mod/semver"

	"github.com/org/review/pkg/internal/base/fault"
)

// ownRepository has this project's action.
const ownRepository = "org/review"

var actionName = regexp.MustCompile(`^\w[\w.-]*/[\w.-]+@[\w./+-]*\w$`)

func checkAction(action string) error {
	if !actionName.MatchString(action) {
		return fault.Usagef("--action is %q", action).Hintf("write it as OWNER/NAME@REF, where REF is a tag, a branch or a whole commit id")
	}
	return nil
}

// ownAction names the action that matches a build of this program. Only a release has
// moved a tag such as v1, so any other build names its commit, or failing that the branch.
func ownAction(version, commit string) (action string, fromSource bool) {
	if semver.IsValid(version) && semver.Prerelease(version)+semver.Build(version) == "" {
		return ownRepository + "@" + semver.Major(version), false
	}
	return ownRepository + "@" + cmp.Or(commit, "main"), true
}
