// Package completion completes a command line from kong's model of it.
//
// The [Script] for a shell knows no command or flag. At each Tab it hands the line
// to the program, which answers with [Complete], so an installed script never
// goes out of date. When there is no answer, the shell offers files.
package completion

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

var scripts = map[string]string{
	"bash": `_review() {
  local IFS=$'\n'
  COMPREPLY=($(review completion bash --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null))
}
complete -o default -F _review review
`,
	"zsh": `#compdef review
_review() {
  local -a offers
  offers=(${(f)"$(review completion zsh --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( $#offers )); then
    _describe review offers
  else
    compset -P '--*='
    _files
  fi
}
if [[ $funcstack[1] == _review ]]; then _review; else compdef _review review; fi
`,
	"fish": `function __review_offers
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l offers (review completion fish --line="$line" 2>/dev/null)
    string join \n -- $offers
    test -n "$offers"
end
complete -c review -n '__review_offers >/dev/null' -f -a '(__review_offers)'
`,
}

// Script returns what bash, zsh or fish must load.
func Script(shell string) string { return scripts[shell] }

type offer struct{ word, help string }

// Complete returns, in the shell's format, the words that could finish a line's last.
func Complete(app *kong.Node, shell, line string) (lines []string) {
	words := strings.Fields(line + "|")[1:] // the mark keeps an empty last word
	if len(words) == 0 {
		return nil
	}
	typed := strings.TrimSuffix(words[len(words)-1], "|")
	for _, o := range offers(app, words[:len(words)-1], typed) {
		if !strings.HasPrefix(o.word, typed) {
			continue
		}
		help, _, _ := strings.Cut(strings.TrimSuffix(o.help, "."), ". ")
		switch {
		case shell == "bash": // for which = starts a new word
			lines = append(lines, o.word[strings.Index(o.word, "=")+1:])
		case help == "":
			lines = append(lines, o.word)
		case shell == "zsh":
			lines = append(lines, o.word+":"+help)
		default:
			lines = append(lines, o.word+"\t"+help)
		}
	}
	return lines
}

func offers(node *kong.Node, before []string, typed string) (list []offer) {
	node, position, pending := follow(node, before)
	name, _, hasValue := strings.Cut(typed, "=")
	switch {
	case pending != nil:
		return choices("", pending.Value)
	case hasValue && flagNamed(node, name) != nil:
		return choices(name+"=", flagNamed(node, name).Value)
	case strings.HasPrefix(typed, "-"):
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			list = append(list, offer{"--" + flag.Name, flag.Help})
		}
	case position < len(node.Positional):
		return choices("", node.Positional[position])
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				list = append(list, offer{child.Name, child.Help})
			}
		}
	}
	return list
}

// follow returns the command that the words name, how many arguments it has been
// given, and the flag that waits for its value.
func follow(node *kong.Node, words []string) (_ *kong.Node, arguments int, pending *kong.Flag) {
	for _, word := range words {
		child := slices.IndexFunc(node.Children, func(c *kong.Node) bool { return c.Name == word })
		switch {
		case pending != nil:
			pending = nil
		case strings.HasPrefix(word, "-"):
			if flag := flagNamed(node, word); flag != nil && !flag.IsBool() {
				pending = flag
			}
		case child >= 0:
			node = node.Children[child]
		default:
			arguments++
		}
	}
	return node, arguments, pending
}

func flagNamed(node *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(node.AllFlags(false)...) {
		if word == "--"+flag.Name || word == "-"+string(flag.Short) {
			return flag
		}
	}
	return nil
}

func choices(prefix string, value *kong.Value) (list []offer) {
	var words []string
	if value.IsBool() {
		words = []string{"true", "false"}
	} else if value.Enum != "" {
		words = value.EnumSlice()
	}
	for _, word := range words {
		list = append(list, offer{word: prefix + word})
	}
	return list
}
