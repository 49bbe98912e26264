// Package gate is the pure core: it decides, and does no I/O.
//
// A [Snapshot] is what GitHub showed, and a [Change] is what Git showed.
// [Eligible] and [Admitted] say whether a review may start. [Triage] holds the
// rules of history, and returns the [Work]: an answer that already stands, or
// the units still to review. [Decide] turns their results into an [Outcome],
// whose zero value is FAILED. A [Record] of it is hidden in each of our
// comments, where the next run's Triage finds it.
//
// Records are untrusted. Whatever one says against a change is believed;
// whatever it says in favour is believed only under our signature.
//
// [Respond] decides what a slash command does, [Group] which pull requests a
// merge queue's commit holds, and [MayMerge] when a verdict is enough to merge on.
package gate
