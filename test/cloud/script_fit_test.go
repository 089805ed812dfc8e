package cloud_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

// gibberish returns words that neither fold nor compress.
func gibberish(random *rand.Rand, words int) string {
	text := make([]byte, words*8)
	for i := range text {
		if text[i] = byte('a' + random.IntN(26)); i%8 == 0 {
			text[i] = ' '
		}
	}
	return string(text[1:])
}

func TestScriptKeepsWhatMattersWhenLittleFits(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		random := rand.New(rand.NewPCG(1, 2))
		var noise []string
		for range 60 {
			noise = append(noise, `"Sync failed" err="`+gibberish(random, 10)+`"`)
		}
		journal := nodetree.NewJournal(time.Hour)
		for round := range 20 {
			for i, line := range noise {
				journal.Kubelet('E', "noise.go:1", line)
				if round == 10 && i == 30 {
					journal.Kubelet('I', "csr.go:270", "certificate signing request csr-8x2lq is issued")
					journal.Kubelet('E', "rare.go:1", `"Once" err="`+strings.Repeat("wrapped: ", 2000)+`x509: certificate has expired"`)
				}
			}
		}
		node := nodetree.AKS("v1.34.3", journal)
		node.Tools = tools
		node.Files["/etc/default/kubeletconfig.json"] = strings.Repeat("a\n", 3) + gibberish(random, 600) + "\n"
		var output strings.Builder
		for i := range 400 {
			output.WriteString(gibberish(random, 5) + "\n")
			if failure, ok := map[int]string{50: "+ ./mount.sh\nmount: cannot open the data disk", 390: "error execution phase preflight: the last"}[i]; ok {
				output.WriteString(failure + "\n")
			} else if i > 50 && i < 390 && i%5 == 0 {
				output.WriteString("error: " + gibberish(random, 5) + "\n")
			}
		}
		node.Files[cloudInitLog] = output.String()
		delete(node.Files, "/run/cloud-init/result.json")

		bundle := probeNode(t, node)
		wantIn(t, textOf(bundle, nodetree.FlagsFile), "KUBELET_FLAGS=", "KUBELET_NODE_LABELS=")
		wantIn(t, textOf(bundle, kubeletLog), "csr-8x2lq is issued", `"Once" err="wrapped`, "x509: certificate has expired")
		wantIn(t, textOf(bundle, cloudInitLog), "+ ./mount.sh", "cannot open the data disk", "preflight: the last")
		wantIn(t, fmt.Sprint(bundle.Gaps), "/etc/default/kubeletconfig.json it did not fit")
		file := fileOf(bundle, kubeletLog)
		accounted := file.Dropped
		for _, line := range file.Lines {
			accounted += 1 + line.Repeats
		}
		if file.Dropped == 0 || accounted != 1202 {
			t.Errorf("%d lines are said to be dropped, and %d of 1202 are accounted for", file.Dropped, accounted)
		}
	})
}

func TestScriptKeepsEachStepOfAJoinAmongEvents(t *testing.T) {
	t.Parallel()
	steps := []string{
		`"Client rotation is on, will bootstrap in background"`, `"Container runtime initialized"`, `"Attempting to register node"`,
		"certificate signing request csr-8x2lq is approved, waiting to be issued", `"Successfully registered node"`,
	}
	invalid := `"Unable to register node with API server" err="` + strings.Repeat("wrapped: ", 30) + `Node is invalid: ` + strings.Repeat("advice ", 50) + `"`
	random, journal := rand.New(rand.NewPCG(5, 6)), nodetree.NewJournal(time.Hour)
	for _, step := range append(steps, invalid) {
		journal.Kubelet('I', "step.go:1", step)
		for range 40 {
			journal.Kubelet('E', "event.go:359", `"Server rejected event (will not retry!)" err="`+gibberish(random, 20)+`"`)
		}
	}
	wantIn(t, textOf(probeNode(t, nodetree.AKS("v1.34.3", journal)), kubeletLog), append(steps, invalid)...)
}

