package proxy

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// betaHeader lists Anthropic's optional features. Several parties add to it.
const betaHeader = "Anthropic-Beta"

// authorize adds what lets a request in. A server of the operator's own may need nothing.
func (c *call) authorize(ctx context.Context, h http.Header) (err error) {
	switch {
	case c.Workload != nil:
		if c.token, err = c.Workload.token(ctx, c); err != nil {
			return err
		}
		h.Set("Authorization", "Bearer "+c.token)
		if c.Wire == Messages {
			addBetas(h, bearerBeta)
		}
	case c.Key != "" && c.Wire == Messages:
		h.Set("X-Api-Key", c.Key)
	case c.Key != "":
		h.Set("Authorization", "Bearer "+c.Key)
	}
	for name, values := range c.Headers {
		if name == betaHeader {
			addBetas(h, values...)
		} else {
			h[name] = values
		}
	}
	return nil
}

func addBetas(h http.Header, betas ...string) {
	h.Set(betaHeader, strings.Join(slices.Concat(h.Values(betaHeader), betas), ","))
}

// HeaderSecrets lists what must not be shown of some headers: each value, and
// its last word, which is the token in "Bearer TOKEN".
func HeaderSecrets(h http.Header) (secrets []string) {
	const shortest = 8 // a shorter one is a team's name or a switch, and would be found in other words
	for _, values := range h {
		for _, value := range values {
			secrets = append(secrets, value, value[strings.LastIndex(value, " ")+1:])
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortest })
}

// scrub takes our credentials out of a provider's complaint, which may quote them.
func (c *call) scrub(data []byte) []byte {
	return hide(data, append(HeaderSecrets(c.Headers), c.Key, c.token)...)
}

func hide(data []byte, secrets ...string) []byte {
	const shortest = 4 // a placeholder such as "x" is no secret, and is in every other word
	for _, secret := range secrets {
		if len(secret) < shortest {
			continue
		}
		for _, form := range []string{secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`)} {
			data = bytes.ReplaceAll(data, []byte(form), []byte("***"))
		}
	}
	return data
}
