package nodes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realnode"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/traffic"
)

func TestNodes(t *testing.T) {
	realnode.Isolated(t, build, func(t *testing.T) {
		s := setUp(t)
		// Nodes mostly wait, so more run side by side than t.Parallel would allow. With too many,
		// none boots at a real node's pace, and kubeadm's requests time out.
		const nodesPerCore = 10
		var running sync.WaitGroup
		cores := runtime.GOMAXPROCS(0)
		alive, booting := make(chan struct{}, nodesPerCore*cores), make(chan struct{}, max(1, cores/2))
		start := func(name string, test func(t *testing.T, booted func())) {
			alive <- struct{}{}
			booting <- struct{}{}
			booted := sync.OnceFunc(func() { <-booting })
			running.Go(func() {
				defer func() { <-alive }()
				defer booted()
				t.Run(name, func(t *testing.T) { test(t, booted) })
			})
		}
		// These keep their places until they end, since they are probed without pause.
		start("healthy", func(t *testing.T, _ func()) { s.testHealthy(t, s.newMachine(t), nil) })
		start("healthy-late-network", func(t *testing.T, _ func()) { s.testLateNetwork(t) })
		start("healthy-late-approval", func(t *testing.T, _ func()) { s.testLateApproval(t) })
		for _, f := range slices.Concat(s.imageFaults(t), s.operatorFaults(t), s.indirectFaults(), s.siteFaults(t), s.faults(t)) {
			start(f.name, func(t *testing.T, booted func()) { s.testFault(t, f, booted) })
		}
		running.Wait()
	})
}

func (s *stage) testFault(t *testing.T, f fault, booted func()) {
	m := s.newMachine(t)
	f.apply(m)
	if f.undated {
		m.Uptime = 4 * time.Minute
	}
	n := s.boot(t, m)
	var bundle *evidence.Bundle
	defer func() { n.keepLogs(t, f.want, bundle) }()
	n.awaitLog(t, m.Secret)
	booted()
	// The controller's first look comes at once, where by default it would come after two minutes.
	await(t, "the node to log "+f.shows, func() bool { return n.hasLogged(t, f.shows) || n.wasStarved(t) })
	s.claim(t, m, n.vm(t.Context()))

	condition := s.awaitVerdict(t, n)
	t.Logf("%s: %s", condition.Reason, condition.Message)
	const mostBoots = 3
	if n.wasStarved(t) && strings.Count(t.Name(), "/") < mostBoots {
		t.Log("kubeadm ran out of time before it got to the fault, so another node is booted")
		t.Run(f.name, func(t *testing.T) { s.testFault(t, f, func() {}) })
		return
	}
	wantStatus := metav1.ConditionTrue
	if f.want == v1alpha1.ReasonUndetermined {
		wantStatus = metav1.ConditionFalse
	}
	if condition.Status != wantStatus || condition.Reason != string(f.want) || !strings.Contains(condition.Message, f.names) {
		t.Errorf("wrong answer: got %s %s, want %s %s, naming %q", condition.Status, condition.Reason, wantStatus, f.want, f.names)
	}
	await(t, "the claim's event", func() bool { return len(s.eventReasons(t, n)) > 0 })
	if reasons := s.eventReasons(t, n); len(reasons) != 1 || reasons[0] != condition.Reason {
		t.Errorf("the claim's events are %v, want one of its condition's reason", reasons)
	}

	bundle = s.awaitEvidence(t, n)
	if finding := new(diagnose.Catalog).Diagnose(bundle); finding.Reason != f.want || len(finding.AlsoFound) > 0 {
		t.Errorf("wrong answer: the Diagnosis's evidence gives %s and also %v, want only %s", finding.Reason, finding.AlsoFound, f.want)
	}
	s.wantNoSecret(t, n, bundle)
	s.wantUnreadable(t, n)
}

// wantUnreadable checks that no reply of a node holds a word of its logs, but for those of measurements if it cannot encrypt.
func (s *stage) wantUnreadable(t *testing.T, n *node) {
	t.Helper()
	journal, journalErr := n.Journal(t.Context())
	output, outputErr := n.CloudInitOutput()
	must(t, errors.Join(journalErr, outputErr))
	runs := slices.DeleteFunc(s.Azure.Runs(), func(run traffic.Run) bool { return !strings.HasPrefix(run.Machine, n.Name) })
	if len(runs) == 0 || journal == "" {
		t.Errorf("there are %d replies and %d bytes of journal to compare", len(runs), len(journal))
	}
	for _, run := range runs {
		words := traffic.WordsOf(journal+output, run.Output)
		if n.NoOpenSSL {
			words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(traffic.MeasurementWords, word) })
		}
		if len(words) > 0 {
			t.Errorf("the reply of %s holds these words of its logs: %q", run.Machine, words)
		}
	}
}

func (s *stage) awaitVerdict(t *testing.T, n *node) (condition metav1.Condition) {
	t.Helper()
	await(t, "a verdict", func() bool {
		var err error
		condition, err = s.Diagnosed(t.Context(), n.Name)
		must(t, err)
		return condition.Status == metav1.ConditionTrue || condition.Status == metav1.ConditionFalse
	})
	return condition
}

// eventReasons are those of our events about a node's claim.
func (s *stage) eventReasons(t *testing.T, n *node) (reasons []string) {
	t.Helper()
	events, err := s.Events(t.Context(), n.Name)
	must(t, err)
	for _, event := range events {
		if event.Regarding.Kind == "NodeClaim" {
			reasons = append(reasons, event.Reason)
		}
	}
	return reasons
}

func (s *stage) awaitEvidence(t *testing.T, n *node) *evidence.Bundle {
	t.Helper()
	var records []v1alpha1.Diagnosis
	await(t, "a Diagnosis", func() bool {
		var err error
		records, err = s.Diagnoses(t.Context(), n.Name)
		must(t, err)
		return len(records) > 0
	})
	bundle, err := evidence.Load(bytes.NewReader(records[0].Status.Evidence))
	must(t, err)
	return bundle
}

// wantNoSecret looks for the secret that the node's log holds, and for its bootstrap token's, in all that left the node.
func (s *stage) wantNoSecret(t *testing.T, n *node, bundle *evidence.Bundle) {
	t.Helper()
	unpacked, err := json.Marshal(bundle)
	must(t, err)
	conditions, err := s.Conditions(t.Context(), n.Name)
	must(t, err)
	events, err := s.Events(t.Context(), n.Name)
	must(t, err)
	records, err := s.Diagnoses(t.Context(), n.Name)
	must(t, err)
	metrics, err := s.doctor.Metrics(t.Context())
	must(t, err)
	_, tokenSecret, _ := strings.Cut(n.Token, ".")
	for where, text := range map[string]string{
		"Azure's replies": strings.Join(s.Azure.Replies(), "\n"), "the evidence": string(unpacked), "the cluster": fmt.Sprint(conditions, events, records),
		"the controller's log": s.doctor.Log(), "the metrics": metrics,
	} {
		for _, secret := range []string{n.Secret, tokenSecret} {
			if strings.Contains(text, secret) {
				t.Errorf("the secret %q is in %s", secret, where)
			}
		}
	}
}
