package cloud_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

func TestNoPlantedSecretIsInTheEvidence(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		node := nodetree.PlantedSecrets()
		node.Tools = tools
		wantIn(t, fmt.Sprint(node), nodetree.Secrets()...)
		found := asJSON(t, probeNode(t, node))
		wantIn(t, found, "curl -sL -H [REDACTED", "store.example/[REDACTED", "-p [REDACTED")
		wantNotIn(t, found, nodetree.Secrets()...)
	})
}

func TestScriptSendsNothingOfFilesThatHoldOnlySecrets(t *testing.T) {
	t.Parallel()
	node := nodetree.NothingWrong()
	for _, path := range []string{
		"/etc/kubernetes/azure.json", "/etc/kubernetes/certs/client.key", "/etc/environment", "/var/lib/kubelet/kubeconfig",
		"/var/lib/kubelet/bootstrap-kubeconfig", "/run/kubeadm/kubeadm-join-config.yaml", "/var/lib/cloud/instance/user-data.txt",
	} {
		node.Files[path] += "error: swordfish\n"
	}
	node.Files["/etc/systemd/system/kubelet.service.d/20-site.conf"] =
		"[Service]\nExecStartPre=/bin/enrol --password \\\n  swordfish\nEnvironment=A=1 \\\n  B=2\n"
	records := recordsOf(t, write(t, node))
	wantIn(t, records, "Started kubelet", "  B=2")
	wantNotIn(t, records, "swordfish")
}

// The secret is a plain word, which only its name gives away. It moves through every place at which a line can be cut.
func TestACutDoesNotPartASecretFromItsName(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		for _, named := range []string{`"password": "two swordfish"`, "--client-secret swordfishes", "Authorization: Basic swordfish", "PASSWORD=swördswordfish"} {
			var file strings.Builder
			for shift := range 45 {
				// A file's line may have 5,000 bytes, of which the first 2,250 and the last 2,750 stay.
				fmt.Fprintf(&file, "%s%s %s %s\n", strings.Repeat("a ", 1100), strings.Repeat("b", shift), named, strings.Repeat("c ", 2000))
				fmt.Fprintf(&file, "%s%s %s%s end\n", strings.Repeat("a ", 2000), named, strings.Repeat("c ", 1352), strings.Repeat("b", shift))
			}
			// A file is sent only up to 16,000 bytes, so each node has many.
			node := nodetree.Node{Tools: tools, Files: map[string]string{}}
			lines := strings.SplitAfter(file.String(), "\n")
			for i := 0; i+2 < len(lines); i += 2 {
				node.Files[fmt.Sprintf("/etc/kubernetes/kubelet/config.json.d/%d.conf", i)] = " " + lines[i] + " " + lines[i+1]
			}
			found := asJSON(t, probeNode(t, node))
			if lines := strings.Count(found, `"text":" a a `); lines != 90 || strings.Contains(found, strings.Repeat("c ", 1500)) {
				t.Errorf("%d of 90 lines came back, or they are not cut", lines)
			}
			if strings.Contains(found, "fish") {
				t.Errorf("a part of %q is in the evidence", named)
			}
		}
	})
}

// Each secret ends its log, where the script keeps every line. The line that announces it lies beyond what is kept.
func TestALineIsNotSentWithoutTheOneThatAnnouncesIt(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(13, 14))
	filler := func(indent string, words int) (lines []string) {
		for range 40 {
			lines = append(lines, indent+gibberish(random, words))
		}
		return lines
	}
	texts := [][]string{
		append(append([]string{"-----BEGIN OPENSSH PRIVATE KEY-----"}, filler("", 1)...), "swordfish", "-----END OPENSSH PRIVATE KEY-----"),
		append(append([]string{"+ echo 'the first line"}, filler("", 3)...), "and swordfish'"),
		append(append([]string{"  password: |-"}, filler("    ", 3)...), "    and swordfish"),
		{"- name: SITE_TOKEN", "  value: swordfish"},
		{"Enter the passphrase:", "swordfish"},
	}
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		for _, lines := range texts {
			lines = append(lines[:len(lines):len(lines)], "the set-up goes on")
			node := nodetree.Node{
				Tools: tools, Files: map[string]string{cloudInitLog: strings.Join(lines, "\n") + "\n"},
				Journals: map[string]string{"kubelet": journalOf("bash", lines...)},
			}
			tree := write(t, node)
			wantNotIn(t, recordsOf(t, tree), "swordfish")
			bundle := probeTree(t, tree)
			wantIn(t, textOf(bundle, cloudInitLog), "the set-up goes on")
			wantIn(t, textOf(bundle, kubeletLog), "the set-up goes on")
		}
	})
}

func TestAnErrorIsSentWhateverItContinues(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		for _, before := range []string{"-----BEGIN CERTIFICATE-----\nAAAA", "message: |", "+ out='the first line", "Reason:"} {
			node := nodetree.Node{Tools: tools, Files: map[string]string{cloudInitLog: before + "\n  the disk was refused\n"}}
			wantIn(t, textOf(probeNode(t, node), cloudInitLog), "the disk was refused")
		}
	})
}

// A secret that ran into its neighbour would lose its shape.
func TestACarriageReturnStillPartsWords(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		node := nodetree.Node{Tools: tools, Files: map[string]string{cloudInitLog: "fetching\rfailed\r\n"}}
		wantIn(t, textOf(probeNode(t, node), cloudInitLog), "fetching failed\n")
	})
}

func TestBlobsLeaveRoomForTheErrors(t *testing.T) {
	t.Parallel()
	const kept = "error: /subscriptions/0b1f6471-1bf0-4dda-aec3-cb9272f09590/resourceGroups/MC_Prod-RG_ProdAKS_westeurope/providers/Microsoft.Compute/" +
		"virtualMachineScaleSets/aks-nodepool1-12345678-vmss cannot pull pause@sha256:7031c1b283388d2c2e09b57badb803c05ebed362dc88d84b480cc47f72a21097 " +
		"from 4F7AB1C2D3E4F5A6B7C8D9E0F1A2B3C4.gr7.us-west-2.eks.amazonaws.com"
	forEachToolset(t, func(t *testing.T, tools map[string]string) {
		random, blob := rand.NewChaCha8([32]byte{}), make([]byte, 240)
		log := kept + "\n"
		for i := range 24 {
			random.Read(blob) //nolint:errcheck // It cannot fail.
			forms := []string{base64.StdEncoding.EncodeToString(blob), base64.URLEncoding.EncodeToString(blob), fmt.Sprintf("%x", blob[:150])}
			log += fmt.Sprintf("error: step %c refused %s\n", 'a'+i, forms[i%3])
		}
		records := recordsOf(t, write(t, nodetree.Node{Tools: tools, Files: map[string]string{cloudInitLog: log}}))
		wantIn(t, records, kept)
		for i := range 24 {
			wantIn(t, records, fmt.Sprintf("error: step %c refused [...]", 'a'+i))
		}
	})
}
