// Package history is what the gate remembers of one pull request. It does no I/O,
// and decides nothing.
//
// The [State] is mostly a list of entries. An [Entry] is one run's work on one
// round, and only that run ever changes it. So two states never disagree: where
// they have the same entry, one has a later version, and [State.Join] keeps that.
// Runs can therefore overlap, and save in any order, without a lock.
//
// An entry names the entries that it follows: those whose blockers were put to its
// passes. Once it is finished, they are closed. The blockers of all other entries
// are open. So a blocker cannot drop out because a newer round never heard of it.
//
// On GitHub the state is a hidden line in our comments, the record. [Encode] writes
// it, and [Fold] joins all the records of a conversation. Anyone with write access
// can edit a comment, so Fold marks what our key has signed as trusted. What counts
// against a change is believed either way.
package history
