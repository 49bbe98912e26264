package config

import (
	"strings"

	"github.com/alecthomas/kong"

	"github.com/org/review/pkg/internal/base/fault"
)

// Variable is the environment variable that action.yml hands an input over in.
func Variable(input string) string {
	return "INPUT_" + strings.ToUpper(strings.ReplaceAll(input, "-", "_"))
}

// Resolver gives a flag that was not set the value of its input. An empty value
// means the default, which kong's own handling of variables refuses for a number.
func Resolver(value func(input string) string) kong.Resolver {
	return kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if v := strings.TrimSpace(value(flag.Name)); v != "" {
			return v, nil
		}
		return nil, nil
	})
}

// ParseInputs reads inputs from somewhere other than a command line, and checks them.
func ParseInputs(value func(input string) string) (Inputs, error) {
	var in Inputs
	if _, err := kong.Must(&in, kong.Resolvers(Resolver(value))).Parse(nil); err != nil {
		return in, fault.Usagef("%w", err)
	}
	return in, in.Check()
}

// An Input describes one input, for documentation.
type Input struct {
	Name, Default, Help string
	// InFile is set if config.yml can give it another default.
	InFile bool
}

// Describe lists the inputs in their order.
func Describe() []Input {
	var inputs []Input
	for _, flag := range kong.Must(&Inputs{}, kong.NoDefaultHelp()).Model.Flags {
		help := flag.Help
		if flag.Enum != "" {
			help += " One of: " + strings.Join(flag.EnumSlice(), ", ") + "."
		}
		inputs = append(inputs, Input{flag.Name, flag.Default, help, flag.Tag.Has(repoTag)})
	}
	return inputs
}
