package saved

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/saved"
)

// Each trial first shows that its evidence is Healthy without the fault, so that a reader which gives up cannot pass.

// fleetSize is mostly small. The largest is past every size up to which a file is kept whole.
func fleetSize(random *rand.Rand, large int) int {
	return pick(random, 1, 1, 2, 3, 1+random.IntN(8), 1+random.IntN(8), 1+random.IntN(large/4), large)
}

func wantHealthy(t *testing.T, what string, texts ...string) {
	t.Helper()
	if f := diagnoseFiles(t, texts...); f.Reason != api.ReasonHealthy {
		t.Fatalf("%s, before the fault: got %s: %s", what, f.Reason, f.Message)
	}
}

func TestOneFailingObjectAmongHealthyOnes(t *testing.T) {
	faults := []func(m *saved.Machine){
		func(m *saved.Machine) { m.LoseCNI() },
		func(m *saved.Machine) {
			m.SetReady("Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
		},
		func(m *saved.Machine) { m.SetReady("False", "KubeletNotReady", "something new is wrong") },
		func(m *saved.Machine) {
			m.Hold("Initialized", "ResourceNotRegistered", `Resource "nvidia.com/gpu" was requested but not registered`)
		},
		func(m *saved.Machine) {
			m.Hold("Registered", "NodeNotFound", "Node not registered with cluster")
			m.Node = nil
		},
		func(m *saved.Machine) { m.Hold("Launched", "LaunchFailed", "something new is wrong"); m.Node = nil },
	}
	trials(t, 40, func(t *testing.T, random *rand.Rand) {
		form, machines := pick(random, saved.YAML, saved.JSON, saved.OneLine, saved.Stream), newMachines(1+fleetSize(random, 300))
		wantHealthy(t, "the list", listOf(form, machines))
		failing, fault := &machines[random.IntN(len(machines))], random.IntN(len(faults))
		faults[fault](failing)
		if f := diagnoseFiles(t, listOf(form, machines)); f.Reason == api.ReasonHealthy || !strings.Contains(f.Message, failing.Claim.Name) {
			t.Errorf("fault %d in %s of %d: got %s: %s", fault, failing.Claim.Name, len(machines), f.Reason, f.Message)
		}
	})
}

func newMachines(count int) []saved.Machine {
	machines := make([]saved.Machine, count)
	for i := range machines {
		machines[i] = saved.NewMachine(i)
	}
	return machines
}

func listOf(form saved.ListForm, machines []saved.Machine) string {
	var out strings.Builder
	_ = form.Write(&out, len(machines), func(i int) saved.Machine { return machines[i] })
	return out.String()
}

func newBoots(random *rand.Rand, count int) []boot {
	boots, pattern := make([]boot, count), pick(random, "ip-10-0-3-%d", "aks-web-%05d", "worker%d")
	for i := range boots {
		boots[i] = newBoot(fmt.Sprintf(pattern, i), time.Duration(random.IntN(100))*time.Second)
	}
	return boots
}

// layout returns a way to hand journals over: a file each, one after another, or merged by time.
func layout(random *rand.Rand) (name string, write func([]boot) []string) {
	form, how := pick(random, saved.LogForms...), pick(random, "a file each", "in a row", "merged", "newest first")
	width, wrap := 60+random.IntN(120), pick(random, "", "", "", "folded", "filled")
	if form.IsExport && random.IntN(4) == 0 {
		how = "in no order"
	}
	if form.IsExport || form.Name == "journalctl's JSON" {
		wrap = ""
	}
	shuffle := random.Uint64()
	return fmt.Sprintf("%s, %s %s %d", form.Name, how, wrap, width), func(boots []boot) (texts []string) {
		if how != "a file each" {
			all := slices.Concat(boots...)
			if how != "in a row" {
				slices.SortStableFunc(all, func(a, b saved.Entry) int { return a.Time.Compare(b.Time) })
			}
			switch how {
			case "newest first":
				slices.Reverse(all)
			case "in no order":
				rand.New(rand.NewPCG(shuffle, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			}
			boots = []boot{all}
		}
		for _, b := range boots {
			switch text := form.Write(b); wrap {
			case "folded":
				texts = append(texts, saved.Fold(text, width))
			case "filled":
				texts = append(texts, saved.Fill(text, width))
			default:
				texts = append(texts, text)
			}
		}
		return texts
	}
}

func TestOneFailingJournalAmongHealthyOnes(t *testing.T) {
	trials(t, 100, func(t *testing.T, random *rand.Rand) {
		boots, failure := newBoots(random, 1+fleetSize(random, 45)), pick(random, failures...)
		name, write := layout(random)
		wantHealthy(t, name, write(boots)...)
		failing := random.IntN(len(boots))
		boots[failing] = failure.of(boots[failing], random)
		if f := diagnoseFiles(t, write(boots)...); f.Reason == api.ReasonHealthy || !strings.Contains(f.Message, boots[failing][0].Host) {
			t.Errorf("%s: %s of %d %s: got %s: %s", name, boots[failing][0].Host, len(boots), failure.name, f.Reason, f.Message)
		}
	})
}

func TestAHostThatLogsNothingOfUseInALargeJournal(t *testing.T) {
	boots := newBoots(rand.New(rand.NewPCG(*seed, 0)), 60)
	boots[30] = boots[30][:5]
	if f := diagnoseFiles(t, saved.LogForms[0].Write(slices.Concat(boots...))); f.Reason != api.ReasonUndetermined || !strings.Contains(f.Message, boots[30][0].Host) {
		t.Errorf("got %s: %s", f.Reason, f.Message)
	}
}

func TestMoreHostsThanCanBeFollowed(t *testing.T) {
	boots := make([]boot, 600)
	for i := range boots {
		b := newBoot(fmt.Sprint("worker", i), 0)
		// They boot side by side, and each gets past an error that comes before the room runs out.
		early := b.before("Kubelet version")
		boots[i] = append(early.then(0, "kubelet", `E kubelet_node_status.go:107] "Unable to register node with API server" err="Unauthorized" node="HOST"`), b[len(early):]...)
	}
	check := func(want api.Reason, mentions string) {
		all := slices.Concat(boots...)
		slices.SortStableFunc(all, func(a, b saved.Entry) int { return a.Time.Compare(b.Time) })
		if f := diagnoseFiles(t, saved.LogForms[0].Write(all)); f.Reason != want || !strings.Contains(f.Message, mentions) {
			t.Errorf("want %s, got %s: %s", want, f.Reason, f.Message)
		}
	}
	check(api.ReasonUndetermined, "more nodes")
	boots[400] = failures[1].of(boots[400], nil)
	check(api.ReasonKubeletFlagUnknown, boots[400][0].Host)
}

var packers = []func(io.Writer) io.WriteCloser{
	func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
	func(w io.Writer) io.WriteCloser { return saved.Must(xz.NewWriter(w)) },
	func(w io.Writer) io.WriteCloser { return saved.Must(zstd.NewWriter(w)) },
	func(w io.Writer) io.WriteCloser {
		archive := zip.NewWriter(w)
		return struct {
			io.Writer
			io.Closer
		}{saved.Must(archive.Create("node.log")), archive}
	},
}

func pack(t *testing.T, random *rand.Rand, text string) string {
	var out bytes.Buffer
	w := pick(random, packers...)(&out)
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return out.String()
}

// A plain log that ends early looks like a shorter one, so only forms that have an end are cut.
func TestOneDamagedInputAmongHealthyOnes(t *testing.T) {
	trials(t, 100, func(t *testing.T, random *rand.Rand) {
		boots, form := newBoots(random, 2), pick(random, saved.LogForms...)
		good, text := form.Write(boots[0]), form.Write(boots[1])
		name, hasEnd := form.Name, strings.HasSuffix(text, "\n}\n") || strings.HasSuffix(text, "\n]\n")
		if random.IntN(3) == 0 {
			name, hasEnd, text = "a list", true, listOf(pick(random, saved.YAML, saved.JSON, saved.OneLine), newMachines(fleetSize(random, 60)))
		}
		isPacked := random.IntN(3) == 0
		if isPacked {
			name, hasEnd, text = name+", packed", true, pack(t, random, text)
		}
		wantHealthy(t, name, good, text)

		noise := make([]byte, 1024+random.IntN(4096))
		at, damage := len(text)/10+random.IntN(len(text)*7/10), pick(random, "cut", "zeroed", "overwritten", "replaced")
		if damage != "zeroed" {
			_, _ = rand.NewChaCha8([32]byte{byte(at), byte(at >> 8)}).Read(noise)
		}
		switch {
		case damage == "cut" && hasEnd:
			text = text[:at]
		case damage == "replaced":
			text = string(noise)
		default:
			text = text[:at] + string(noise) + text[min(len(text), at+len(noise)):]
		}
		if f := diagnoseFiles(t, good, text); f.Reason == api.ReasonHealthy {
			t.Errorf("%s, %s at %d: got %s: %s", name, damage, at, f.Reason, f.Message)
		}
	})
}