func TestScriptKeepsTheEndOfALogWithTooManyShapes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	var output strings.Builder
	for range 5000 {
		output.WriteString(gibberish(random, 4) + "\n")
	}
	output.WriteString("bash: line 9: jq: command not found\n" + strings.Repeat(gibberish(random, 4)+"\n", 100) + "the very end")
	bundle := probeNode(t, nodetree.Node{Files: map[string]string{cloudInitLog: output.String()}})
	wantIn(t, textOf(bundle, cloudInitLog), "jq: command not found", "the very end")
}

func TestALongFlagsFileLeavesRoomForTheJournal(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		random := rand.New(rand.NewPCG(7, 8))
		var labels, taints string
		for range 300 {
			labels += fmt.Sprintf("corp.example/%s=%s,", gibberish(random, 1), gibberish(random, 1))
		}
		for range 130 {
			taints += fmt.Sprintf("%s=%s:NoSchedule,", gibberish(random, 1), gibberish(random, 1))
		}
		refused := []string{"node-role.kubernetes.io/worker=x", "team=a_", "corp.example/id=" + strings.Repeat("ab-", 22) + "c"}
		node := nodetree.APIServerUnreachable()
		node.Tools = tools
		flags := node.Files[nodetree.FlagsFile]
		steps := []string{"Unable to register node", "Started kubelet", "Attempting to register node"}

		node.Files[nodetree.FlagsFile] = strings.Replace(flags, "karpenter.sh/nodepool", labels+strings.Join(refused, ",")+",karpenter.sh/nodepool", 1)
		bundle := probeNode(t, node)
		wantIn(t, textOf(bundle, kubeletLog), steps...)
		wantIn(t, textOf(bundle, nodetree.FlagsFile), append(refused, "--max-pods=110", "karpenter.sh/nodepool=default", "left out node labels")...)

		node.Files[nodetree.FlagsFile] = strings.Replace(flags, "--register-with-taints=", "--register-with-taints="+taints, 1)
		wantIn(t, textOf(probeNode(t, node), kubeletLog), steps...)
	})
}

func TestScriptLeavesOutTheBodyOfAnEvent(t *testing.T) {
	t.Parallel()
	journal := nodetree.NewJournal(time.Minute)
	journal.Kubelet('E', "event.go:359", `"Server rejected event (will not retry!)" err="Unauthorized" event="&Event{ObjectMeta:{node-x7k2p.18f4 default}}"`)
	wantIn(t, textOf(probeNode(t, nodetree.AKS("v1.34.3", journal)), kubeletLog), `err="Unauthorized"`+"\n")
}

func TestAStarvedLogIsAGap(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(9, 10))
	node := nodetree.APIServerUnreachable()
	for i := range 5 {
		node.Files[fmt.Sprintf("/var/log/nodeclaim-doctor/%d.log", i)] = "fatal: " + gibberish(random, 100) + "\nfatal: " + gibberish(random, 100) + "\n"
	}
	bundle := probeNode(t, node)
	for i := range 5 {
		name := fmt.Sprintf("/var/log/nodeclaim-doctor/%d.log", i)
		if starved := len(fileOf(bundle, name).Lines) < 2; starved != strings.Contains(fmt.Sprint(bundle.Gaps), name) {
			t.Errorf("%s has %d lines, and the gaps are %v", name, len(fileOf(bundle, name).Lines), bundle.Gaps)
		}
	}
	wantIn(t, fmt.Sprint(bundle.Gaps), "most telling lines did not fit")
}

func TestScriptOnAHugeCrashLoop(t *testing.T) {
	t.Parallel()
	node := nodetree.HugeCrashLoop()
	if size := len(node.Journals["kubelet"]); size < 50<<20 {
		t.Fatalf("the journal has only %d bytes", size)
	}
	bundle := probeNode(t, node)
	wantIn(t, textOf(bundle, kubeletLog), "unknown flag: --pod-infra-container-image", "restart counter is at 1.", "restart counter is at 80000.")
	wantIn(t, textOf(bundle, nodetree.FlagsFile), "--cloud-config")
}

