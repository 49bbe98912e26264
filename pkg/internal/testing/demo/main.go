// Demo runs the built binary and the real Codex on a pull request with a bug, and
// then on its fix. GitHub is a fake and the model is scripted, both on loopback, so
// it needs no account, and shows nothing about how well a model reviews.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

// hidden matches the lines of a comment that GitHub does not show.
var hidden = regexp.MustCompile(`(?m)^<!-- codex-review:(stamp|record):.*\n?`)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: demo REVIEW-BINARY")
	}
	if err := play(os.Args[1]); err != nil {
		log.Fatal("demo: ", err)
	}
}

func play(binary string) error {
	codex := testbed.Codex()
	if codex == "" {
		return errors.New("the real Codex is not fetched; run `make demo`")
	}
	dir, err := os.MkdirTemp("", "review-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	gh, model := githubtest.New(), modeltest.Start(script)
	defer gh.Close()
	defer model.Close()

	fmt.Println("The binary and Codex are real. GitHub is a fake, and THE MODEL IS SCRIPTED:")
	fmt.Println("its findings were written beforehand, and say nothing about review quality.")
	repo := gh.NewRepo("org/shop")
	repo.SetRole("author", review.RoleWrite)
	repo.Commit("main", "Add the cart", githubtest.Write("cart.go", cart))
	repo.Commit("coupons", "Add coupons", githubtest.Write("cart.go", cart+buggy))
	pr := repo.Open(githubtest.NewPull{Branch: "coupons", Title: "Add fixed-amount coupons"})
	settings := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GOPROXY=off", "INPUT_ENGINE_PATH=" + codex, "INPUT_MODEL=scripted",
		"INPUT_BASE_URL=" + model.URL, "INPUT_API_KEY=a-made-up-key-for-the-scripted-model",
		"INPUT_GITHUB_TOKEN=" + repo.JobToken(githubtest.Permissions{"contents": "read", "pull-requests": "write"}),
	}
	review := func(title, action string, want int) error {
		fmt.Printf("\n======== %s ========\n\n", title)
		before := len(pr.Comments())
		cmd := exec.Command(binary, "run")
		cmd.Env = append(repo.Env(repo.StartRun(pr.Event("pull_request", action), githubtest.Workflow{}), dir), settings...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != want {
			return errors.Join(fmt.Errorf("expected exit code %d", want), err)
		}
		for _, comment := range pr.Comments()[before:] {
			fmt.Printf("\n-------- comment by %s --------\n%s\n", comment.Author.Login, strings.TrimSpace(hidden.ReplaceAllString(comment.Body, "")))
		}
		fmt.Printf("\nexit code %d\n", want)
		return nil
	}
	if err := review("A pull request with a bug", "opened", 1); err != nil {
		return err
	}
	pr.Push("Never charge less than nothing", githubtest.Write("cart.go", cart+fixed))
	return review("The author pushes a fix", "synchronize", 0)
}
