// Package gate has every rule of the review, and does no I/O.
//
// [Eligible] and [Admitted] say whether a review may start. [Next] is the one
// decision: given the history and the [Situation], it returns a verdict that
// stands, or the [Work] that is left. [Decide] turns the work's results into an
// outcome, and [Remember] turns that into news for the history.
//
// A run asks Next twice: before the review, and again on a fresh history before
// anything turns green. [Respond] asks it too, to learn whether a slash command
// would change the check.
//
// [Group] says which pull requests a merge queue's commit holds, and [MayMerge]
// when a verdict is enough to merge on.
package gate
