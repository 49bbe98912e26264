package review

import (
	"fmt"
	"strings"
)

// A Rebuttal is the one kind of comment that reaches a prompt.
type Rebuttal struct {
	By   User   `json:"by"`
	Text string `json:"text"`
	URL  string `json:"url"`
	// About is the id of the finding in whose thread it stands, or "".
	About string `json:"about,omitempty"`
	// Quote is the start of what it quotes above the command, which is often the finding.
	Quote string `json:"quote,omitempty"`
}

// Digest identifies a rebuttal by what it says, and of which finding.
func (r Rebuttal) Digest() string {
	if r.About == "" {
		return Hash(Squeeze(r.Text))[:24]
	}
	return Hash(Squeeze(r.Text), r.About)[:24]
}

// Rebuttals are in the order in which they were last written.
type Rebuttals []Rebuttal

// String writes them out for a model.
func (list Rebuttals) String() string {
	var parts []string
	for _, r := range list {
		about := ""
		if r.About != "" {
			about = "\nAbout the finding with the id " + r.About
		}
		if r.Quote != "" {
			about += "\nIn reply to: " + r.Quote
		}
		parts = append(parts, fmt.Sprintf("From: %s%s\n\n%s", r.By.Login, about, r.Text))
	}
	return strings.Join(parts, "\n\n----\n\n")
}

// Last is the digest of the latest, or "".
func (list Rebuttals) Last() string {
	if len(list) == 0 {
		return ""
	}
	return list[len(list)-1].Digest()
}

// An Override is a maintainer's word that one head may pass unreviewed.
type Override struct {
	By     User   `json:"by"`
	Reason string `json:"reason"`
	URL    string `json:"url"`
}
