package backtest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/review"
)

// policyKey is the one key of a configuration's file that is no input.
const policyKey = "policy"

// A Configuration is one way to review.
type Configuration struct {
	Name   string
	Inputs config.Reviewing
	// policy is a digest of the local policy files, if it has any.
	policy string
	// adopted is set once Inputs has the defaults of config.yml, and the shared policies' commits.
	adopted bool
}

// Configure returns one configuration for each file, which is the flags with what
// the file changes; or with no file, the flags alone. policy is a local directory
// to read in place of the repository's, or "".
func Configure(flags config.Reviewing, policy string, files []string) ([]Configuration, error) {
	flags.Give("fallback") // a repository's would also be another model
	base := Configuration{Name: "flags", Inputs: flags}
	if err := base.readPolicy(policy); err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return []Configuration{base}, base.check()
	}
	var list []Configuration
	for _, file := range files {
		c, err := base.with(file)
		if err != nil {
			return nil, fault.From(err).Of(fault.Usage)
		}
		if len(list) > 0 && list[0].Name == c.Name {
			list[0].Name, c.Name = list[0].Name+"-1", c.Name+"-2"
		}
		list = append(list, c)
	}
	return list, nil
}

func (c Configuration) with(file string) (Configuration, error) {
	c.Name = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	flags := kong.Must(&c.Inputs, kong.NoDefaultHelp()).Model.Flags
	set, err := readSettings(file, flags)
	if err != nil {
		return c, err
	}
	if engine, ok := set["engine"]; ok && !strings.EqualFold(engine, string(c.Inputs.Engine)) {
		c.leaveEngine(engine)
	}
	for _, flag := range flags {
		value, ok := set[flag.Name]
		if !ok {
			continue
		}
		c.Inputs.Give(flag.Name)
		if err := flag.Parse(kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: value}), flag.Target); err != nil {
			return c, fault.New("%s: %s", file, strings.TrimPrefix(err.Error(), "--")).Hintf("correct that value")
		}
		if flag.Enum != "" && !flag.EnumMap()[flag.Target.String()] {
			return c, fault.New("%s: %s is %q", file, flag.Name, value).Hintf("use one of %s", strings.Join(flag.EnumSlice(), ", "))
		}
	}
	policy := set[policyKey]
	if policy != "" && !filepath.IsAbs(policy) {
		policy = filepath.Join(filepath.Dir(file), policy)
	}
	if err := cmp.Or(c.readPolicy(policy), c.check()); err != nil {
		return c, fmt.Errorf("%s: %w", file, err)
	}
	return c, nil
}

func (c Configuration) check() error {
	if c.Inputs.Fallback != "" {
		return fault.Usagef("a backtest takes no fallback, whose verdicts would count as another model's").
			Hintf("remove it; to measure that model, give it a --config of its own")
	}
	return c.Inputs.Check()
}

// leaveEngine drops what the flags said of their own engine. Above all, their key
// stays with its vendor.
func (c *Configuration) leaveEngine(next string) {
	in := &c.Inputs
	openAI, anthropic := in.GivenAccess(engines.OpenAI), in.GivenAccess(engines.Anthropic)
	in.OpenAIAPIKey, in.OpenAIBaseURL = config.Secret(openAI.APIKey), config.URL(openAI.BaseURL)
	in.AnthropicAPIKey, in.AnthropicBaseURL = config.Secret(anthropic.APIKey), config.URL(anthropic.BaseURL)
	in.APIKey, in.BaseURL, in.EnginePath, in.Model = "", "", "", ""
	if vendorOf(string(in.Engine)) != vendorOf(next) {
		in.APIHeaders, in.WorkloadIdentity = "", ""
	}
}

func vendorOf(engine string) string {
	facts, _ := engines.Lookup(strings.ToLower(engine)) // the inputs' check reports an unknown one
	return facts.Vendor
}

// readSettings reads a YAML file whose keys are the flags' names.
func readSettings(file string, flags []*kong.Flag) (map[string]string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fault.New("%w", err).Hintf("give --config a YAML file of inputs, such as `effort: low`")
	}
	names := []string{policyKey}
	for _, flag := range flags {
		names = append(names, flag.Name)
	}
	lists, err := config.DecodeLists(file, data, names)
	set := map[string]string{}
	for name, items := range lists {
		if value := strings.TrimSpace(strings.Join(items, ",")); value != "" {
			set[name] = value
		}
	}
	return set, err
}

// readPolicy takes a copy, so that an edit cannot change a backtest half-way.
func (c *Configuration) readPolicy(dir string) error {
	if dir == "" {
		return nil
	}
	const hint = "name a directory with policy.md, <pass>.md or config.yml in it"
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fault.Usagef("the policy cannot be read: %w", err).Hintf(hint)
	}
	files, parts := map[string][]byte{}, []string{}
	for _, e := range entries {
		if e.Name() == "config.yaml" {
			return fault.Usagef("%s is not read", filepath.Join(dir, e.Name())).Hintf("rename it to %s", config.FileName)
		}
		if e.IsDir() || e.Name() != config.FileName && filepath.Ext(e.Name()) != ".md" {
			continue
		}
		if files[e.Name()], err = os.ReadFile(filepath.Join(dir, e.Name())); err != nil {
			return fault.Usagef("the policy cannot be read: %w", err).Hintf(hint)
		}
		parts = append(parts, e.Name(), string(files[e.Name()]))
	}
	if _, err := config.ParseFile(filepath.Join(dir, config.FileName), files[config.FileName]); err != nil {
		return fault.From(err).Of(fault.Usage)
	}
	c.Inputs.LocalPolicy, c.policy = files, review.Hash(parts...)
	return nil
}

// fingerprint covers what can change an answer and is not in a change's own hashes.
// Keys and limits cannot, so they may differ from one run to the next.
func (c Configuration) fingerprint() string {
	in := c.Inputs
	parts := []string{c.policy, string(in.PolicySource), in.CodexHome, in.EnginePath, string(in.SandboxPaths)}
	for _, vendor := range []string{"openai", "anthropic"} {
		parts = append(parts, in.GivenAccess(vendor).BaseURL)
	}
	return review.Hash(parts...)
}

// inputsFor gives each review a place of its own for its transcripts.
func (c Configuration) inputsFor(number, repeat int) config.Reviewing {
	in := c.Inputs
	if in.OutputDir != "" {
		in.OutputDir = filepath.Join(in.OutputDir, c.Name, strconv.Itoa(number))
		if repeat > 0 {
			in.OutputDir += "-" + strconv.Itoa(repeat+1)
		}
	}
	return in
}

// describe names the reviewers, for a report.
func (c Configuration) describe() string {
	list, _ := c.Inputs.ParsePasses() // the inputs are checked
	var parts []string
	for _, pass := range list {
		parts = append(parts, pass.Name+"="+strings.TrimSuffix(pass.Engine+":"+c.Inputs.ModelOf(pass), ":"))
	}
	parts = append(parts, "effort "+string(c.Inputs.Effort))
	if c.policy != "" {
		parts = append(parts, "local policy "+review.Short(c.policy))
	}
	return strings.Join(parts, ", ")
}
