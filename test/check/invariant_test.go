package check

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

// A generator builds inputs from parts, and so knows what they hold without reading them.
type generator struct {
	*rand.Rand
	t *testing.T
	// steps names the parts, for the message of a failure.
	steps []string
}

func pick[T any](g *generator, choices []T) T {
	i := g.IntN(len(choices))
	g.steps = append(g.steps, fmt.Sprint(i))
	return choices[i]
}

func indent(text, margin string) string {
	return margin + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+margin) + "\n"
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func folded(text string) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), 76) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "\n")
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // A string always encodes.
	return string(data)
}

// flags returns harmless flags, from a few bytes to several times the limit of a command, with one more among them.
func (g *generator) flags(planted string) []string {
	flags := []string{"--v=2"}
	for range pick(g, []int{0, 0, 1, 3, 20, 900}) {
		flags = append(flags, "--cluster-domain="+strings.Repeat("a", 1+g.IntN(120)))
	}
	return slices.Insert(flags, g.IntN(len(flags)+1), planted)
}

// commands are ways to give kubelet flags.
var commands = []func(flags []string) string{
	func(f []string) string { return "KUBELET_FLAGS=" + strings.Join(f, " ") },
	func(f []string) string { return `export KUBELET_EXTRA_ARGS="` + strings.Join(f, " ") + `"` },
	func(f []string) string { return "KUBELET_SITE='" + strings.Join(f, "\n  ") + "'" },
	func(f []string) string {
		return "[Service]\nExecStart=/usr/bin/kubelet \\\n  " + strings.Join(f, " \\\n  ")
	},
	func(f []string) string { return "[Service]\nEnvironment=\"KUBELET_ARGS=" + strings.Join(f, " ") + `"` },
	func(f []string) string { return "#!/bin/sh\nexec kubelet " + strings.Join(f, " ") + " 2>&1" },
	func(f []string) string { return "ARGS=\"" + strings.Join(f, " ") + "\"\n/opt/bin/kubelet $ARGS" },
	func(f []string) string {
		return "KUBELET_ARGS=(\n  $(site_flags)\n  " + strings.Join(f, "\n  ") + "\n)"
	},
	func(f []string) string {
		return "/etc/eks/bootstrap.sh c --kubelet-extra-args '" + strings.Join(f, " ") + "'"
	},
	func(f []string) string { return "$KubeletArgs = @(\"" + strings.Join(f, `", "`) + `")` },
	func(f []string) string {
		return "kubelet_extra_args = join(\" \", [\n  \"" + strings.Join(f, "\",\n  \"") + "\"\n])"
	},
	func(f []string) string { return "sed -i 's|$| " + strings.Join(f, " ") + "|' /etc/default/kubelet" },
	func(f []string) string {
		return "subprocess.run([\"/usr/bin/kubelet\", \"" + strings.Join(f, `", "`) + `"])`
	},
	func(f []string) string { return "ENTRYPOINT [\"kubelet\"]\nCMD [\"" + strings.Join(f, `", "`) + `"]` },
	func(f []string) string { return "timeout 60 kubelet " + strings.Join(f, " ") },
	func(f []string) string {
		return "kind: NodeConfig\nspec:\n  kubelet:\n    flags:\n    - " + strings.Join(f, "\n    - ")
	},
	func(f []string) string {
		return "containers:\n- command: [/usr/bin/kubelet]\n  args:\n  - " + strings.Join(f, "\n  - ")
	},
	func(f []string) string {
		text := "nodeRegistration:\n  kubeletExtraArgs:"
		for _, flag := range f {
			name, value, _ := strings.Cut(flag[len("--"):], "=")
			text += "\n    " + name + ": " + quoted(value)
		}
		return text
	},
}

