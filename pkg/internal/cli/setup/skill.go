package setup

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
)

const (
	skillFile  = "skills/codex-review/SKILL.md"
	stampStart = "\n<!-- `review skill install` updates this file until it is edited: "
)

// agentDirs has where each agent looks, in a repository and in a home alike.
var agentDirs = map[string]string{"codex": ".agents", "claude": ".claude"}

// InstallSkill writes the skill for an agent, "codex" or "claude", into a checkout.
func InstallSkill(repo *git.Repo, agent string) (File, error) {
	root, err := openCheckout(repo)
	if err != nil {
		return File{}, err
	}
	defer root.Close()
	return installSkill(root, path.Join(agentDirs[agent], skillFile))
}

// InstallUserSkill writes the skill for all of a user's repositories. Links in a
// home are the user's own, and are followed.
func InstallUserSkill(agent string, getenv func(string) string) (File, error) {
	if getenv("HOME") == "" {
		return File{}, fault.Usagef("HOME is not set").Hintf("set it, or leave out --global")
	}
	base := filepath.Join(getenv("HOME"), agentDirs[agent])
	if agent == "claude" {
		base = cmp.Or(getenv("CLAUDE_CONFIG_DIR"), base)
	}
	dir, name := filepath.Split(filepath.Join(base, skillFile))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return File{}, fault.New("cannot install the skill: %w", err).Hintf("make that a writable directory")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return File{}, err
	}
	defer root.Close()
	file, err := installSkill(root, name)
	return File{dir + name, file.State}, err
}

func installSkill(root *os.Root, name string) (File, error) {
	body, err := templateFiles.ReadFile("templates/SKILL.md")
	if err != nil {
		return File{}, err
	}
	d := draft{path: name, content: stamp(string(body))}
	file, err := d.create(root)
	if file.State != Kept {
		return file, err
	}
	if old, err := root.ReadFile(name); err != nil || !unedited(text.Decode(old)) {
		return file, nil
	}
	return File{name, Updated}, root.WriteFile(name, []byte(d.content), 0o644)
}

// stamp ends a skill with its own digest, which tells an older release's file from an edited one.
func stamp(body string) string {
	return fmt.Sprintf("%s%s%.8x -->\n", body, stampStart, sha256.Sum256([]byte(body)))
}

func unedited(skill string) bool {
	body, _, _ := strings.Cut(skill, stampStart)
	return stamp(body) == skill
}
