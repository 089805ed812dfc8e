package cloud_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/awsemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/traffic"
)

// byHand runs the two shell blocks of docs/reply.md, which make a command and read its reply.
type byHand struct {
	dir    string
	blocks [][]string
}

func newByHand(t testing.TB) byHand {
	t.Helper()
	page, err := os.ReadFile("../../docs/reply.md")
	h := byHand{dir: t.TempDir(), blocks: regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1)}
	if err != nil || len(h.blocks) != 2 {
		t.Fatalf("found %d blocks: %v", len(h.blocks), err)
	}
	for _, name := range scriptParts {
		h.write(t, name, readPart(t, name))
	}
	h.run(t, h.blocks[0][1])
	return h
}

func (h byHand) write(t testing.TB, file, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(h.dir, file), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// run returns the output of a block.
func (h byHand) run(t testing.TB, block string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", block)
	command.Dir = h.dir
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", block, err)
	}
	return string(output)
}

func (h byHand) command(t testing.TB) []string {
	t.Helper()
	script, err := os.ReadFile(filepath.Join(h.dir, "command.sh"))
	if err != nil {
		t.Fatal(err)
	}
	return []string{string(script)}
}

// recordsOf returns what the script puts in its reply, before any redaction.
func recordsOf(t *testing.T, tree *nodetree.Tree) string {
	t.Helper()
	h := newByHand(t)
	output, err := tree.Run(t.Context(), h.command(t))
	if err != nil {
		t.Fatal(err)
	}
	h.write(t, "reply.txt", output.Stdout)
	return h.run(t, h.blocks[1][1])
}

func TestEachCommandIsTheLoggedScriptAndANewKey(t *testing.T) {
	t.Parallel()
	rig, commands := startAzure(t), make(chan []string, 2)
	target := rig.target(azureemulator.VM{Agent: func(script []string) nodetree.Output { commands <- script; return nodetree.Output{} }})
	var file []byte
	for _, name := range scriptParts {
		file = append(file, readPart(t, name)...)
	}
	var keys []string
	for range 2 {
		_, err := rig.client.Probe(t.Context(), target)
		wantProblem(t, err, cloud.Transient, "missing or cut short")
		lines := <-commands
		last := len(lines) - 1
		if strings.Join(lines[:last], "\n")+"\n" != string(file) || !regexp.MustCompile(`^send [A-Za-z0-9+/]{122}==$`).MatchString(lines[last]) {
			t.Errorf("the command is not the script and a key: it ends in %q", lines[last])
		}
		keys = append(keys, lines[last])
	}
	if keys[0] == keys[1] {
		t.Error("two commands have the same key")
	}
	wantIn(t, rig.log.String(), fmt.Sprintf(`"scriptSHA256"="%x"`, sha256.Sum256(file)))
}

func TestAnEarlierCommandsReplyIsRefused(t *testing.T) {
	t.Parallel()
	for _, without := range []bool{false, true} {
		rig, tree, first := startAzure(t), write(t, nodetree.Node{NoOpenSSL: without}), make(chan string, 1)
		if _, err := rig.client.Probe(t.Context(), rig.target(azureemulator.VM{Node: tree, Mangle: func(out string) string { first <- out; return out }})); err != nil {
			t.Fatal(err)
		}
		_, err := rig.client.Probe(t.Context(), rig.target(azureemulator.VM{Node: tree, Mangle: func(string) string { return <-first }}))
		wantProblem(t, err, cloud.Transient, "answers another command")
	}
}

func TestScriptEncryptsWithOldReleasesOfOpenSSL(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"openssl-1.0.2k", "openssl-1.1.1w"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, err := cluster.Tool(name)
			if err != nil {
				skipOutsideCI(t, err)
			}
			forEachToolset(t, func(t *testing.T, tools map[string]string) {
				node := nodetree.TwoRemovedFlags()
				node.Tools, tools["openssl"] = tools, path
				tree := write(t, node)
				defer wantUnchanged(t, tree)()
				wantIn(t, textOf(probeTree(t, tree), kubeletLog), "unknown flag")
			})
		})
	}
}

// opensslThat is a program that runs a shell command first, and then the real openssl unless that has exited.
func opensslThat(t *testing.T, does string) string {
	t.Helper()
	installed, err := exec.LookPath("openssl")
	path := filepath.Join(t.TempDir(), "openssl")
	if err == nil {
		err = os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\nreal='%s'\n%s\nexec \"$real\" \"$@\"\n", installed, does), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNoSecretKeyIsInOpenSSLsArgumentsOrEnvironment(t *testing.T) {
	t.Parallel()
	seen := filepath.Join(t.TempDir(), "seen")
	probeNode(t, nodetree.Node{Tools: map[string]string{"openssl": opensslThat(t, `{ echo "$*" && export -p; } >>'`+seen+`'`)}})
	text, err := os.ReadFile(seen)
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, string(text), "pkeyutl", "aes-256-ctr")
	if found := regexp.MustCompile(`PRIVATE|[A-Za-z0-9+/]{43}=`).Find(text); found != nil {
		t.Errorf("openssl was given %s", found)
	}
}