// settings returns a text with one setting that stops a 1.35 node, or with a harmless one in its place.
func (g *generator) settings(breaks bool) string {
	choose := func(pairs [][2]string) string { return pick(g, pairs)[map[bool]int{true: 0, false: 1}[breaks]] }
	if pick(g, []bool{true, true, false}) {
		return pick(g, commands)(g.flags(choose([][2]string{
			{"--cloud-config=/a", "--root-dir=/a"}, {"--pod-infra-container-image=pause", "--hostname-override=pause"}, {"--max-pods=-1", "--max-pods=1"},
			{"--feature-gates=PodSecurity=true", "--feature-gates=MemoryQoS=true"}, {"--node-labels=kubernetes.io/role=a", "--node-labels=role=a"},
		}))) + "\n"
	}
	return "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n" + strings.Repeat("# remark\n", pick(g, []int{0, 5, 5000})) + choose([][2]string{
		{"maxPods: many", "maxPods: 9"}, {"featureGates: {PodSecurity: true}", "featureGates: {MemoryQoS: true}"},
		{"evictionSoft: {memory.available: 1Gi}", "evictionHard: {memory.available: 1Gi}"},
	}) + "\n"
}

// wrappers are ways to put one text in another.
var wrappers = []func(text string) string{
	func(t string) string {
		return "#cloud-config\nwrite_files:\n- path: /etc/a\n  content: |\n" + indent(t, "    ")
	},
	func(t string) string { return "files:\n- encoding: base64\n  content: " + encoded(t) + "\n" },
	func(t string) string { return "kind: Secret\ndata:\n  value: " + encoded(gzipped(t)) + "\n" },
	func(t string) string { return "files:\n- content: >\n" + indent(folded(encoded(gzipped(t))), "    ") },
	func(t string) string { return `{"userData": ` + quoted(t) + "}\n" },
	func(t string) string { return folded(encoded(t)) + "\n" },
	func(t string) string {
		return "#!/bin/sh\necho " + encoded(gzipped(t)) + " | base64 -d | gunzip >/etc/a\n"
	},
	func(t string) string { return "#!/bin/sh\nbase64 -d >/etc/a <<EOF\n" + folded(encoded(t)) + "\nEOF\n" },
	func(t string) string {
		end := fmt.Sprint("END", len(t))
		return "#!/bin/sh\ncat >/etc/a <<'" + end + "'\n" + t + end + "\n"
	},
	func(t string) string {
		return fmt.Sprintf("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B%d\"\n\n--B%[1]d\nContent-Type: text/plain\n\n%s--B%[1]d--\n", len(t), t)
	},
	func(t string) string { return "kind: ConfigMap\ndata: {a: b}\n---\n" + t },
	func(t string) string { return `{"kind": "ConfigMap"}` + "\n" + `{"data": ` + quoted(t) + "}\n" },
	func(t string) string { return "kind: ConfigMap\nbroken: [\ndata: |\n" + indent(t, "  ") },
	func(t string) string {
		return encoded(gzipped("#!/bin/sh\n"+strings.Repeat("# "+strings.Repeat("-", 1000)+"\n", 1100)+"cat <<LAST\n"+t+"LAST\n")) + "\n"
	},
}

func (g *generator) wrapped(text string) string {
	for range pick(g, []int{0, 0, 1, 1, 1, 2, 2, 3, 10}) {
		g.steps = append(g.steps, "wrap")
		if text = pick(g, wrappers)(text); len(text) > 300<<10 {
			break
		}
	}
	return text
}

func (g *generator) archived(text string, asZip bool) string {
	var packed bytes.Buffer
	if asZip {
		w := zip.NewWriter(&packed)
		member, err := w.Create("etc/node")
		must(g.t, err)
		fmt.Fprint(member, text)
		must(g.t, w.Close())
	} else {
		w := tar.NewWriter(&packed)
		must(g.t, w.WriteHeader(&tar.Header{Name: "etc/node", Size: int64(len(text))}))
		fmt.Fprint(w, text)
		must(g.t, w.Close())
	}
	return packed.String()
}

