package scrub

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"testing"
)

func TestOurSecretsInEveryForm(t *testing.T) {
	const secret = "a/secret+with?odd=bytes>>>~"
	forms := []string{secret, url.QueryEscape(secret), hex.EncodeToString([]byte(secret)), strings.ToUpper(hex.EncodeToString([]byte(secret)))}
	for _, prefix := range []string{"", "x", "xy", "x-access-token:"} {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(prefix+secret+"\n")), base64.RawURLEncoding.EncodeToString([]byte(prefix+secret)))
	}
	for _, form := range forms {
		if got := New("", secret).Text("<" + form + ">"); !strings.Contains(got, mask) || strings.Contains(got, form[len(form)/2:][:8]) {
			t.Errorf("%q became %q", form, got)
		}
	}
}

func TestTokenShapes(t *testing.T) {
	body := strings.Repeat("Ab1", 12)
	for _, token := range []string{
		"ghs_" + body, "github_pat_" + body, "sk-proj-" + body, "sk-ant-api03-" + body, "sk-" + body, "AKIA" + strings.Repeat("A1", 8), "AIza" + body[:35],
		"xoxb-" + body, "glpat-" + body, "npm_" + body, "eyJ" + body + ".eyJ" + body + "." + body,
		"-----BEGIN RSA PRIVATE" + " KEY-----\n" + body + "\n" + body + "\n-----END RSA PRIVATE KEY-----",
	} {
		if got := (Scrubber{}).Text("(" + token + ")"); got != "("+mask+")" {
			t.Errorf("%q became %q", token, got)
		}
	}
	const plain = "a task-list, a risk-assessment-of-the-whole-change, ghp_short and a short key"
	if got := New("key").Text(plain); got != plain {
		t.Errorf("plain words became %q", got)
	}
}
