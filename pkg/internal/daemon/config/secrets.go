package config

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/config"
)

// SecretFiles name the file that holds each secret input.
type SecretFiles struct {
	GitHubToken     Path `yaml:"github-token"`
	APIKey          Path `yaml:"api-key"`
	OpenAIAPIKey    Path `yaml:"openai-api-key"`
	AnthropicAPIKey Path `yaml:"anthropic-api-key"`
	APIHeaders      Path `yaml:"api-headers"`
	SigningKey      Path `yaml:"signing-key"`
	PolicyToken     Path `yaml:"policy-token"`
}

// A secret is one input, where it comes from, and where it goes.
type secret struct {
	name  string
	file  *Path
	value *config.Secret
}

func (s *Settings) secrets(in *config.Inputs) []secret {
	f := &s.SecretFiles
	return []secret{
		{"github-token", &f.GitHubToken, &in.GitHubToken},
		{"api-key", &f.APIKey, &in.APIKey},
		{"openai-api-key", &f.OpenAIAPIKey, &in.OpenAIAPIKey},
		{"anthropic-api-key", &f.AnthropicAPIKey, &in.AnthropicAPIKey},
		{"api-headers", &f.APIHeaders, &in.APIHeaders},
		{"signing-key", &f.SigningKey, &in.SigningKey},
		{"policy-token", &f.PolicyToken, &in.PolicyToken},
	}
}

// Credentials are the inputs with their secrets, as those are now.
type Credentials struct{ Full, Economy config.Inputs }

// Credentials reads each secret from its file, or else from its INPUT_ variable.
func (s *Settings) Credentials() (Credentials, error) {
	c := Credentials{s.full, s.economy}
	economy := s.secrets(&c.Economy)
	for i, x := range s.secrets(&c.Full) {
		value, err := s.read(x)
		if err != nil {
			return c, err
		}
		*x.value, *economy[i].value = value, value
	}
	if err := c.Full.Reviewing.Check(); err != nil { // api-headers has only now been read
		return c, err
	}
	if c.Full.GitHubToken == "" {
		return c, fault.Usagef("there is no GitHub token").Hintf("name its file as github-token under secret-files, or set %s", config.Variable("github-token"))
	}
	if own, err := os.ReadFile(s.ownKey()); err == nil {
		c.Full.SigningKey = cmp.Or(c.Full.SigningKey, config.Secret(own))
		c.Economy.SigningKey = c.Full.SigningKey
	}
	return c, nil
}

func (s *Settings) read(x secret) (config.Secret, error) {
	if *x.file == "" {
		return config.Secret(strings.TrimSpace(s.env(config.Variable(x.name)))), nil
	}
	data, err := os.ReadFile(string(*x.file))
	value := strings.TrimSpace(text.Decode(data))
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		// The path is not shown: it may be the secret itself, pasted in the wrong place.
		return "", fault.Usagef("cannot read the file that secret-files names for %s: %w", x.name, failed.Err).
			Hintf("give the path of a file that holds it, and that only this user can read")
	}
	if value == "" {
		return "", fault.Usagef("%s, the file for %s, is empty", *x.file, x.name).Hintf("put the secret in it, with nothing around it")
	}
	return config.Secret(value), nil
}

// Exposed lists the secrets' files that other users can read or write.
func (s *Settings) Exposed() (paths []string) {
	for _, x := range s.secrets(&config.Inputs{}) {
		if info, err := os.Stat(string(*x.file)); err == nil && info.Mode().Perm()&0o077 != 0 {
			paths = append(paths, string(*x.file))
		}
	}
	return paths
}

func (s *Settings) ownKey() string { return filepath.Join(string(s.StateDir), "signing-key") }

// MakeSigningKey gives the state directory a key, unless it has one. It signs
// where no other is set, as without one no acceptance could be reused.
func (s *Settings) MakeSigningKey() error {
	// A full disk, or a power cut soon after the first start, leaves it empty.
	key, err := os.ReadFile(s.ownKey())
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) == 0 {
		err = os.WriteFile(s.ownKey(), []byte(rand.Text()+rand.Text()), 0o600)
	}
	if err != nil {
		return fault.New("cannot keep a signing key: %w", err).Hintf("check that this user can write state-dir, and that its disk has room")
	}
	return nil
}