// verdict checks an ordinary repository that passes, with one more file in it. A linked file lies outside, behind a link to its folder.
func (g *generator) verdict(name, content string, linked bool) *check.Report {
	dir := g.t.TempDir()
	all := files{
		"repo/README.md": environmentFile, "repo/logo.png": "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x00\x01\x02\x03\x04",
		"repo/app.yaml": "kind: Deployment\nspec: {args: [--cloud-config=/a]}\n", "repo/default/kubelet": "KUBELET_ARGS=--max-pods=110\n",
		map[bool]string{true: "outside/", false: "repo/"}[linked] + name: content,
	}
	for path, text := range all {
		must(g.t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		must(g.t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
	}
	must(g.t, os.Symlink(map[bool]string{true: "../outside", false: "default"}[linked], filepath.Join(dir, "repo/link")))
	report, err := check.Run(g.t.Context(), check.Options{Version: kubelet.Version{Major: 1, Minor: 35}, Paths: []string{filepath.Join(dir, "repo")}})
	must(g.t, err)
	return report
}

func (g *generator) planted(breaks bool) (*check.Report, string) {
	text := g.wrapped(g.settings(breaks))
	content := pick(g, []func(string) string{
		strings.Clone, strings.Clone, strings.NewReplacer("\n", "\r\n").Replace, gzipped,
		func(t string) string { return g.archived(t, true) }, func(t string) string { return gzipped(g.archived(t, false)) },
	})(text)
	return g.verdict(pick(g, []string{"node", "a/b/c.yaml", "site.md/user-data.sh"}), content, g.IntN(20) == 0), text
}

func eachSeed(t *testing.T, seeds uint64, body func(g *generator, seed uint64)) {
	for seed := range seeds {
		body(&generator{Rand: rand.New(rand.NewPCG(seed, 0)), t: t}, seed)
	}
}

func TestABreakingSettingNeverPasses(t *testing.T) {
	eachSeed(t, 600, func(g *generator, seed uint64) {
		if report, text := g.planted(true); report.Verdict == check.Passed {
			t.Errorf("seed %d, parts %v passed: %.300q", seed, g.steps, text)
		}
	})
}

// TestHarmlessSettingsNeverFail also keeps the test above from being met by calling everything incomplete.
func TestHarmlessSettingsNeverFail(t *testing.T) {
	const seeds = 300
	passed := 0
	eachSeed(t, seeds, func(g *generator, seed uint64) {
		if report, text := g.planted(false); report.Verdict == check.Failed {
			t.Errorf("seed %d, parts %v failed with %.200v: %.300q", seed, g.steps, summary(report), text)
		} else if report.Verdict == check.Passed {
			passed++
		}
	})
	if passed < seeds/2 {
		t.Errorf("only %d of %d harmless inputs passed", passed, seeds)
	}
}

func TestADamagedInputNeverPasses(t *testing.T) {
	eachSeed(t, 400, func(g *generator, seed uint64) {
		cut := func(text string) string { return text[:len(text)/2+g.IntN(len(text)/2-2)] }
		noise := func(text string) string {
			at := len("KUBELET_FLAGS=") + g.IntN(len(text)-len("KUBELET_FLAGS="))
			return text[:at] + strings.Repeat("\x01\x00\x9c\x02\x03", 10+g.IntN(200)) + text[at:]
		}
		flags := g.flags("--max-pods=110")
		script := "KUBELET_FLAGS=\"" + strings.Join(flags, " ") + "\"\n"
		object := pick(g, []string{configFile, kubeadmTemplate, nodePool("p", "EC2NodeClass", "team"), nodeClass("AL2023", "true")})
		object = strings.NewReplacer(`"110"`, "110", "KubeletCredentialProviders", "MemoryQoS", "cloud-config", "root-dir").Replace(object)
		lines := strings.SplitAfter(object, "\n")
		name, content := "node", ""
		switch pick(g, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}) {
		case 0:
			content = cut(gzipped(script))
		case 1:
			content = cut(g.archived(script, true))
		case 2:
			name, content = "node.gz", "\x01\x02"+gzipped(script)[2:]
		case 3:
			content = noise(script)
		case 4:
			content = cut(script)
		case 5:
			content = "/usr/bin/kubelet \\\n  " + strings.Join(flags[:1+g.IntN(len(flags))], " \\\n  ") + " \\\n"
		case 6:
			content = "userData: " + cut(encoded(gzipped(script))) + "\n"
		case 7:
			content = strings.Join(slices.Insert(lines, 1+g.IntN(3), pick(g, []string{"<<<<<<< HEAD\n", "\t: [\n", "x: \"\n"})), "")
		case 8:
			content = strings.Repeat(pick(g, []string{nodePool("p", "EC2NodeClass", "team"), nodeClass("AL2023", "true")}), 2)
		case 9:
			name, content = "node.yaml", noise(object)
		}
		if g.verdict(name, content, false).Verdict == check.Passed {
			t.Errorf("seed %d, parts %v passed: %.300q", seed, g.steps, content)
		}
	})
}
