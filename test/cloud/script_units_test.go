package cloud_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

func journalOf(program string, lines ...string) string {
	journal := nodetree.NewJournal(time.Minute)
	for _, line := range lines {
		journal.Print(program, line)
	}
	return journal.String()
}

func unitsThat(bundle *evidence.Bundle, holds func(evidence.Unit) bool) (names []string) {
	for _, unit := range bundle.Host.Units {
		if holds(unit) {
			names = append(names, unit.Name)
		}
	}
	slices.Sort(names)
	return names
}

func TestScriptReportsTheJobsThatKubeletWaitsFor(t *testing.T) {
	t.Parallel()
	const disk = `dev-disk-by\x2dlabel-data.device`
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		waiting := func(after ...string) nodetree.Unit {
			return nodetree.Unit{Active: "inactive", Sub: "dead", Job: "waiting", After: after}
		}
		starting := nodetree.Unit{Active: "activating", Sub: "start", Job: "running"}
		node := nodetree.AKS("v1.34.3", nodetree.NewJournal(0))
		node.Tools = tools
		node.Units["kubelet"] = waiting("containerd.service", "network-online.target", "data.mount", "secure-tls-bootstrap.service")
		node.Units["network-online.target"] = waiting("vpn.service")
		node.Units["data.mount"] = waiting(disk)
		node.Units[disk] = nodetree.Unit{Active: "inactive", Sub: "dead", Job: "running"}
		node.Units["vpn"], node.Units["secure-tls-bootstrap"], node.Units["apt-daily"] = starting, starting, starting
		node.Journals["vpn"] = journalOf("vpn.sh", "+ vpn up --key plnt", "Waiting for the tunnel")
		node.Journals[disk] = journalOf("systemd", "Expecting device "+disk)
		node.Journals["secure-tls-bootstrap"] = journalOf("aks-secure-tls-bootstrap-client", "failed to get a nonce: context deadline exceeded")

		bundle := probeNode(t, node)
		blocking := unitsThat(bundle, func(u evidence.Unit) bool { return u.BlocksKubelet })
		if diff := cmp.Diff([]string{disk, "secure-tls-bootstrap", "vpn"}, blocking); diff != "" || len(bundle.Gaps) > 0 {
			t.Error(diff, bundle.Gaps)
		}
		wantIn(t, textOf(bundle, "journal/vpn"), "Waiting for the tunnel")
		wantIn(t, textOf(bundle, "journal/"+disk), "Expecting device")
		wantIn(t, textOf(bundle, "journal/secure-tls-bootstrap"), "failed to get a nonce")
		wantNotIn(t, asJSON(t, bundle), "plnt", "apt-daily")

		// Once kubelet's own job runs, nothing is in its way.
		node.Units["kubelet"] = nodetree.Unit{Active: "activating", Sub: "start-pre", Job: "running", After: []string{"vpn.service"}}
		wantNotIn(t, asJSON(t, probeNode(t, node)), "blocksKubelet")
	})
}

func TestScriptReportsFailedUnits(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		node := nodetree.TwoRemovedFlags()
		node.Tools = tools
		node.Units["bind-mount"] = nodetree.Unit{Active: "failed", Sub: "failed", Result: "exit-code"}
		node.Units["agent"] = nodetree.Unit{Active: "activating", Sub: "auto-restart", Result: "exit-code", Restarts: 3}
		node.Journals["bind-mount"] = journalOf("mount", append(slices.Repeat([]string{"probing"}, 100), "special device /dev/sdb1 does not exist")...)
		node.Journals["agent"] = journalOf("agent", "no licence")
		bundle := probeNode(t, node)
		failed := unitsThat(bundle, func(u evidence.Unit) bool { return u.Result == "exit-code" })
		if diff := cmp.Diff([]string{"agent", "bind-mount", "kubelet"}, failed); diff != "" {
			t.Error(diff)
		}
		wantIn(t, textOf(bundle, "journal/bind-mount"), "/dev/sdb1 does not exist")
		wantIn(t, textOf(bundle, "journal/agent"), "no licence")
		wantIn(t, textOf(bundle, kubeletLog), "unknown flag")
	})
}

func TestScriptReadsUsersOwnLogs(t *testing.T) {
	t.Parallel()
	const folder = "/var/log/nodeclaim-doctor/"
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		node := nodetree.NothingWrong()
		node.Tools = tools
		node.Files[folder+"site set-up.log"] = "+ enrol plnt\nenrolment was rejected\n"
		node.Files[folder+"notes.txt"] = "error: plnt\n"
		bundle := probeNode(t, node)
		wantIn(t, textOf(bundle, folder+"site set-up.log"), "+ enrol plnt", "enrolment was rejected")
		wantNotIn(t, asJSON(t, bundle), "plnt", `"gaps"`)

		for i := range 5 {
			node.Files[fmt.Sprint(folder, i, ".log")] = "started\n"
		}
		tree := write(t, node)
		if err := os.Chtimes(filepath.Join(tree.Root, folder, "site set-up.log"), time.Time{}, time.Now()); err != nil {
			t.Fatal(err)
		}
		bundle = probeTree(t, tree)
		wantIn(t, textOf(bundle, folder+"site set-up.log"), "enrolment was rejected")
		wantIn(t, fmt.Sprint(bundle.Gaps), "more than five logs")
		if read := strings.Count(recordsOf(t, tree), "file\t"+folder); read != 5 {
			t.Errorf("%d logs were read", read)
		}
	})
}
