package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func encodeJSON(out *bytes.Buffer, data any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(data)
}

// nonCharacters are those that YAML refuses.
var nonCharacters = strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd")

// writeJSON redacts each string once it is encoded, so that a field added later cannot be forgotten.
func writeJSON(out *bytes.Buffer, data any) error {
	var encoded bytes.Buffer
	if err := encodeJSON(&encoded, data); err != nil {
		return err
	}
	for rest := encoded.Bytes(); ; {
		start := bytes.IndexByte(rest, '"')
		if start < 0 {
			out.Write(rest)
			return nil
		}
		end := start + 1
		for ; rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		var text string
		if err := json.Unmarshal(rest[start:end+1], &text); err != nil {
			return err
		}
		out.Write(rest[:start])
		if err := encodeJSON(out, nonCharacters.Replace(evidence.RedactNamed(text))); err != nil {
			return err
		}
		out.Truncate(out.Len() - len("\n"))
		rest = rest[end+1:]
	}
}

// writeYAML goes by way of JSON, so that both formats have the same fields in the same order.
func writeYAML(w io.Writer, data any) error {
	var asJSON bytes.Buffer
	if err := writeJSON(&asJSON, data); err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(asJSON.Bytes(), &document); err != nil {
		return err
	}
	useBlockStyle(&document)
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(&document), encoder.Close())
}

// useBlockStyle leaves text of several lines quoted: as a block, one that starts with a tab cannot be read back.
func useBlockStyle(node *yaml.Node) {
	if !strings.Contains(node.Value, "\n") {
		node.Style = 0
	}
	for _, child := range node.Content {
		useBlockStyle(child)
	}
}
