package setup

import (
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/github/host"
)

const (
	publicHost = "github.com"
	// publicActionsID is the App behind Actions on github.com, as in the ruleset's template.
	publicActionsID = "15368"
)

// A Server is the GitHub that the files and the commands are for. With no address it
// is taken for github.com, and gh is left to find the repository.
type Server struct{ at host.Address }

// EnterpriseServer is any host that GitHub does not run itself.
func (s Server) EnterpriseServer() bool {
	return !s.blocksForks() && !strings.HasSuffix(s.at.Host(), ".ghe.com")
}

// blocksForks reports whether a public repository there refuses pull_request_target by default.
func (s Server) blocksForks() bool { return s.at.Host() == "" || s.at.Host() == publicHost }

func (s Server) gh(arguments string) string {
	if name := s.at.Host(); name != "" && name != publicHost {
		return "GH_HOST='" + strings.ReplaceAll(name, "'", `'\''`) + "' gh " + arguments
	}
	return "gh " + arguments
}

// api is the command for a path below the repository, with any flags after it.
func (s Server) api(request string) string {
	if s.at.Name == "" {
		return s.gh("api repos/{owner}/{repo}" + request)
	}
	return s.gh("api repos/" + s.at.Name + request)
}

func (s Server) secret(name string) string {
	if s.at.Name == "" {
		return s.gh("secret set " + name)
	}
	return s.gh("secret set " + name + " --repo " + s.at.Name)
}

func (s Server) createRuleset(path string) string { return s.api("/rulesets --silent --input " + path) }

func (s Server) requireCheck() string {
	if s.at.Host() == publicHost {
		return s.createRuleset(rulesetPath)
	}
	// Each server has its own id for Actions.
	return fmt.Sprintf(`sed "s/%s/$(%s)/" %s | %s`, publicActionsID, s.gh("api apps/github-actions --jq .id"), rulesetPath, s.createRuleset("-"))
}
