package review

// A Rebuttal is the one comment that reaches a prompt.
type Rebuttal struct {
	By   User   `json:"by"`
	Text string `json:"text"`
	URL  string `json:"url"`
}

// An Override is a maintainer's word that one head may pass unreviewed.
type Override struct {
	By     User   `json:"by"`
	Reason string `json:"reason"`
	URL    string `json:"url"`
}
