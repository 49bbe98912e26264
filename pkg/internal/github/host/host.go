// Package host tells a command at a terminal which GitHub it talks to, about
// which repository, and with whose token.
//
// Find starts from a checkout or from --repo, and At from a server that the
// caller already knows, such as that of a pull request's URL. Both return a
// Repository, whose Client is ready to use. Neither makes a request.
// Repository.PullOf then asks which pull request a branch has.
//
// The token is looked for where the gh program looks (token.go), and only among
// those that are meant for that host.
package host

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/github"
)

// Flags are the options of every command that talks to GitHub. Embed them.
type Flags struct {
	Repo        string `short:"R" placeholder:"[HOST/]OWNER/NAME" help:"The repository. By default GH_REPO, else the Git remote upstream, else origin."`
	GitHubToken string `name:"github-token" placeholder:"TOKEN" help:"By default the token that gh would use."`
}

// A Repository is a repository on one GitHub, and the means to reach it.
type Repository struct {
	Address
	// Token is "" if none was found. TokenSource says where it came from.
	Token, TokenSource string
}

// An Address is where a repository is.
type Address struct {
	// ServerURL and APIURL have no slash at the end.
	ServerURL, APIURL string
	// Name is "owner/name".
	Name string
}

// Find returns the repository that flags or GH_REPO name, or else the one that
// the checkout around dir was cloned from.
func Find(ctx context.Context, dir string, flags Flags, getenv func(string) string) (Repository, error) {
	address, err := Locate(dir, flags.Repo, getenv)
	if err != nil {
		return Repository{}, err
	}
	return address.withToken(ctx, flags.GitHubToken, getenv), nil
}

// Locate is Find without the token. A repo that names no host is on GH_HOST, or
// else on GITHUB_SERVER_URL, the checkout's host, or github.com.
func Locate(dir, repo string, getenv func(string) string) (Address, error) {
	repo = strings.TrimSpace(cmp.Or(repo, getenv("GH_REPO")))
	if repo == "" {
		server, name, err := remoteOf(dir)
		if err != nil {
			return Address{}, err
		}
		return newAddress(server, name, getenv)
	}
	if server, name, ok := splitRemote(repo); ok {
		return newAddress(server, name, getenv)
	}
	// A checkout is only a hint here, so having none is no error.
	own, _, _ := remoteOf(dir)
	if strings.Count(repo, "/") == 2 {
		server, name, _ := strings.Cut(repo, "/")
		if sameHost(own, server) {
			server = own
		}
		return newAddress(server, name, getenv)
	}
	return newAddress(cmp.Or(getenv("GH_HOST"), getenv("GITHUB_SERVER_URL"), own, public), repo, getenv)
}

// Host is the server's name, with its port if it has one.
func (a Address) Host() string { return hostOf(a.ServerURL) }

// GitURL is where Git fetches the repository from.
func (a Address) GitURL() string { return a.ServerURL + "/" + a.Name + ".git" }

// Client returns a client for the repository. Options' address, token and
// repository are filled in.
func (r Repository) Client(options github.Options) (*github.Client, error) {
	options.APIURL, options.Token, options.Repository = r.APIURL, r.Token, r.Name
	return github.New(options)
}

const public = "github.com"

var fullName = regexp.MustCompile(`^[\w-][\w.-]*/\.*[\w-][\w.-]*$`)

func newAddress(server, name string, getenv func(string) string) (Address, error) {
	if !fullName.MatchString(name) {
		// What is before an @ may be a password.
		return Address{}, fault.Usagef("%q is not a repository", name[strings.LastIndex(name, "@")+1:]).Hintf("write it as OWNER/NAME, or HOST/OWNER/NAME")
	}
	u, err := parseServer(server)
	if err != nil {
		return Address{}, err
	}
	a := Address{ServerURL: u.Scheme + "://" + u.Host, Name: name}
	if runner := getenv("GITHUB_SERVER_URL"); sameHost(runner, a.ServerURL) {
		a.ServerURL = strings.TrimRight(runner, "/")
		a.APIURL = strings.TrimRight(getenv("GITHUB_API_URL"), "/")
	}
	if a.APIURL == "" {
		a.APIURL = APIURL(a.ServerURL)
	}
	return a, nil
}

// APIURL is where the GitHub at an address usually has its REST API.
func APIURL(serverURL string) string {
	if _, name, _ := strings.Cut(serverURL, "://"); isCloud(name) {
		return "https://api." + name
	}
	return serverURL + "/api/v3"
}

// parseServer reduces a URL or a host's name to a scheme and a host.
func parseServer(server string) (*url.URL, error) {
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		// The address stays out of the message, as it may hold a password.
		return nil, fault.Usagef("the address of the GitHub server is not valid").
			Hintf("give a host's name, such as github.example.com, or a URL that starts with https://")
	}
	name := strings.ToLower(u.Hostname())
	switch {
	case name == public || strings.HasSuffix(name, "."+public): // such as ssh.github.com
		return &url.URL{Scheme: "https", Host: public}, nil
	case isCloud(name):
		return &url.URL{Scheme: "https", Host: name}, nil
	}
	host := strings.ToLower(u.Host)
	if u.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	return &url.URL{Scheme: u.Scheme, Host: host}, nil
}

// isCloud tells the hosts that GitHub runs itself from an Enterprise Server.
func isCloud(host string) bool { return host == public || strings.HasSuffix(host, ".ghe.com") }

func hostOf(server string) string {
	u, err := parseServer(server)
	if err != nil {
		return ""
	}
	return u.Host
}

func sameHost(a, b string) bool { return hostOf(a) != "" && hostOf(a) == hostOf(b) }

// remoteOf prefers upstream: in a fork's checkout, the pull requests are there.
func remoteOf(dir string) (server, name string, err error) {
	const hint = "name the repository with --repo OWNER/NAME"
	repo, err := git.OpenLocal(dir)
	if err != nil {
		return "", "", fault.Usagef("%w", err).Hintf("run this in a checkout, or %s", hint)
	}
	defer repo.Close()
	for _, remote := range []string{"upstream", "origin"} {
		if server, name, ok := splitRemote(repo.RemoteURL(remote)); ok {
			if overSSH := !strings.Contains(server, "://"); overSSH {
				server = behindAlias(server, repo.Config("core.sshCommand"))
			}
			return server, name, nil
		}
	}
	return "", "", fault.Usagef("this checkout has no remote named upstream or origin that points to a GitHub repository").
		Hintf("add one with `git remote add origin URL`, or %s", hint)
}

// scpForm is [user@]host:owner/name. With two slashes it would be host:port/owner/name.
var scpForm = regexp.MustCompile(`^(?:[^@/]+@)?([^@/:]+):/?([^/]+/[^/]+)/?$`)

// splitRemote takes a Git remote apart. The port of SSH says nothing of the API's.
func splitRemote(remote string) (server, name string, ok bool) {
	if !strings.Contains(remote, "://") {
		if m := scpForm.FindStringSubmatch(remote); m != nil {
			server, name = m[1], m[2]
		}
	} else if u, err := url.Parse(remote); err == nil {
		name = strings.Trim(u.Path, "/")
		switch u.Scheme {
		case "http", "https":
			server = u.Scheme + "://" + u.Host
		case "ssh", "git", "git+ssh", "ssh+git":
			server = strings.TrimSuffix(u.Host, ":"+u.Port())
		}
	}
	name = strings.TrimSuffix(name, ".git")
	if server == "" || !fullName.MatchString(name) {
		return "", "", false
	}
	return server, name, true
}
