package config

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Layer is one config.yml of several that hold together.
type Layer struct {
	File
	// Enforced is set for the policy of the input `extends`, which the other files cannot loosen.
	Enforced bool
	// keys are those that it gives a value, be that the default.
	keys     []string
	patterns []typedPattern
}

// ParseLayer reads a config.yml that is to be merged. With an error, it has the defaults.
func ParseLayer(name string, data []byte) (Layer, error) {
	layer := Layer{File: DefaultFile()}
	if err := DecodeYAML(name, data, &layer.File); err != nil {
		return Layer{File: DefaultFile()}, err
	}
	top := topNode(data)
	layer.patterns = typedPatterns(name, top)
	layer.Warnings = narrowPatterns(layer.patterns)
	for pair := range slices.Chunk(top.Content, 2) {
		if pair[1].Tag != "!!null" {
			layer.keys = append(layer.keys, pair[0].Value)
		}
	}
	return layer, nil
}

// topNode returns the mapping of a valid file, which is empty if the file is.
func topNode(data []byte) *yaml.Node {
	decoder := yaml.NewDecoder(strings.NewReader(yamlText(data)))
	for {
		var doc yaml.Node
		if decoder.Decode(&doc) != nil {
			return &yaml.Node{}
		}
		if doc.Content[0].Kind == yaml.MappingNode {
			return doc.Content[0]
		}
	}
}

var extendsLine = regexp.MustCompile(`(?im)^[ \t]*["']?extends?["']?[ \t]*:`)

// SalvageExtends finds the shared policy that a broken config.yml names. known is
// false if the file seems to name one, and it cannot be told which.
func SalvageExtends(data []byte) (_ Source, known bool) {
	content := yamlText(data)
	found := extendsLine.FindAllStringIndex(content, -1)
	if len(found) != 1 {
		return "", len(found) == 0
	}
	value, _, _ := strings.Cut(content[found[0][1]:], "\n")
	file, err := ParseFile(FileName, []byte("extends: "+value))
	return file.Extends, err == nil && file.Extends != ""
}

// Sets reports whether the file gives a key a value.
func (l Layer) Sets(key string) bool { return slices.Contains(l.keys, key) }

// Merge lays each file over those before it. A key that a file sets replaces the
// earlier value, except that rules add up, and that a key with keys of its own, such
// as inputs, is merged by those. An empty one of that kind drops the earlier ones.
func Merge(layers ...Layer) File {
	merged := DefaultFile()
	into := reflect.ValueOf(&merged).Elem()
	for _, layer := range layers {
		merged.yieldTo(layer)
		merged.Warnings = append(merged.Warnings, layer.Warnings...)
		for field, value := range reflect.ValueOf(layer.File).Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			switch earlier := into.FieldByIndex(field.Index); {
			case !layer.Sets(key):
			case key == "rules":
				earlier.Set(reflect.AppendSlice(earlier, value))
			case value.Kind() == reflect.Map && value.Len() > 0:
				both := reflect.MakeMap(value.Type())
				for _, entries := range []reflect.Value{earlier, value} {
					for name, entry := range entries.Seq2() {
						both.SetMapIndex(name, entry)
					}
				}
				earlier.Set(both)
			default:
				earlier.Set(value)
			}
		}
	}
	return merged
}

// yieldTo drops the inputs that would undo those of a later file.
func (f *File) yieldTo(later Layer) {
	f.Inputs = maps.Clone(f.Inputs)
	if later.Enforced && later.Inputs["max-cost-usd"] != "" && later.Inputs["prices"] == "" && f.Inputs["prices"] != "" {
		delete(f.Inputs, "prices")
		f.Warnings = append(f.Warnings, "the prices in "+FileName+" are not taken, since the max-cost-usd of the input extends rests on them; to use them, set prices there")
	}
	if partVendors(f.Inputs["engine"], later.Inputs["engine"]) {
		delete(f.Inputs, "model")
	}
}

// partVendors reports whether two engines are named, and one cannot run the other's models.
func partVendors(one, other string) bool {
	return one != "" && other != "" && vendorOf(strings.ToLower(one)) != vendorOf(strings.ToLower(other))
}
