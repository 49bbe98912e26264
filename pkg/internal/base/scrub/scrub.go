// Package scrub takes secrets out of text that is about to be posted or stored.
//
// It is the last line, not the first: the engine never holds our secrets. It
// finds them as they are and in the encodings that tools commonly print, and
// finds well-known token shapes whoever they belong to. It cannot find a secret
// in an encoding made up to hide it.
package scrub

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	mask = "[redacted]"
	// A shorter secret would be found inside ordinary words.
	shortest = 8
)

var shapes = regexp.MustCompile(strings.Join([]string{
	`\bgh[pousr]_[A-Za-z0-9]{30,}`,
	`\bghs_\d+_[\w.-]{30,}`,
	`\bgithub_pat_\w{30,}`,
	`\bsk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}`,
	`\bsk-[A-Za-z0-9]{32,}`,
	`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
	`\bAIza[\w-]{35}`,
	`\bxox[abprs]-[A-Za-z0-9-]{10,}`,
	`\bglpat-[\w-]{20,}`,
	`\bnpm_[A-Za-z0-9]{36}`,
	`\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]+`,
	`-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\[rn]){40,}(?:-----END [A-Z ]*PRIVATE KEY-----)?`,
}, "|"))

// shapeHints are what every shape holds one of. Looking for these first spares
// almost all text the slower search.
var shapeHints = []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "sk-", "AKIA", "ASIA", "AIza", "xox", "glpat-", "npm_", "eyJ", "PRIVATE KEY"}

// A Scrubber knows a run's secrets. The zero Scrubber finds token shapes only.
type Scrubber struct{ forms []string }

// New returns a scrubber for these secrets. Empty ones are ignored.
func New(secrets ...string) Scrubber {
	var forms []string
	for _, secret := range secrets {
		if len(secret) >= shortest {
			forms = append(forms, encodings(secret)...)
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return Scrubber{slices.Compact(forms)}
}

func encodings(secret string) []string {
	reversed := []rune(secret)
	slices.Reverse(reversed)
	inHex := hex.EncodeToString([]byte(secret))
	forms := []string{
		secret, string(reversed), inHex, strings.ToUpper(inHex),
		url.QueryEscape(secret), url.PathEscape(secret), strings.Trim(strconv.Quote(secret), `"`),
	}
	// Inside a longer base64 text a secret starts at any of three offsets, and the
	// characters at its ends depend on its neighbours.
	for offset := range 3 {
		whole := secret[offset:]
		whole = whole[:len(whole)/3*3]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole)), base64.URLEncoding.EncodeToString([]byte(whole)))
	}
	return forms
}

// Text returns s with every secret masked.
func (sc Scrubber) Text(s string) string {
	for _, form := range sc.forms {
		s = strings.ReplaceAll(s, form, mask)
	}
	if slices.ContainsFunc(shapeHints, func(hint string) bool { return strings.Contains(s, hint) }) {
		s = shapes.ReplaceAllLiteralString(s, mask)
	}
	return s
}

// Each scrubs several strings in place.
func (sc Scrubber) Each(texts ...*string) {
	for _, s := range texts {
		*s = sc.Text(*s)
	}
}
