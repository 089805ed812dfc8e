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
