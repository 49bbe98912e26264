package modeltest

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"time"
)

// WriteLogin makes dir a Codex home with a made-up ChatGPT login, fresh enough
// that Codex does not try to refresh it, and returns its access token. Use it
// only with a Server's URL as the base URL.
func WriteLogin(dir string) (token string, err error) {
	segment := func(o object) string { return base64.RawURLEncoding.EncodeToString([]byte(encode(o))) }
	token = segment(object{"alg": "none"}) + "." + segment(object{
		"exp":                         time.Now().AddDate(0, 0, 10).Unix(),
		"https://api.openai.com/auth": object{"chatgpt_plan_type": "plus", "chatgpt_account_id": "scripted"},
	}) + ".scripted"
	return token, writeLogin(dir, object{
		"auth_mode": "chatgpt", "last_refresh": time.Now().UTC().Format(time.RFC3339),
		"tokens": object{"id_token": token, "access_token": token, "refresh_token": "scripted", "account_id": "scripted"},
	})
}

// WriteKeyLogin makes dir a Codex home that was logged in with an API key. A
// test that answers 401 needs this kind: on a 401, Codex takes a ChatGPT login
// to the vendor's own address to refresh it.
func WriteKeyLogin(dir, key string) error {
	return writeLogin(dir, object{"auth_mode": "apikey", "OPENAI_API_KEY": key})
}

func writeLogin(dir string, login object) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "auth.json"), []byte(encode(login)), 0o600)
}
