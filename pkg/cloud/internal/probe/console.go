package probe

import (
	"bytes"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Console returns the evidence in a serial console's output. It is redacted with the bundle that it joins.
// If its start was cut off, the first line goes too: half a secret cannot be recognised.
func Console(output []byte, cut bool) *evidence.Bundle {
	if cut {
		_, output, _ = bytes.Cut(output, []byte("\n"))
	}
	// Azure pads its log to whole pages.
	output = bytes.ReplaceAll(output, []byte{0}, nil)
	bundle := &evidence.Bundle{FormatVersion: evidence.FormatVersion}
	if len(bytes.TrimSpace(output)) == 0 {
		bundle.Gaps = []evidence.Gap{{What: "console", Why: "it is empty so far"}}
		return bundle
	}
	bundle.Files = []evidence.File{evidence.NewFile("console", output, nil)}
	return bundle
}
