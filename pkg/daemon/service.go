package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"github.com/org/review/pkg/internal/base/fault"
)

// unitHeader tells a unit that we wrote from one that a person did.
const unitHeader = "# Written by `reviewd service install`. Put your changes in a drop-in: `systemctl --user edit`.\n"

// The unit restricts no namespace or system call: the engine's own sandbox needs them.
const unit = unitHeader + `[Unit]
Description=Codex Review daemon (%s)
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=%s
ExecReload=/bin/kill -HUP $MAINPID
Environment=%s
Restart=on-failure
RestartSec=30
# Exit code 2 is a bad configuration, which a restart does not mend.
RestartPreventExitStatus=2
# reviewd stops its engines itself, and settles what they spent.
KillMode=mixed
UMask=0077
SyslogIdentifier=%s

[Install]
WantedBy=default.target
`

type installCommand struct{}

// Run writes the unit, and leaves starting it to the operator.
func (installCommand) Run(c console) error {
	if runtime.GOOS != "linux" {
		return fault.Usagef("this system has no systemd").Hintf("have its own service manager run `reviewd run`")
	}
	if _, err := c.settings(); err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if strings.ContainsFunc(program+c.path+c.env("PATH"), unicode.IsControl) || strings.ContainsAny(program, `"'\`) {
		return fault.Usagef("a unit cannot hold the path of this program, of its configuration, or PATH").Hintf("use paths without quotes, backslashes and control characters")
	}
	name := "reviewd"
	if c.instance != defaultInstance {
		name += "-" + c.instance
	}
	path := filepath.Join(c.configHome(), "systemd", "user", name+".service")
	if old, err := os.ReadFile(path); err == nil && !strings.HasPrefix(string(old), unitHeader) {
		return fault.Usagef("%s is not a unit that reviewd wrote", path).Hintf("move it away, or choose another --instance")
	}
	command := quoted(program) + " run --config " + quoted(strings.ReplaceAll(c.path, "$", "$$"))
	// The service must find the engine and the state that this shell does.
	var environment []string
	for _, variable := range []string{"PATH", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		if value := c.env(variable); value != "" {
			environment = append(environment, quoted(variable+"="+value))
		}
	}
	if err := writeFile(path, fmt.Sprintf(unit, c.instance, command, strings.Join(environment, " "), name)); err != nil {
		return err
	}
	c.say("Wrote %s. To start it, now and at every boot:\n", path)
	c.say("  systemctl --user daemon-reload\n  systemctl --user enable --now %s\n  loginctl enable-linger", name)
	return nil
}

// quoted makes one word of a unit's line.
func quoted(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`).Replace(word) + `"`
}
