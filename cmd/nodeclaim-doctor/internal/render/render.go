// Package render prints answers for people or for programs. Every format is free of control characters, and of secrets
// that a name tells. A finding and a bundle come redacted. What the cluster stored is redacted here, since an earlier release may have written it.
package render

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Format is an output format. A pointer to one is the value of a flag.
type Format string

// The output formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	YAML     Format = "yaml"
	Markdown Format = "markdown"
)

// Formats lists the formats, for completion.
func Formats() []string { return []string{string(Text), string(JSON), string(YAML), string(Markdown)} }

// Set implements pflag.Value.
func (f *Format) Set(name string) error {
	if !slices.Contains(Formats(), name) {
		return errors.New("use text, json, yaml or markdown")
	}
	*f = Format(name)
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "format" }

// Printer writes answers. Text is coloured and wrapped only when Out is a terminal.
type Printer struct {
	Out    io.Writer
	Format Format
	// Version is the program's, which a Markdown report states.
	Version string
	// Spare is what redaction must leave of a user's rules.
	Spare []evidence.Pattern
}

// page lays out an answer for people. Titles and labels are our own words; all other text may be a node's.
type page interface {
	// begin names the whole, where a format needs that.
	begin(title string)
	// verdict heads a finding or a pool. The colour is a Select Graphic Rendition code.
	verdict(colour, name, detail string)
	heading(title string)
	subheading(name, detail string)
	paragraph(text string)
	// quote shows lines as they are.
	quote(lines []quoted)
	fields(fields []field)
}

// quoted is one line, and where it is from, if that is to be shown.
type quoted struct{ place, text string }

// field is left out when its value is empty.
type field struct{ label, value string }

// print writes data for programs, and what layOut puts on a page for people.
func (p Printer) print(data any, layOut func(page) error) error {
	var out bytes.Buffer
	var err error
	switch p.Format {
	case Text:
		err = layOut(&textPage{style: styleFor(p.Out), out: &out})
	case Markdown:
		err = layOut(markdownPage{&out})
		fmt.Fprintf(&out, "Written by nodeclaim-doctor %s. What looks like a secret is redacted; names and addresses are not.\n", codeSpan(p.Version))
	case JSON:
		err = writeJSON(&out, data)
	case YAML:
		err = writeYAML(&out, data)
	default:
		err = fmt.Errorf("unknown format %q", p.Format)
	}
	if err == nil {
		_, err = out.WriteTo(p.Out)
	}
	if err != nil {
		return fmt.Errorf("writing the answer: %w", err)
	}
	return nil
}
