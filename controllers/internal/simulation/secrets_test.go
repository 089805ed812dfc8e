package simulation

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/wiring"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/secrettest"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

func (r *rig) unpacked(saved []byte) string {
	if len(saved) == 0 {
		return ""
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(saved))
	r.must(err)
	text, err := io.ReadAll(unpacker)
	r.must(err)
	return string(text)
}

// overhear returns a function that gives every condition, event and record that the controller has written since.
func (r *rig) overhear() func() string {
	var mu sync.Mutex
	var heard strings.Builder
	r.setAudit(func(_ string, c change) {
		mu.Lock()
		defer mu.Unlock()
		switch object := c.is.(type) {
		case *eventsv1.Event:
			fmt.Fprintln(&heard, object.Note)
		case *v1alpha1.Diagnosis:
			status := object.Status
			status.Evidence, status.Ledger = nil, nil
			text, _ := json.Marshal(status)
			fmt.Fprintln(&heard, string(text), r.unpacked(object.Status.Evidence))
		case *karpv1.NodeClaim:
			if diagnosed := object.DeepCopy().StatusConditions().Get(v1alpha1.ConditionDiagnosed); diagnosed != nil {
				fmt.Fprintln(&heard, diagnosed.Message)
			}
		}
	})
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return heard.String()
	}
}

// failLaunch has Karpenter tell of an error in an event, and delete the claim.
func (r *rig) failLaunch(pool, message string) {
	name := r.launch(order{pool: pool})
	uid := named[karpv1.NodeClaim](r, name).UID
	r.must(r.api.Create(r.t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: string(uid)},
		InvolvedObject: corev1.ObjectReference{Kind: "NodeClaim", Name: name, UID: uid},
		Type:           corev1.EventTypeWarning, Reason: "AsyncProvisioningError", LastTimestamp: metav1.Now(), Message: message,
	}))
	r.wait(time.Second)
	r.remove(name)
}

func TestSecretsReachNoConditionEventOrRecord(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		heard := r.overhear()
		random := rand.New(rand.NewPCG(1, 2))
		var planted []secrettest.Planted
		const pools, perPool = 48, 25
		for i := range pools {
			var lines []string
			for _, p := range secrettest.Plant(random, perPool) {
				planted, lines = append(planted, p), append(lines, p.Line)
			}
			pool, text := fmt.Sprint("pool-", i), strings.Join(lines, "\n")
			says := fmt.Sprintf(`"Failed to attest the node" err=%q`, text)
			switch i % 4 {
			case 0:
				r.launch(order{pool: pool, machine: machine{exits: true, kubeletSays: says}})
			case 1:
				r.launch(order{pool: pool, machine: machine{kubeletSays: says, console: true, refuses: &cloud.Error{Problem: cloud.Unsupported, Message: "no agent"}}})
			case 2:
				r.failLaunch(pool, text)
			default:
				r.update(r.launch(order{pool: pool}), func(claim *karpv1.NodeClaim) {
					claim.Status.ProviderID = ""
					claim.StatusConditions().SetUnknownWithReason(karpv1.ConditionTypeLaunched, "LaunchFailed", "creating instance, "+text)
				})
			}
		}
		r.wait(14 * time.Minute)

		var tally secrettest.Tally
		tally.Count("the cluster", planted, secrettest.NewIndex(heard()), secrettest.NewIndex(secrettest.Blank()...))
		if t.Log(&tally); tally.Err() != nil {
			t.Error(tally.Err())
		}
		records := r.records()
		for _, record := range records {
			if !strings.Contains(r.unpacked(record.Status.Evidence), "[REDACTED-10]") {
				t.Errorf("the lines did not reach the evidence of %s", record.Name)
			}
		}
		if len(records) != pools {
			t.Errorf("%d pools have %d records", pools, len(records))
		}
	})
}

func TestAUsersRuleMatchesACodeThatLooksGenerated(t *testing.T) {
	const code, secret = "Xq7Z9k2pZ4V", "Vb7Nm1Kc5Hj9"
	catalog, err := diagnose.NewCatalog(diagnose.RuleFile{Name: "rules.yaml", Text: []byte(`causes:
- reason: LicenceRefused
  stage: Kubelet
  fix: Look up ` + code + `.
  traits: permanent
  rules:
  - {name: licence-refused, says: The licence is refused, phrases: ` + code + `, examples: error ` + code + `}
`)})
	if err != nil {
		t.Fatal(err)
	}
	simulate(t, flags(func(o *wiring.Options) { o.Catalog = catalog }), func(r *rig) {
		heard := r.overhear()
		name := r.launch(order{pool: "default", machine: machine{exits: true, kubeletSays: `"command failed" err="` + code + ` for ` + secret + `"`}})
		r.wait(4 * time.Minute)
		before := r.condition(name)
		r.restart()
		r.wait(4 * time.Minute)
		r.wantMentions(before.Message, code+" for [REDACTED]", "Look up "+code)
		r.wantMentions(r.unpacked(r.onlyRecord().Evidence), code+" for [REDACTED-1]")
		if after := r.condition(name); after.Reason != "LicenceRefused" || after.Message != before.Message || strings.Contains(heard(), secret) {
			t.Errorf("%v became %v, and the controller wrote %s", before, after, heard())
		}
	})
}

func TestWhatAnEarlierReleaseLeftIsRedactedWhenWrittenAgain(t *testing.T) {
	const secret = "Vb7Nm1Kc5Hj9"
	simulate(t, defaults, func(r *rig) {
		name := r.launch(order{pool: "default", machine: badFlag})
		r.wait(4 * time.Minute)
		r.stop()
		r.update(name, func(claim *karpv1.NodeClaim) {
			for i, c := range claim.Status.Conditions {
				if c.Type == v1alpha1.ConditionDiagnosed {
					claim.Status.Conditions[i].Message += " " + secret
				}
			}
		})
		record := r.records()[0]
		var saved bytes.Buffer
		packer := gzip.NewWriter(&saved)
		_, err := io.WriteString(packer, strings.ReplaceAll(r.unpacked(record.Status.Evidence), "--no-such-flag", "--no-such-flag "+secret))
		r.must(err)
		r.must(packer.Close())
		record.Status.Finding.Message, record.Status.Evidence = record.Status.Finding.Message+" "+secret, saved.Bytes()
		r.must(r.api.Update(t.Context(), &record))

		heard := r.overhear()
		r.start()
		r.wait(10 * time.Minute)
		status := r.onlyRecord()
		r.wantMentions(r.condition(name).Message, "[REDACTED]")
		r.wantMentions(status.Finding.Message, "[REDACTED]")
		r.wantMentions(r.unpacked(status.Evidence), "--no-such-flag [REDACTED-1]")
		if strings.Contains(heard(), secret) {
			t.Errorf("the controller wrote %s", heard())
		}
	})
}
