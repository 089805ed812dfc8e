// Package evidence holds what was collected about one node's attempt to join,
// reads it from the shapes that people save it in, and removes secrets from it.
package evidence

import "time"

// FormatVersion is the version of the saved form of a Bundle.
const FormatVersion = 1

// Bundle is everything known about one attempt to join. Any part may be absent.
type Bundle struct {
	FormatVersion int `json:"formatVersion"`
	// Subject names the stuck object, as in "nodeclaim/default-x7k2p".
	Subject string `json:"subject,omitempty"`
	// CollectedAt is the collector's clock. It is zero for files read offline.
	CollectedAt time.Time `json:"collectedAt,omitzero"`

	Objects  []Object  `json:"objects,omitempty"`
	Events   []Event   `json:"events,omitempty"`
	Provider *Provider `json:"provider,omitempty"`
	Instance *Instance `json:"instance,omitempty"`
	Host     *Host     `json:"host,omitempty"`
	Files    []File    `json:"files,omitempty"`
	Gaps     []Gap     `json:"gaps,omitempty"`

	// LastPlaceholder is the highest number of a placeholder, or zero if Merge has not needed it yet.
	LastPlaceholder int `json:"-"`
}

// Provider is the Karpenter provider that made the claim. A managed one cannot be seen.
type Provider struct {
	// Version is its release, as in "v1.7.2".
	Version string `json:"version"`
}

// File is a log, a configuration file or a command's output, as plain text lines.
type File struct {
	// Name is where the text came from: a path, "journal/<unit>" or "console".
	// It is for display; what a file holds is told from its lines.
	Name  string `json:"name"`
	Lines []Line `json:"lines,omitempty"`
	// Dropped counts the lines that were left out to bound the size.
	Dropped int `json:"dropped,omitempty"`
	// WrappedAt is the width at which a terminal or a chat had broken the lines, which have been joined again.
	WrappedAt int `json:"wrappedAt,omitempty"`
}

// Line is one line of a File. Lines are in the order in which they were written.
// Of a line that recurs, at least the first and the last occurrence are kept.
type Line struct {
	// Number counts from 1 in the original. Text unpacked from one line shares its number.
	Number int    `json:"number"`
	Text   string `json:"text"`
	// Repeats counts the like lines before this one that were folded into it.
	Repeats int `json:"repeats,omitempty"`
}

// Gap is something that could not be read.
type Gap struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Sieve sorts the lines of a file that is too large to keep whole. Lines that
// matter for the same purpose get the same class, and all others get zero.
type Sieve func(line []byte) (class uint64)
