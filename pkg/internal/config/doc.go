// Package config declares the two places that settings come from.
//
// [Inputs] belong to whoever runs the review. They are declared once, as struct
// tags: the flags, the INPUT_ variables, action.yml and the reference table all
// come from them.
//
// A [Policy] belongs to the repository: config.yml and the project's prompts,
// read from the default branch. [Merge] joins its config.yml with a shared one.
//
// The two meet in [Defaults]: config.yml can give some inputs other defaults, which
// [Reviewing.Adopt] takes where the input was not given.
package config