// probeInTheClear checks that a node which cannot encrypt sends measurements and no text.
func probeInTheClear(t *testing.T, node nodetree.Node) *evidence.Bundle {
	t.Helper()
	tree, rig := write(t, node), startAWS(t)
	rig.inTheClear = true
	bundle, err := rig.client.Probe(t.Context(), rig.target(awsemulator.Instance{Node: tree}))
	if err != nil {
		t.Fatal(err)
	}
	words := traffic.WordsOf(tree.Text+fmt.Sprint(node.Units, node.Curl), rig.Runs()[0].Output)
	if !slices.Contains(words, "kubelet") || rig.CheckUnreadable() == nil {
		t.Errorf("the measurements could not be read, so text could not have been either: %q", words)
	}
	if words = slices.DeleteFunc(words, func(w string) bool { return slices.Contains(traffic.MeasurementWords, w) }); len(words) > 0 {
		t.Errorf("the reply holds %q", words)
	}
	if !bundle.Host.TextWithheld || len(bundle.Files) > 0 || len(bundle.Gaps) == 0 || !strings.Contains(bundle.Gaps[0].Why, "openssl package") {
		t.Errorf("got %s", asJSON(t, bundle))
	}
	return bundle
}

func TestAnOpenSSLThatFailsAtAnyStepSendsNoText(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"ecparam", "pkey", "pkeyutl", "enc"} {
		for name, failure := range map[string]string{
			"exits with 1":        "echo 'disabled for FIPS' >&2; exit 1",
			"prints nothing":      "exit 0",
			"prints its input":    "exec cat",
			"prints half":         `"$real" "$@" | head -c 20; exit 0`,
			"fails after it ends": `"$real" "$@"; exit 1`,
		} {
			t.Run(step+" "+name, func(t *testing.T) {
				t.Parallel()
				node := nodetree.PlantedSecrets()
				node.Tools = map[string]string{"openssl": opensslThat(t, `if [ "$1" = `+step+` ]; then `+failure+`; fi`)}
				wantIn(t, fmt.Sprint(probeInTheClear(t, node).Gaps), "failed to encrypt")
			})
		}
	}
}

func TestWithoutOpenSSLANodeSendsOnlyMeasurements(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		node := nodetree.APIServerUnreachable()
		node.Tools, node.KubeletVersion = tools, "v1.34.3-swordfish"
		node.Files["/var/log/nodeclaim-doctor/swordfish.log"] = "error: swordfish\nclock\t1\nunit\tswordfish a b c d 0 0\n"
		node.Units["swordfish"] = nodetree.Unit{Active: "activating", Sub: "start", Job: "running"}
		node.Units["kubelet"] = nodetree.Unit{Active: "inactive", Sub: "dead", Job: "waiting", After: []string{"swordfish.service"}}
		want := probeNode(t, node).Host
		node.NoOpenSSL = true
		got := probeInTheClear(t, node).Host
		if got.KubeletVersion != "v1.34.3" || got.UptimeSeconds != want.UptimeSeconds || !slices.Equal(got.Disks, want.Disks) || got.Clock.Before(want.Clock) ||
			*got.APIServer != (evidence.APIServer{CurlExit: 28}) || *got.Provisioning.ExitCode != 0 || got.Provisioning.CloudInit != "done" {
			t.Errorf("got %+v", got)
		}
		want.Units[slices.IndexFunc(want.Units, func(u evidence.Unit) bool { return u.BlocksKubelet })].Name = "withheld-1"
		if !slices.Equal(got.Units, want.Units) {
			t.Errorf("the units are %v, want %v", got.Units, want.Units)
		}
		node.Curl = nodetree.Curl{}
		if server := probeInTheClear(t, node).Host.APIServer; server.HTTPStatus != 401 || server.Clock.Before(want.Clock) {
			t.Errorf("the API server's answer came as %+v", server)
		}
	})
}

func TestWithoutOpenSSLTheFindingNamesThePackage(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		node nodetree.Node
		want v1alpha1.Reason
	}{
		"a full disk":               {nodetree.DiskFull(), v1alpha1.ReasonDiskFull},
		"an unreachable API server": {nodetree.APIServerUnreachable(), v1alpha1.ReasonAPIServerUnreachable},
		"failed provisioning":       {nodetree.ProvisioningFailed(), v1alpha1.ReasonOutboundConnectivityFailed},
		"an unmapped role":          {nodetree.UnmappedRole(), v1alpha1.ReasonUndetermined},
		"removed flags":             {nodetree.TwoRemovedFlags(), v1alpha1.ReasonUndetermined},
		"a slow GPU node":           {nodetree.SlowGPU(), v1alpha1.ReasonUndetermined},
		"a failed join":             {nodetree.KubeadmJoinFailed(), v1alpha1.ReasonUndetermined},
		"nothing wrong":             {nodetree.NothingWrong(), v1alpha1.ReasonUndetermined},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.node.NoOpenSSL = true
			bundle := probeInTheClear(t, test.node)
			bundle.CollectedAt = bundle.Host.Clock
			finding := new(diagnose.Catalog).Diagnose(bundle)
			if finding.Reason != test.want {
				t.Errorf("got %s, want %s: %s", finding.Reason, test.want, finding.Message)
			}
			wantIn(t, finding.Message+finding.Fix, "openssl package")
			wantNotIn(t, finding.Message, ": .")
		})
	}
}
