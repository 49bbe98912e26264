package npm

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/org/review/pkg/internal/base/fault"
)

// maxDocumentBytes bounds the list of a package's versions.
const maxDocumentBytes = 64 << 20

// Published returns the package with the digest that the registry gives for it.
func (r Registry) Published(ctx context.Context, p Package) (Package, error) {
	if !validName.MatchString(p.Name) {
		return p, fault.New("%s is not the name and version of an npm package", p)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.base.JoinPath(p.Name).String(), nil)
	if err != nil {
		return p, r.unreachable(p, err)
	}
	req.Header.Set("Accept", "application/vnd.npm.install-v1+json, application/json;q=0.8") // the short form
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return p, r.unreachable(p, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return p, r.unreachable(p, errors.New(http.StatusText(resp.StatusCode)))
	}
	var document struct {
		Versions map[string]struct{ Dist struct{ Integrity string } }
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxDocumentBytes)).Decode(&document); err != nil {
		return p, r.unreachable(p, err)
	}
	p.Integrity = document.Versions[p.Version].Dist.Integrity
	return p, nil
}
