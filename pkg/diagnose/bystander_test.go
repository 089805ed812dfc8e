package diagnose

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

var bystanders = flag.Int("bystanders", 3, "how many examples to set beside each of kubelet's faults")

var exampleTag = regexp.MustCompile(`(?m)^(?:\S+Z web-0 )?[\w.-]+\[\d+\]: `)

// bystanderForms put an error that is no part of the join beside a journal that begins at the given time.
var bystanderForms = map[string]func(journal, bystander string, start time.Time) *evidence.Bundle{
	"a script that went on": func(journal, bystander string, start time.Time) *evidence.Bundle {
		for i := range 130 {
			bystander += fmt.Sprintf("\n+ install %c%c /opt/bin", 'a'+i%26, 'a'+i/26)
		}
		return logs(prefixed(start.Add(-time.Second).Format(journalTime)+" web-0 cloud-init[77]: ", bystander) + "\n" + journal)
	},
	"another unit": func(journal, bystander string, start time.Time) *evidence.Bundle {
		return logs(journal + "\n" + prefixed(start.Add(time.Minute).Format(journalTime)+" web-0 backup-agent[78]: ", bystander))
	},
	"a container's log": func(journal, bystander string, start time.Time) *evidence.Bundle {
		return logs(journal, prefixed(start.Add(time.Minute).Format(time.RFC3339)+" stderr F ", bystander))
	},
	"kubectl logs": func(journal, bystander string, _ time.Time) *evidence.Bundle {
		return logs(journal, "$ kubectl logs -n shop cart-0\n"+bystander)
	},
}

// mayBringAbout is whether the rules declare a way from some cause that the evidence shows to a fault.
func mayBringAbout(origin api.Reason, fault *rules.Rule) bool {
	return slices.ContainsFunc(rules.Builtin().Rules, func(r *rules.Rule) bool {
		return r.Cause.Reason == origin && (slices.Contains(r.Explains, fault.Cause.Reason) ||
			slices.Contains(fault.Follows, string(origin)) || slices.Contains(fault.Follows, string(r.Cause.Stage)))
	})
}

// bystanderRules leaves out a set-up that gave up and what a provisioner says, which are part of the join.
func bystanderRules() []*rules.Rule {
	return slices.DeleteFunc(lineRules(), func(r *rules.Rule) bool {
		alone := new(Catalog).answer(logs(r.Examples[0]))
		return alone.Has(rules.GaveUp|rules.ExitCode|rules.Registered) || alone.Writers&(read.Provisioner|read.Kubeadm) != 0
	})
}

func TestWhatStopsKubeletIsTheAnswerBesideAnyBystander(t *testing.T) {
	boot, all := healthyBoot(), bystanderRules()
	eachExample(t, func(t *testing.T, fault *rules.Rule, example string, random *rand.Rand) {
		lines := longestBoot(fault)
		own, dated := inJournal(example, "web-0", boot.timeAt(lines).Add(time.Second))
		if !dated || !strings.HasPrefix(example, "kubelet[") || fault.Strength > rules.Coded {
			return
		}
		for _, i := range random.Perm(len(all))[:min(*bystanders, len(all))] {
			for _, form := range slices.Sorted(maps.Keys(bystanderForms)) {
				b := bystanderForms[form](boot.text(lines)+"\n"+own, exampleTag.ReplaceAllString(all[i].Examples[0], ""), boot.timeAt(0))
				if random.IntN(2) == 0 {
					b.CollectedAt = boot.timeAt(lines).Add(70 * time.Second)
				}
				if f := builtin.Diagnose(b); f.Reason != fault.Cause.Reason && !mayBringAbout(f.Reason, fault) {
					t.Errorf("beside %s in %s (live: %t), got %s", all[i].Name, form, !b.CollectedAt.IsZero(), f.Reason)
				}
			}
		}
	})
}

