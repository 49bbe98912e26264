package review

// A Push is what has changed since an earlier round, as a change of its own.
type Push struct {
	// Previous and Hashes are that round's.
	Previous Commits `json:"previous"`
	Hashes   Hashes  `json:"hashes"`
	// Files and Batches are empty if nothing has changed that is reviewed.
	Files   []File  `json:"files,omitempty"`
	Batches []Batch `json:"batches,omitempty"`
	// Shrunk lists the files that have fewer changed lines than they had. After a change of
	// target, lines can leave the change although nothing was pushed.
	Shrunk []string `json:"shrunk,omitempty"`
	// Excluded is set if an excluded file has changed. Only the static pass reads those.
	Excluded bool `json:"excluded,omitempty"`
}

// A Scope says what a round read, if that was less than the whole change.
type Scope struct {
	// Read is a few words on that.
	Read string `json:"read"`
	// First and Last are the rounds that cover the rest.
	First int `json:"first"`
	Last  int `json:"last"`
}
