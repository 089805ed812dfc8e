// Package saved holds the properties of diagnose over all the forms in which evidence is saved.
package saved

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/saved"
)

var seed = flag.Uint64("seed", 1, "the seed of the property tests")

// trials runs a test so many times, each with random numbers of its own.
func trials(t *testing.T, count int, test func(t *testing.T, random *rand.Rand)) {
	for i := range count {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			test(t, rand.New(rand.NewPCG(*seed, uint64(i))))
		})
	}
}

func pick[T any](random *rand.Rand, all ...T) T { return all[random.IntN(len(all))] }

// diagnoseFiles gives the texts to diagnose as the files of a folder.
func diagnoseFiles(t *testing.T, texts ...string) diagnose.Finding {
	t.Helper()
	dir := t.TempDir()
	for i, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("file-", i)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var catalog diagnose.Catalog
	bundle, err := evidence.Read(t.Context(), []string{dir}, evidence.ReadOptions{Sieve: catalog.Sieve})
	if err != nil {
		t.Fatal(err)
	}
	return catalog.Diagnose(bundle)
}

var recordedBoot = sync.OnceValue(func() []saved.Entry {
	return saved.ParseJournal(string(saved.Must(os.ReadFile("../../pkg/diagnose/testdata/healthy-boot.log"))))
})

// boot is the journal of one machine.
type boot []saved.Entry

// newBoot is the recorded boot, on another host and at another time.
func newBoot(host string, later time.Duration) boot {
	b := slices.Clone(recordedBoot())
	for i := range b {
		was := b[i].Time
		b[i].Time, b[i].Host = was.Add(later), host
		b[i].Message = strings.NewReplacer("web-0", host, was.Format("15:04:05"), b[i].Time.Format("15:04:05")).Replace(b[i].Message)
	}
	return b
}

// before returns the entries that precede the first one with a phrase.
func (b boot) before(phrase string) boot {
	return slices.Clip(b[:slices.IndexFunc(b, func(e saved.Entry) bool { return strings.Contains(e.Message, phrase) })])
}

// then adds a program's message, some seconds after the last. One of kubelet's starts with its level and its file.
func (b boot) then(seconds int, program, message string) boot {
	e := saved.Entry{Time: b[len(b)-1].Time.Add(time.Duration(seconds) * time.Second), Host: b[0].Host, Program: program, PID: "1"}
	if e.Message = strings.ReplaceAll(message, "HOST", e.Host); program == "kubelet" {
		e.PID, e.Message = "1025", e.Message[:1]+e.Time.Format("0102 15:04:05.000000")+"    1025"+e.Message[1:]
	}
	return append(b, e)
}

// repeats adds a message of kubelet's every five seconds, for two minutes.
func (b boot) repeats(message string) boot {
	for range 24 {
		b = b.then(5, "kubelet", message)
	}
	return b
}

// failures turn a healthy boot into one whose node is not Ready when its journal ends.
var failures = []struct {
	name string
	of   func(b boot, random *rand.Rand) boot
}{
	{"stalls anywhere", func(b boot, random *rand.Rand) boot {
		return b[:3+random.IntN(len(b.before("Successfully registered"))-3)]
	}},
	{"has a bad flag", func(b boot, _ *rand.Rand) boot {
		return b.before("Kubelet version").then(1, "kubelet", `E run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: --cloud-config"`)
	}},
	{"is refused", func(b boot, _ *rand.Rand) boot {
		return b.before("Successfully registered").repeats(`E kubelet_node_status.go:107] "Unable to register node with API server" ` +
			`err="Post \"https://api.example.com:6443/api/v1/nodes\": dial tcp 192.0.2.1:6443: connect: connection refused" node="HOST"`)
	}},
	{"never gets a CNI", func(b boot, _ *rand.Rand) boot {
		return b.before("just became ready").repeats(`E kubelet.go:3011] "Container runtime network not ready" ` +
			`networkReady="NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized"`)
	}},
	{"turns NotReady", func(b boot, _ *rand.Rand) boot {
		return b.then(200, "kubelet", `I setters.go:543] "Node became not ready" node="HOST" condition={"type":"Ready","status":"False","reason":"KubeletNotReady",`+
			`"message":"PLEG is not healthy: pleg was last seen active 3m5s ago; threshold is 3m0s"}`)
	}},
	{"is cut off", func(b boot, _ *rand.Rand) boot {
		return b.repeats(`E controller.go:195] "Failed to update lease" err="Put \"https://api.example.com:6443/apis/coordination.k8s.io/v1/namespaces/` +
			`kube-node-lease/leases/HOST?timeout=10s\": context deadline exceeded"`)
	}},
	{"is stopped", func(b boot, _ *rand.Rand) boot {
		return b.then(90, "systemd", "Stopped kubelet.service - kubelet: The Kubernetes Node Agent.")
	}},
	{"hangs after a restart", func(b boot, _ *rand.Rand) boot {
		return b.then(90, "kubelet", `I server.go:529] "Kubelet version" kubeletVersion="v1.34.3"`)
	}},
}
