// Package review holds the values that every part of a review shares, and no
// rule that decides anything.
//
// A [PullRequest] and its [Comment]s are what GitHub showed, and a [Change] is
// what Git showed. A [Pass] reads the change in batches: each [Unit] ends in a
// [Result], with its [Finding]s. The [Outcome] is the decision on all of them.
// Its zero value is FAILED, so a forgotten branch cannot approve.
package review
