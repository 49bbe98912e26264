package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	// remoteOptions switch on a provider's own tools, or pull in state stored there that can.
	remoteOptions = []string{
		"mcp_servers", "container", "web_search_options", "search_parameters", "plugins", "data_sources",
		"prompt", "conversation", "previous_response_id",
	}
	// clientTools are the kinds of tool that the engine runs itself. Anthropic's have no type.
	clientTools = []string{"", "function", "custom", "namespace", "local_shell"}
	// schemaFields hold JSON Schemas, whose property names mean nothing to the provider.
	schemaFields = []string{"parameters", "input_schema", "output_schema", "schema"}
	linkFields   = []string{"url", "image_url", "file_url", "server_url", "file_id"}
)

// place is where a JSON value stands in a request.
type place struct {
	field string // of the nearest object around it
	depth int    // in objects
	data  bool   // inside a schema or a tool's arguments
}

// inspect fails unless a request asks only for a model's words. The bytes are
// forwarded as they came, since the order of a schema's properties steers the
// model; so a field that is given twice, which parsers read differently, fails too.
func inspect(body []byte) error {
	if !json.Valid(body) || !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return errors.New("it is not a JSON object")
	}
	d := json.NewDecoder(bytes.NewReader(body))
	d.UseNumber()
	_, err := inspectValue(d, place{})
	return err
}

// inspectValue reads one value, and returns it if it is a string.
func inspectValue(d *json.Decoder, at place) (string, error) {
	token, err := d.Token()
	if err != nil {
		return "", err
	}
	if !at.data && at.depth == 1 && token != nil && slices.Contains(remoteOptions, at.field) {
		return "", fmt.Errorf("it sets %q", at.field)
	}
	switch token {
	case json.Delim('{'):
		return "", inspectObject(d, at)
	case json.Delim('['):
		for d.More() {
			if _, err := inspectValue(d, at); err != nil {
				return "", err
			}
		}
		_, err := d.Token()
		return "", err
	}
	s, _ := token.(string)
	if !at.data && s != "" && slices.Contains(linkFields, at.field) && !strings.HasPrefix(s, "data:") {
		return "", fmt.Errorf("its %q names something for the provider to fetch", at.field)
	}
	return s, nil
}

func inspectObject(d *json.Decoder, at place) error {
	fields := map[string]string{}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		name = strings.ToLower(strings.ToUpper(name)) // some servers fold case, the long s and the Kelvin sign included
		if _, twice := fields[name]; twice && !at.data {
			return fmt.Errorf("it gives %.40q twice", name)
		}
		// Below the top, "input" holds the arguments that a model gave a tool.
		data := at.data || slices.Contains(schemaFields, name) || name == "input" && at.depth > 0
		if fields[name], err = inspectValue(d, place{name, at.depth + 1, data}); err != nil {
			return err
		}
	}
	kind := fields["type"]
	onClient := slices.Contains(clientTools, kind) || kind == "tool_search" && fields["execution"] == "client"
	if !at.data && at.field == "tools" && !onClient {
		return fmt.Errorf("it offers the provider's own tool %.40q", kind)
	}
	_, err := d.Token()
	return err
}
