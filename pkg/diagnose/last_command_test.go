package diagnose

import (
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func TestAScriptThatDiesWithoutAWordIsNamedByItsLastCommand(t *testing.T) {
	const (
		excused = "+ systemctl disable firewalld\nFailed to disable unit: Unit file firewalld.service does not exist.\n+ true\n"
		report  = "2027-01-04 01:43:50,896 - cc_scripts_user.py[WARNING]: Failed to run module scripts-user (scripts in /var/lib/cloud/instance/scripts)"
	)
	for name, test := range map[string]struct{ trace, names, spares string }{
		"a command":         {excused + "+ mountpoint -q /mnt/data\n", "`mountpoint -q /mnt/data`", "firewalld"},
		"a substitution":    {excused + "++ grep pool /etc/node.env\n++ cut -d= -f2\n+ POOL=\n", "/etc/node.env` and `cut", "firewalld"},
		"a test, then exit": {"+ mkdir /opt/site\n+ '[' -f /etc/site/ready ']'\n+ exit 1\n", "-f /etc/site/ready", "mkdir"},
		"one that says why": {"+ enroll\nenroll: error: no seat is free\n+ exit 1\n", "no seat is free", "trace ends"},
		"a trap's clean-up": {"+ enroll\nenroll: error: no seat is free\n+ rm -r /tmp/work\n", "no seat is free", "`enroll`"},
	} {
		t.Run(name, func(t *testing.T) {
			f := builtin.Diagnose(logs(test.trace + report))
			if f.Reason != api.ReasonBootstrapScriptFailed || !strings.Contains(f.Message, test.names) || strings.Contains(f.Message, test.spares) {
				t.Errorf("got %s: %s", f.Reason, f.Message)
			}
		})
	}
}

func TestKubeadmsErrorIsQuotedFromAJournalAndNotItsAdvice(t *testing.T) {
	const output = "error execution phase preflight: failed to request the cluster-info ConfigMap: client rate limiter Wait returned an error: context deadline exceeded\n" +
		"To see the stack trace of this error execute with --v=5 or higher"
	lead := now.Format(journalTime) + " web-0 "
	f := builtin.Diagnose(logs(prefixed(lead+"cloud-init[77]: ", output) + "\n" + lead + "systemd[1]: Failed to start Execute cloud user/final scripts."))
	if !strings.Contains(f.Message, "cluster-info") {
		t.Errorf("got %s: %s", f.Reason, f.Message)
	}
}
