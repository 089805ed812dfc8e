package nodes

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realkubelet"
)

// recordingsVariable names a folder, in which each node's logs are saved under its subtest's name.
const recordingsVariable = "NODE_RECORDINGS"

func (n *node) hasLogged(t *testing.T, text string) bool {
	t.Helper()
	output, err := n.CloudInitOutput()
	must(t, err)
	if strings.Contains(output, text) {
		return true
	}
	journal, _ := n.Journal(t.Context()) // There is none at the very start.
	return strings.Contains(journal, text)
}

var outOfTime = regexp.MustCompile(`error execution phase preflight.*(?:deadline|rate limiter|Timeout)`)

// wasStarved is whether kubeadm gave up on an API server that was only slow. No fault does that on purpose.
func (n *node) wasStarved(t *testing.T) bool {
	t.Helper()
	output, err := n.CloudInitOutput()
	must(t, err)
	return outOfTime.MatchString(output)
}

func (n *node) awaitLog(t *testing.T, text string) {
	t.Helper()
	await(t, "the node to log "+text, func() bool { return n.hasLogged(t, text) })
}

// keepLogs saves the node's logs if that was asked for. If not, it shows the ends of the logs of a test that failed.
func (n *node) keepLogs(t *testing.T, want v1alpha1.Reason, bundle *evidence.Bundle) {
	t.Helper()
	journal, err := n.Journal(t.Context())
	must(t, err)
	output, err := n.CloudInitOutput()
	must(t, err)
	dir := os.Getenv(recordingsVariable)
	if dir == "" || n.wasStarved(t) {
		if t.Failed() {
			t.Logf("set %s to keep the whole logs. cloud-init's output ends:\n%s\nThe journal ends:\n%s", recordingsVariable, tail(output), tail(journal))
		}
		return
	}
	files := map[string]string{"journal.log": journal, "cloud-init-output.log": output, "want": string(want) + "\n"}
	if bundle != nil {
		encoded, err := json.MarshalIndent(bundle, "", " ")
		must(t, err)
		files["bundle.json"] = string(encoded) + "\n"
	}
	// A node shares the host's kernel.
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	must(t, err)
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, strings.TrimSpace(string(release)), "6.1.0-0-generic")
	}
	realkubelet.WriteFiles(t, filepath.Join(dir, filepath.Base(t.Name())), files)
}

func tail(log string) string {
	lines := strings.Split(log, "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
