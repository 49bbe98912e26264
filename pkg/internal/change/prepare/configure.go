package prepare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
)

// A Configuration is all that holds for a repository at one commit.
type Configuration struct {
	// File is its config.yml, merged with the shared ones.
	File config.File
	// Inputs are those that were given, with File's for the rest.
	Inputs config.Reviewing
	// Shared has the policy of the key `extends` and then that of the input, where there are such.
	Shared []extends.Policy

	given  config.Reviewing
	reader extends.Reader
	// layers are the files in File, the weakest first.
	layers []config.Layer
	own    config.Layer
	// lacksKey is set if all is known but the policy that the key names.
	lacksKey bool
}

// Configure reads config.yml at a commit, and the shared policies that it and the inputs name.
//
// If the repository's own settings are at fault, the error is a usage fault, and File has
// what is known without them. After any other error it is not known who may override.
func Configure(ctx context.Context, repo *git.Repo, in config.Reviewing, commit string, reader extends.Reader) (Configuration, error) {
	c, err := Merged(ctx, repo, in, commit, reader)
	if err != nil {
		return c, err
	}
	var warnings []string
	if c.Inputs, warnings, err = in.Adopt(c.File.Inputs); err != nil {
		return c, err
	}
	c.File.Warnings = slices.Concat(c.File.Warnings, warnings, c.Inputs.IdleFallback(), c.File.PassPaths.Unused(c.Inputs), c.misnamed(ctx, repo, commit))
	return c, nil
}

// Merged is Configure for a caller that knows of the inputs only policy-dir and extends.
// It leaves them as they are, since config.yml's cannot be checked against the rest.
func Merged(ctx context.Context, repo *git.Repo, in config.Reviewing, commit string, reader extends.Reader) (c Configuration, err error) {
	c = Configuration{File: config.DefaultFile(), Inputs: in, given: in, reader: reader}
	own, data, broken := ownConfig(ctx, repo, in, commit)
	if broken != nil && !fault.Is(broken, fault.Usage) {
		return c, broken
	}
	key, known := own.Extends, true
	if broken != nil {
		key, known = config.SalvageExtends(data)
	}
	c.own, c.layers = own, []config.Layer{own}
	if in.Extends != "" {
		enforced, err := reader.Read(ctx, in.Extends)
		if err != nil {
			return c, err
		}
		enforced.Config.Enforced = true
		c.Shared, c.layers = []extends.Policy{enforced}, append(c.layers, enforced.Config)
	}
	if !known {
		err = fault.From(broken).Of("")
	} else if key != "" && !key.Is(in.Extends) {
		var inherited extends.Policy
		if inherited, err = reader.Read(ctx, key); err == nil {
			c.Shared, c.layers = slices.Insert(c.Shared, 0, inherited), slices.Insert(c.layers, 0, inherited.Config)
		}
	}
	c.File, c.lacksKey = config.Merge(c.layers...), err != nil && !extends.Passing(err)
	return c, cmp.Or(err, broken)
}

// ownConfig reads the repository's config.yml. If that is at fault, the error is a usage fault.
func ownConfig(ctx context.Context, repo *git.Repo, in config.Reviewing, commit string) (own config.Layer, data []byte, err error) {
	if data, err = readPolicyFile(ctx, repo, in, commit, config.FileName, maxConfigBytes, "shorten it"); err != nil {
		return own, nil, err
	}
	if data == nil && in.LocalPolicy == nil {
		// Silently ignoring it would drop every rule in it.
		if _, err := repo.Lookup(ctx, commit, in.PolicyPath("config.yaml")); err == nil {
			return own, nil, fault.Usagef("%s is not read", in.PolicyPath("config.yaml")).Hintf("rename it to %s", config.FileName)
		}
	}
	if own, err = config.ParseLayer(in.PolicyPath(config.FileName), data); err != nil {
		return own, data, fault.From(err).Of(fault.Usage)
	}
	return own, data, nil
}

// resolved lists the commits that the shared policies were read at.
func (c Configuration) resolved() (list []review.SharedPolicy) {
	for _, shared := range c.Shared {
		list = append(list, shared.SharedPolicy)
	}
	return list
}

func (c Configuration) nearMisses(files []review.File) (warnings []string) {
	for _, layer := range c.layers {
		warnings = append(warnings, layer.NearMisses(files)...)
	}
	return warnings
}

// next reads the configuration that a change's merge would bring. The shared policies
// stay as they were read, but for one that lives on the branch that it is merged into.
func (c Configuration) next(ctx context.Context, repo *git.Repo, commits review.Commits) (Configuration, error) {
	c.reader.Have = slices.Clone(c.Shared)
	for i, shared := range c.Shared {
		var err error
		if shared.Commit != commits.Base {
			continue
		}
		if c.reader.Have[i], err = extends.At(ctx, repo, commits.Merge, config.Source(shared.Source)); err != nil {
			return c, fmt.Errorf("the shared policy %s could not be read: %w", shared.Source, err)
		}
	}
	return Configure(ctx, repo, c.given, commits.Merge, c.reader)
}

// Repairable reports whether Configure failed for the policy that config.yml's own
// `extends` names, so that an edit of that file could put it right. An outage is no such failure.
func (c Configuration) Repairable() bool { return c.lacksKey }

// Repair is the way out of an `extends` on the default branch that cannot be read. No
// change can be reviewed then, and no override passes, since the unread policy may forbid it.
//
// A change that edits only config.yml, and mends that, is the exception. For it, failure
// comes back as a usage fault, which an override passes. It takes an admin's, unless
// a file that is known, and that would win over the unread one, names the role.
func (c Configuration) Repair(ctx context.Context, repo *git.Repo, commits review.Commits, failure error) (config.File, error) {
	name, file, f := c.given.PolicyPath(config.FileName), c.File, fault.From(failure)
	changes, err := repo.Changes(ctx, commits.MergeBase, commits.Head)
	if err == nil && commits.Base == commits.Policy && len(changes) == 1 && changes[0].Path() == name {
		if _, err := c.next(ctx, repo, commits); err == nil {
			if !slices.ContainsFunc(c.layers, func(l config.Layer) bool { return l.Sets("override") }) {
				file.Override = "admin"
			}
			if file.Override == "off" {
				return file, f.Hintf("this change repairs that, but overrides are off; it takes someone who may bypass the required check")
			}
			return file, f.Of(fault.Usage).Hintf("this change repairs that, but cannot be reviewed before it is merged; someone with the %s role can comment `/override %s <reason>`", file.Override, commits.Head)
		}
	}
	correct := "extends is wrong, correct it in a pull request that changes only " + name
	if f.Hint == "" {
		return file, f.Hintf("if %s", correct).Retryable()
	}
	f.Hint += ". If " + correct
	return file, f
}
