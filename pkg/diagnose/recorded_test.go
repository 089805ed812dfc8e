package diagnose

import (
	"archive/zip"
	"cmp"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const setUpLog = "/var/log/cloud-init-output.log"

// A recording is what one of the faults of test/nodes left behind. docs/development.md says how to add one.
type recording struct {
	name string
	want api.Reason
	// live is what the controller kept, and saved is the two whole logs that a person would copy.
	live, saved *evidence.Bundle
}

func recordedFaults(t *testing.T) (all []recording) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	archive, err := zip.OpenReader("testdata/recorded-faults.zip")
	must(err)
	defer archive.Close()
	folders, err := fs.ReadDir(archive, ".")
	must(err)
	for _, folder := range folders {
		text := func(name string) string {
			content, err := fs.ReadFile(archive, path.Join(folder.Name(), name))
			must(err)
			return string(content)
		}
		kept, err := evidence.Load(strings.NewReader(text("bundle.json")))
		must(err)
		saved := &evidence.Bundle{Files: []evidence.File{file("journal.log", text("journal.log")), file(setUpLog, text("cloud-init-output.log"))}}
		all = append(all, recording{folder.Name(), api.Reason(strings.TrimSpace(text("want"))), kept, saved})
	}
	return all
}

// survivedStep puts a step that fails, and is excused, before the first one of the recorded user data. It is nil if none ran.
func survivedStep(b evidence.Bundle, bystander string, _ time.Time) *evidence.Bundle {
	i := slices.IndexFunc(b.Files, func(f evidence.File) bool { return f.Name == setUpLog })
	if i < 0 {
		return nil
	}
	lines := slices.Clone(b.Files[i].Lines)
	first := slices.IndexFunc(lines, func(l evidence.Line) bool { return strings.HasPrefix(l.Text, "+ mkdir -p /etc/cni") })
	if first < 0 {
		return nil
	}
	step := file("", "+ /opt/site/optional.sh\n"+bystander+"\n+ true").Lines
	for j := range step {
		step[j].Number += lines[first].Number - 1
	}
	for j := first; j < len(lines); j++ {
		lines[j].Number += len(step)
	}
	b.Files = slices.Clone(b.Files)
	b.Files[i].Lines = slices.Insert(lines, first, step...)
	return &b
}

func otherUnit(b evidence.Bundle, bystander string, at time.Time) *evidence.Bundle {
	if b.Host != nil {
		host := *b.Host
		host.Units = append(slices.Clip(host.Units), evidence.Unit{Name: "backup-agent", Load: "loaded", Active: "failed"})
		b.Host = &host
	}
	b.Files = append(slices.Clip(b.Files), file("journal/backup-agent", prefixed(at.Format(journalTime)+" "+hostOf(b)+" backup-agent[78]: ", bystander)))
	return &b
}

func podLog(b evidence.Bundle, bystander string, at time.Time) *evidence.Bundle {
	b.Files = append(slices.Clip(b.Files), file("0.log", prefixed(at.Format(time.RFC3339)+" stderr F ", bystander)))
	return &b
}

func hostOf(b evidence.Bundle) string {
	for _, f := range b.Files {
		if strings.HasPrefix(f.Name, "journal") && len(f.Lines) > 0 {
			return strings.Fields(f.Lines[0].Text)[1]
		}
	}
	return "web-0"
}

// fromLogsAlone are the answers of the saved logs that lack the measurement or the file which names the fault. Others may be Undetermined.
var fromLogsAlone = map[string]api.Reason{
	"agent-start-deadlock":  api.ReasonKubeletFileMissing,
	"binary-not-executable": api.ReasonKubeletFileMissing,
	"cloud-init-disabled":   api.ReasonKubeletFileMissing,
	"dependency-fails":      api.ReasonBootstrapScriptFailed,
	"lock-never-freed":      api.ReasonKubeletFileMissing,
	"proxy-has-no-route":    api.ReasonAPIServerUnreachable,
	"script-hangs":          api.ReasonKubeletFileMissing,
	"unit-without-network":  api.ReasonAPIServerDNSFailed,
}

func TestRecordedFaults(t *testing.T) {
	for _, r := range recordedFaults(t) {
		if got := builtin.Diagnose(r.live); got.Reason != r.want {
			t.Errorf("%s: got %s (%s), want %s", r.name, got.Reason, got.Message, r.want)
		}
		if got, want := builtin.Diagnose(r.saved), cmp.Or(fromLogsAlone[r.name], r.want); got.Reason != want && got.Reason != api.ReasonUndetermined {
			t.Errorf("%s, saved: got %s (%s), want %s", r.name, got.Reason, got.Message, want)
		}
	}
}

// showNoStandstill are the faults whose saved logs do not show that the join has stopped, so that any other error may be why.
// In the last, kubeadm has warned of its proxy and says no more, so any request that fails is put down to that.
var showNoStandstill = []string{"registration-off-by-flag", "registration-off-in-drop-in", "proxy-left-exported"}

func TestARecordedFaultKeepsItsAnswerBesideAnyBystander(t *testing.T) {
	forms := map[string]func(evidence.Bundle, string, time.Time) *evidence.Bundle{"an excused step": survivedStep, "another unit": otherUnit, "a pod's log": podLog}
	// A unit that traces a script may be the set-up itself.
	all := slices.DeleteFunc(bystanderRules(), func(r *rules.Rule) bool { return builtin.answer(logs(r.Examples[0])).Writers&read.Trace != 0 })
	for seed, r := range recordedFaults(t) {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			var bundles []*evidence.Bundle
			if r.live.Host != nil && !r.live.Host.TextWithheld {
				bundles = append(bundles, r.live)
			}
			if !slices.Contains(showNoStandstill, r.name) {
				bundles = append(bundles, r.saved)
			}
			random := rand.New(rand.NewPCG(2, uint64(seed)))
			for _, b := range bundles {
				alone := builtin.answer(b)
				for _, i := range random.Perm(len(all))[:min(*bystanders, len(all))] {
					for _, form := range slices.Sorted(maps.Keys(forms)) {
						mixed := forms[form](*b, exampleTag.ReplaceAllString(all[i].Examples[0], ""), r.live.CollectedAt.Add(-5*time.Second))
						if mixed == nil {
							continue
						}
						if got := builtin.answer(mixed).reason(); got != alone.reason() && (alone.choice.Root == nil || !mayBringAbout(got, alone.choice.Root.Rule)) {
							t.Errorf("beside %s in %s (live: %t), got %s, want %s", all[i].Name, form, b == r.live, got, alone.reason())
						}
					}
				}
			}
		})
	}
}
