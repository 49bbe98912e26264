package release

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
)

type asset struct {
	URL     string `json:"url"`
	ID      int    `json:"id"`
	Name    string `json:"name"`
	State   string `json:"state"`
	content []byte
}

type release struct {
	ID        int      `json:"id"`
	Tag       string   `json:"tag_name"`
	Draft     bool     `json:"draft"`
	UploadURL string   `json:"upload_url"`
	Assets    []*asset `json:"assets"`
}

// server is GitHub's releases, with the files on a second host as they are there.
type server struct {
	*httptest.Server
	storage *httptest.Server

	mu       sync.Mutex
	private  bool
	releases []*release
	assets   []*asset // by id, deleted ones too
	// breakWrites makes every write take effect, in part if it is the first try
	// at an upload, and then answer 502.
	breakWrites bool
	broken      map[string]bool
}

func newServer(t *testing.T) *server {
	t.Helper()
	s := &server{broken: map[string]bool{}}
	s.storage = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent to the storage host")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		id, _ := strconv.Atoi(r.URL.Path[1:])
		_, _ = w.Write(s.assets[id].content)
	}))
	const api = " /api/repos/" + repository + "/releases"
	mux := http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /" + repository + "/releases/download/{tag}/{name}": s.download,

		"GET" + api:                     func(w http.ResponseWriter, _ *http.Request) { reply(w, append([]*release{}, s.releases...)) },
		"GET" + api + "/tags/{tag}":     s.byTag,
		"GET" + api + "/assets/{id}":    s.getAsset,
		"POST" + api:                    s.create,
		"POST" + api + "/{id}/assets":   s.upload,
		"PATCH" + api + "/{id}":         s.edit,
		"DELETE" + api + "/assets/{id}": s.deleteAsset,
	} {
		mux.HandleFunc(pattern, handle)
	}
	s.Server = httptest.NewServer(s.guard(mux))
	t.Cleanup(s.Close)
	t.Cleanup(s.storage.Close)
	return s
}

func (s *server) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		writes := r.Method != http.MethodGet
		switch {
		case (writes || s.private) && r.Header.Get("Authorization") != "Bearer "+token:
			http.NotFound(w, r)
		case writes && s.breakWrites:
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func (s *server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

func (s *server) env() []string {
	return []string{"GITHUB_SERVER_URL=" + s.URL, "GITHUB_API_URL=" + s.URL + "/api", "ACTION_REPOSITORY=" + repository}
}

func reply[T any](w http.ResponseWriter, value T) {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value)
}

func id(r *http.Request) int {
	n, _ := strconv.Atoi(r.PathValue("id"))
	return n
}

func (s *server) published(tag string) *release {
	for _, rel := range s.releases {
		if rel.Tag == tag && !rel.Draft {
			return rel
		}
	}
	return nil
}

func (s *server) addRelease() *release {
	rel := &release{ID: len(s.releases), Assets: []*asset{}}
	rel.UploadURL = fmt.Sprintf("%s/api/repos/%s/releases/%d/assets{?name,label}", s.URL, repository, rel.ID)
	s.releases = append(s.releases, rel)
	return rel
}

func (s *server) addAsset(rel *release, name string, content []byte) *asset {
	file := &asset{ID: len(s.assets), Name: name, State: "uploaded", content: content}
	file.URL = fmt.Sprintf("%s/api/repos/%s/releases/assets/%d", s.URL, repository, file.ID)
	s.assets, rel.Assets = append(s.assets, file), append(rel.Assets, file)
	return file
}

func (s *server) download(w http.ResponseWriter, r *http.Request) {
	if rel := s.published(r.PathValue("tag")); rel != nil && !s.private {
		for _, file := range rel.Assets {
			if file.Name == r.PathValue("name") {
				http.Redirect(w, r, fmt.Sprint(s.storage.URL, "/", file.ID), http.StatusFound)
				return
			}
		}
	}
	http.NotFound(w, r)
}

func (s *server) byTag(w http.ResponseWriter, r *http.Request) {
	if rel := s.published(r.PathValue("tag")); rel != nil {
		reply(w, rel)
		return
	}
	http.NotFound(w, r)
}

func (s *server) getAsset(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Accept") != "application/octet-stream" {
		reply(w, s.assets[id(r)])
		return
	}
	http.Redirect(w, r, fmt.Sprint(s.storage.URL, "/", id(r)), http.StatusFound)
}

func (s *server) create(w http.ResponseWriter, r *http.Request) {
	rel := s.addRelease()
	_ = json.NewDecoder(r.Body).Decode(rel)
	reply(w, rel)
}

func (s *server) edit(w http.ResponseWriter, r *http.Request) {
	_ = json.NewDecoder(r.Body).Decode(s.releases[id(r)])
	reply(w, s.releases[id(r)])
}

func (s *server) upload(w http.ResponseWriter, r *http.Request) {
	rel, name := s.releases[id(r)], r.URL.Query().Get("name")
	content, _ := io.ReadAll(r.Body)
	if slices.ContainsFunc(rel.Assets, func(file *asset) bool { return file.Name == name }) {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	file := s.addAsset(rel, name, content)
	if s.breakWrites && !s.broken[rel.Tag] {
		s.broken[rel.Tag] = true
		file.State, file.content = "starter", nil
	}
	reply(w, file)
}

func (s *server) deleteAsset(w http.ResponseWriter, r *http.Request) {
	for _, rel := range s.releases {
		rel.Assets = slices.DeleteFunc(rel.Assets, func(file *asset) bool { return file.ID == id(r) })
	}
	w.WriteHeader(http.StatusNoContent)
}