func TestShortBystanders(t *testing.T) {
	const (
		denied    = "cloud-init[77]: An error occurred (AccessDenied) when calling the GetObject operation: Access Denied\n"
		deadProxy = `"Unable to register node with API server" err="Post \"https://api.example.com/api/v1/nodes\": proxyconnect tcp: dial tcp 192.0.2.8:3128: i/o timeout"`
		noName    = `"Unable to register node with API server" err="Post \"https://api.example.com/api/v1/nodes\": dial tcp: lookup api.example.com: no such host"`
		noSpace   = "write /data/cache/0017.tmp: no space left on device"
	)
	lookups := strings.Repeat("+ nslookup web.hcp.uksouth.azmk8s.io\n+ sleep 1\n", 9)
	ready := at(60, registeredLine) + at(50, `"Fast updating node status as it just became ready"`)
	run(t, []scenario{
		{name: "a denial before a kubelet that exits", reason: api.ReasonKubeletFlagUnknown, bundle: logs(denied + at(60, unknownFlag))},
		{name: "a denial before a 401", reason: api.ReasonNodeUnauthorized, avoids: []string{"GetObject"},
			bundle: logs(denied + at(60, `"Unable to register node with API server" err="Unauthorized"`))},
		{name: "a denial on a node that is Ready", reason: api.ReasonHealthy,
			bundle: logs(ready + strings.Replace(at(40, ""), "kubelet[812]: \n", denied, 1))},
		{name: "a stale signature, which explains a 401", reason: api.ReasonClockSkew,
			bundle: logs(strings.Replace(at(300, "Signature expired: 20251231T230000Z is now earlier than 20251231T234100Z"), "kubelet[812]", "cloud-init[77]", 1) +
				at(60, `"Unable to register node with API server" err="Unauthorized"`))},
		{name: "metadata that is out of reach, which explains a plugin's failure", reason: api.ReasonInstanceMetadataUnavailable,
			bundle: logs("cloud-init[77]: + curl -m 5 http://169.254.169.254/latest/api/token\ncloud-init[77]: curl: (28) Connection timed out after 5001 milliseconds\n" +
				at(60, `"Unable to register node with API server" err="getting credentials: exec: executable aws failed with exit code 255"`))},
		{name: "a line beside a set-up that loops", reason: api.ReasonAPIServerDNSFailed, bundle: logs(noSpace, lookups)},
		{name: "a Service that does not resolve", reason: api.ReasonUndetermined,
			bundle: logs(`Post "https://stock.shop.svc.cluster.local/api/v1/items": dial tcp: lookup stock.shop.svc.cluster.local: no such host`)},
		{name: "a full disk that left a file empty", reason: api.ReasonDiskFull, bundle: logs("/dev/root  29G  29G  0 100% /",
			at(60, `"command failed" err="unable to load client CA file /etc/pki/ca.crt: data does not contain any valid RSA or ECDSA certificates"`))},
		{name: "a denial that user data survived", reason: api.ReasonProxyMisconfigured, bundle: logs(denied + at(60, deadProxy))},
		{name: "a denial that ended it", reason: api.ReasonNodeCloudAccessDenied, bundle: logs(denied + "cloud-init[77]: " + scriptsFailed + "\n" + at(60, deadProxy))},
		{name: "a line of no known program", reason: api.ReasonAPIServerDNSFailed, bundle: logs(noSpace, at(60, noName))},
		{name: "such a line, if it explains kubelet's", reason: api.ReasonDiskFull, bundle: logs(noSpace, at(60, noCALine))},
	})
}

func TestWhatOnlyLooksLikeABystander(t *testing.T) {
	const (
		denied    = "+ aws s3 cp s3://site/join.sh /opt\nfatal error: An error occurred (AccessDenied) when calling the GetObject operation: Access Denied\n"
		noName    = "+ curl -fsS https://api.example.com:6443/healthz\ncurl: (6) Could not resolve host: api.example.com\n"
		noSpace   = "write /var/lib/site/image.tar: no space left on device"
		preflight = "+ kubeadm join --config /run/kubeadm/join.yaml\n[preflight] Running pre-flight checks\n"
	)
	output := func(text string) *evidence.Bundle {
		return &evidence.Bundle{Files: []evidence.File{file(setUpLog, text)}}
	}
	inJournal := func(program, text string) string {
		return prefixed(now.Format(journalTime)+" web-0 "+program+"[77]: ", strings.TrimSpace(text)) + "\n"
	}
	run(t, []scenario{
		{name: "an excused error", reason: api.ReasonUndetermined, bundle: output(denied + "+ true\n+ /opt/install-sensor.sh")},
		{name: "an error before the join", reason: api.ReasonUndetermined, bundle: output(denied + preflight)},
		{name: "an error in a loop", reason: api.ReasonAPIServerDNSFailed, bundle: output(strings.Repeat("+ true\n+ sleep 5\n"+noName, 3) + "+ true\n+ sleep 5")},
		{name: "an error that a handler prints", reason: api.ReasonDiskFull,
			bundle: output("+ tail /var/log/install.log\n" + noSpace + "\n+ true\n+ echo failed\nfailed\n+ exit 1\n" + scriptsFailed)},
		{name: "another shell beside user data", reason: api.ReasonUndetermined, bundle: logs(inJournal("cloud-init", preflight) + inJournal("sh", noSpace))},
		{name: "another shell beside user data that failed in kubeadm", reason: api.ReasonAPIServerUnreachable, bundle: &evidence.Bundle{Files: []evidence.File{
			file("journal.log", inJournal("sh", noSpace)),
			file(setUpLog, preflight+`error execution phase preflight: Get "https://api.example.com:6443/api/v1": dial tcp 192.0.2.1:6443: i/o timeout`+"\n"+scriptsFailed),
		}}},
		{name: "an excused download of the file that is missed", reason: api.ReasonNodeCloudAccessDenied, bundle: &evidence.Bundle{Files: []evidence.File{
			file(setUpLog, strings.Replace(denied, "/opt", "/etc/pki/ca.crt", 1)+"+ true\n+ /opt/start.sh"), file("journal.log", at(60, noCALine)),
		}}},
		{name: "an excused download of another file", reason: api.ReasonKubeletFileMissing, bundle: &evidence.Bundle{Files: []evidence.File{
			file(setUpLog, denied+"+ true\n+ /opt/start.sh"), file("journal.log", at(60, noCALine)),
		}}},
		{name: "kubelet's last exit, long before the set-up gave up on it", reason: api.ReasonKubeletFlagUnknown,
			bundle: logs(at(230, unknownFlag) + inJournal("cloud-init", "error execution phase kubelet-start: timed out waiting for the condition") +
				inJournal("systemd", "Failed to start Execute cloud user/final scripts."))},
		{name: "a shell that is the set-up", reason: api.ReasonDiskFull,
			bundle: logs(inJournal("cloud-init", "+ systemctl start --no-block join\nCloud-init v. 24.1 finished") + inJournal("sh", noSpace))},
	})
}
