package host

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"
)

// behindAlias returns the server that a host's name in an SSH remote stands for.
// People with two accounts write "github-work", and give the real name in SSH's
// configuration. sshCommand is core.sshCommand.
func behindAlias(name, sshCommand string) string {
	if isCloud(strings.ToLower(name)) || strings.HasPrefix(name, "-") {
		return name
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	// This is the command that Git would run. With -G it prints its settings, and does not connect.
	ssh := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), sshCommand, `"${GIT_SSH:-ssh}"`)
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", ssh+` -G "$1"`, "ssh", name)
	cmd.WaitDelay = time.Second
	settings, _ := cmd.Output() // without an answer, the name stands for itself
	_, rest, _ := strings.Cut("\n"+string(settings), "\nhostname ")
	server, _, _ := strings.Cut(rest, "\n")
	// An address, a tunnel or ssh.NAME is only the way in for SSH. The API is still at the name.
	if server == "" || server == "localhost" || net.ParseIP(server) != nil || strings.HasSuffix(server, "."+name) {
		return name
	}
	return server
}