// BenchmarkScript gives, for each awk, the script's time on 100,000 lines of journal as a multiple of its time on a small one.
func BenchmarkScript(b *testing.B) {
	script := newByHand(b).command(b)
	for name, tools := range toolsets() {
		b.Run(name, func(b *testing.B) {
			node := nodetree.APIServerUnreachable()
			node.Tools = tools
			small := write(b, node)
			journal := node.Journals["kubelet"]
			node.Journals["kubelet"] = strings.Repeat(journal, 1+100_000/strings.Count(journal, "\n"))
			var took [2]time.Duration
			trees := []*nodetree.Tree{small, write(b, node)}
			for b.Loop() {
				for i, tree := range trees {
					start := time.Now()
					if _, err := tree.Run(b.Context(), script); err != nil {
						b.Fatal(err)
					}
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(took[1].Seconds()/float64(b.N), "s/large")
			b.ReportMetric(float64(took[1])/float64(took[0]), "large/small")
		})
	}
}

// A crash loop repeats every line, so each lies on both sides of any other. That must not make each the neighbour of an error that a rule knows.
func TestScriptKeepsTheLastWordsOfACrashLoop(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		random := rand.New(rand.NewPCG(3, 4))
		var start []string
		for range 50 {
			start = append(start, `"Starting" part="`+gibberish(random, 20)+`"`)
		}
		// klog pads a process ID, and lines must fold whatever its width.
		for _, pids := range [][]int{{640, 700, 870, 900, 990}, {98, 640, 870, 1204, 1733}} {
			journal := nodetree.NewJournal(time.Hour)
			for attempt, pid := range pids {
				for _, line := range start {
					journal.Print("kubelet", fmt.Sprintf("I0101 00:00:00.100000 %7d start.go:1] %s", pid, line))
				}
				if attempt == 2 {
					journal.Kubelet('E', "bootstrap.go:1", `"Trying again" err="error loading config file \"/etc/kubernetes/kubelet.conf\": EOF"`)
				}
				journal.Print("kubelet", fmt.Sprintf(`E0101 00:00:00.200000 %7d kubelet.go:1] "Failed to start ContainerManager" err="checkpoint is corrupted"`, pid))
				journal.Crashed(attempt + 1)
			}
			node := nodetree.AKS("v1.34.3", journal)
			node.Tools = tools
			if kept := strings.Count(textOf(probeNode(t, node), kubeletLog), "checkpoint is corrupted"); kept != 2 {
				t.Errorf("with the IDs %v, %d of kubelet's last words are kept, want the first and the last", pids, kept)
			}
		}
	})
}

func TestASettingThatConfinesKubeletComesBeforeItsManyErrors(t *testing.T) {
	t.Parallel()
	const dropIns = "/etc/systemd/system/kubelet.service.d/"
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		random, journal := rand.New(rand.NewPCG(11, 12)), nodetree.NewJournal(time.Hour)
		for range 40 {
			journal.Kubelet('E', "reflector.go:205", `"Failed to watch" err="`+gibberish(random, 80)+`: connect: network is unreachable"`)
			journal.Kubelet('E', "rare.go:1", `"Once" err="`+gibberish(random, 80)+`"`)
		}
		node := nodetree.AKS("v1.34.3", journal)
		node.Tools = tools
		node.Files[dropIns+"20-site.conf"] = "[Service]\nPrivateNetwork=yes\n"
		node.Files[dropIns+"30-stock.conf"] = "[Service]\nMemoryAccounting=true\nEnvironment=NOTE=" + gibberish(random, 60) + "\n"
		bundle := probeNode(t, node)
		wantIn(t, textOf(bundle, dropIns+"20-site.conf"), "PrivateNetwork=yes")
		wantIn(t, textOf(bundle, kubeletLog), "network is unreachable")
		wantIn(t, fmt.Sprint(bundle.Gaps), "30-stock.conf it did not fit")
	})
}
