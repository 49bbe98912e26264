package npm

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"hash"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

// stallLimit ends a download that has stopped moving, however large it is.
const stallLimit = time.Minute

// A name and a version may come from a lock file that a stranger wrote, and end up in a URL.
var (
	validName    = regexp.MustCompile(`^(@[A-Za-z0-9~][\w.~-]*/)?[\w~-][\w.~-]*$`)
	validVersion = regexp.MustCompile(`^[0-9][0-9A-Za-z.+-]*$`)
)

// Package is one published version. Integrity is as in a lock file: "sha512-<base64>".
type Package struct{ Name, Version, Integrity string }

func (p Package) String() string { return text.Line(p.Name + "@" + p.Version) }

// Download saves a package's tarball, of at most maxBytes, as file. It retries
// a broken transfer, never a refusal or a wrong digest, and leaves no file on error.
func (r Registry) Download(ctx context.Context, p Package, file string, maxBytes int64) error {
	if !validName.MatchString(p.Name) || !validVersion.MatchString(p.Version) {
		return fault.New("%s is not the name and version of an npm package", p)
	}
	digest, want := parseIntegrity(p.Integrity)
	if digest == nil {
		return fault.New("%s has no sha512, sha384 or sha256 digest to check it against", p)
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		digest.Reset()
		return struct{}{}, r.save(ctx, p, file, digest, maxBytes)
	}, backoff.WithMaxTries(3))
	if permanent, ok := errors.AsType[*backoff.PermanentError](err); ok {
		err = permanent.Err
	}
	if err == nil && !bytes.Equal(digest.Sum(nil), want) {
		err = fault.New("the download of %s does not have the expected digest", p).
			Hintf("check the registry or mirror at %s: it served other bytes than were published", r.base.Host)
	}
	if err != nil {
		_ = os.Remove(file) // it may never have been made
	}
	return err
}

func (r Registry) save(ctx context.Context, p Package, file string, digest hash.Hash, maxBytes int64) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallLimit, func() { cancel(errors.New("the transfer stalled")) })
	defer stalled.Stop()

	body, err := r.open(ctx, p)
	if err != nil {
		return err
	}
	defer body.Close()
	out, err := os.Create(file)
	if err != nil {
		return backoff.Permanent(err)
	}
	n, err := io.Copy(io.MultiWriter(out, digest, watchdog{stalled}), io.LimitReader(body, maxBytes+1))
	if err = errors.Join(err, out.Close()); err != nil {
		return r.unreachable(p, err)
	}
	if n > maxBytes {
		return backoff.Permanent(fault.New("%s is larger than %d bytes", p, maxBytes))
	}
	return nil
}

func (r Registry) open(ctx context.Context, p Package) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.tarball(p).String(), nil)
	if err != nil {
		return nil, backoff.Permanent(r.unreachable(p, err))
	}
	req.Header.Set("Accept-Encoding", "identity") // the digest is of the gzipped bytes
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, r.unreachable(p, err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	_ = resp.Body.Close()
	err = r.unreachable(p, errors.New(http.StatusText(resp.StatusCode)))
	if resp.StatusCode < 500 && resp.StatusCode != http.StatusTooManyRequests {
		err = backoff.Permanent(err)
	}
	return nil, err
}

func (r Registry) unreachable(p Package, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the URL can hold a token
	}
	return fault.New("cannot download %s from %s: %w", p, r.base.Host, err).
		Hintf("check that the runner reaches that registry, or name another in NPM_CONFIG_REGISTRY")
}

// watchdog puts off its timer whenever bytes arrive.
type watchdog struct{ timer *time.Timer }

func (w watchdog) Write(p []byte) (int, error) {
	w.timer.Reset(stallLimit)
	return len(p), nil
}

// parseIntegrity picks the strongest digest of a list. SHA-1 does not count.
func parseIntegrity(list string) (digest hash.Hash, want []byte) {
	for item := range strings.FieldsSeq(list) {
		algorithm, encoded, _ := strings.Cut(item, "-")
		var h hash.Hash
		switch algorithm {
		case "sha512":
			h = sha512.New()
		case "sha384":
			h = sha512.New384()
		case "sha256":
			h = sha256.New()
		default:
			continue
		}
		if sum, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(sum) == h.Size() && len(sum) > len(want) {
			digest, want = h, sum
		}
	}
	return digest, want
}
