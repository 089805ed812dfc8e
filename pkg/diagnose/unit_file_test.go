package diagnose

import (
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const dropIns = "/etc/systemd/system/kubelet.service.d/"

func TestTheSettingOfKubeletsUnitIsNamedOnlyIfItAppliesAndFits(t *testing.T) {
	const readOnly = `"command failed" err="failed to construct kubelet dependencies: mkdir /var/lib/kubelet/pki: read-only file system"`
	strict := file(dropIns+"20-site.conf", "[Service]\nProtectSystem=strict")
	for name, test := range map[string]struct {
		failure string
		files   []evidence.File
		named   bool
	}{
		"in a drop-in":            {readOnly, []evidence.File{strict}, true},
		"over the unit's own":     {readOnly, []evidence.File{strict, file("/etc/systemd/system/kubelet.service", "ProtectSystem=no")}, true},
		"undone by a later one":   {readOnly, []evidence.File{file("/usr/lib/systemd/system/kubelet.service.d/30-undo.conf", "ProtectSystem=no"), strict}, false},
		"hidden by one in /etc":   {readOnly, []evidence.File{file(dropIns+"20-site.conf", "ProtectSystem="), file("/usr/lib/systemd/system/kubelet.service.d/20-site.conf", "ProtectSystem=strict")}, false},
		"of another unit":         {readOnly, []evidence.File{file("/etc/systemd/system/agent.service.d/20-site.conf", "ProtectSystem=strict")}, false},
		"beside some other error": {`"command failed" err="failed to parse kubelet flag: unknown flag: --colour"`, []evidence.File{strict}, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := builtin.Diagnose(live(evidence.Bundle{Files: append(journal(at(200, test.failure), at(2, test.failure)), test.files...)}))
			if named := strings.Contains(f.Message, "ProtectSystem=strict in "+strict.Name); named != test.named || !named && strings.Contains(f.Message, "ProtectSystem") {
				t.Errorf("got %s: %s", f.Reason, f.Message)
			}
		})
	}
}

func TestTheFileOfKubeletsCommandIsNamedOnlyIfNoDropInIsMissing(t *testing.T) {
	const failure = `"command failed" err="failed to run Kubelet: no client provided, cannot use webhook authentication"`
	stock := file(dropIns+"10-kubeadm.conf", "[Service]\nExecStart=\nExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS")
	for missing, named := range map[string]bool{"/var/lib/kubelet/config.yaml": true, dropIns + "90-image.conf": false} {
		f := builtin.Diagnose(live(evidence.Bundle{
			Files: append(journal(at(200, failure), at(2, failure)), stock), Gaps: []evidence.Gap{{What: missing, Why: "it did not fit in the reply"}},
		}))
		if strings.Contains(f.Message, stock.Name) != named {
			t.Errorf("without %s, got %s: %s", missing, f.Reason, f.Message)
		}
	}
}
