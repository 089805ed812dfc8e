package diagnose

import (
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Each recorded fault's error is replaced by one that looks alike, and that the measurement does not explain.
func TestAMeasurementIsNamedOnlyBesideAnErrorThatItCanGive(t *testing.T) {
	recorded := map[string]*evidence.Bundle{}
	for _, r := range recordedFaults(t) {
		recorded[r.name] = r.live
	}
	for name, test := range map[string]struct{ names, was, now string }{
		"tmp-noexec":        {"noexec", "/tmp/install-monitor: Permission denied", "install-monitor: error: open /tmp/state: permission denied"},
		"image-not-cleaned": {"before this boot", "open /var/lib/kubelet/config.yaml: no such file or directory", "failed to decode: yaml: line 4: did not find expected key"},
	} {
		b := recorded[name]
		if got := builtin.Diagnose(b); !strings.Contains(got.Message, test.names) {
			t.Errorf("%s: %q is missing from: %s", name, test.names, got.Message)
		}
		for _, f := range b.Files {
			for n := range f.Lines {
				f.Lines[n].Text = strings.NewReplacer(test.was, test.now, "error failed to read", "error").Replace(f.Lines[n].Text)
			}
		}
		if got := builtin.Diagnose(b); strings.Contains(got.Message, test.names) {
			t.Errorf("%s: beside another error, it says: %s", name, got.Message)
		}
	}
}
