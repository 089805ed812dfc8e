package simulation

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// cutEvent is the SDK's error as the provider cuts it. test/e2e builds it with the SDK itself.
var cutEvent = "Failed to register: creating VM CSE for VM %q: GET https://management.azure.com/subscriptions/1/providers/Microsoft.Compute/locations/westeurope/operations/2\n" +
	strings.Repeat("-", 80) + "\nRESPONSE 200: 200 OK\nERROR CODE: VMExtensionProvisioningError\n" + strings.Repeat("-", 80) + "\n{\n  \"startTime\": \"2000-01-01T00:00:10.5063228+00:00..."

func failedExtension(exitCode int) evidence.Status {
	return evidence.Status{
		Of: "extension/cse-agent-karpenter", Code: "ProvisioningState/failed/0", Failed: true,
		Message: fmt.Sprintf("Enable failed: failed to execute command: command terminated with exit status=%d\n[stdout]\n\n[stderr]\n", exitCode),
	}
}

// activityLog is the scripted cloud's. With no delay set, the identity may not read it.
type activityLog struct {
	mu      sync.Mutex
	delay   time.Duration
	entries map[string]loggedFailure
	queries int
}

type loggedFailure struct {
	exitCode int
	at       time.Time
}

func (l *activityLog) FailedWrites(_ context.Context, targets []cloud.Target, since time.Time) (map[string]*evidence.Instance, error) {
	time.Sleep(time.Millisecond)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queries++; l.delay == 0 {
		return nil, &cloud.Error{Problem: cloud.Denied, Message: "grant the read"}
	}
	found := map[string]*evidence.Instance{}
	for _, target := range targets {
		if entry, ok := l.entries[path.Base(target.ProviderID)]; ok && !entry.at.Before(since) && time.Since(entry.at) >= l.delay {
			found[target.ProviderID] = &evidence.Instance{Cloud: "azure", Statuses: []evidence.Status{failedExtension(entry.exitCode)}}
		}
	}
	return found, nil
}

func (r *rig) queries() int {
	r.cloud.activityLog.mu.Lock()
	defer r.cloud.activityLog.mu.Unlock()
	return r.cloud.queries
}

var (
	// provisioning runs its extension, and shows nothing wrong to a command.
	provisioning = machine{busy: true, extension: true, installing: true}
	// blocked runs its extension too, and a command shows that it has run into exit code 50.
	blocked = machine{busy: true, extension: true, exitCode: 50}
)

// giveUp is the provider after a failed extension. The VM can be read for a while longer, and the claim goes some time after the VM.
func (r *rig) giveUp(name string, exitCode int, readable, lingers time.Duration) {
	log := &r.cloud.activityLog
	log.mu.Lock()
	if log.entries == nil {
		log.entries = map[string]loggedFailure{}
	}
	log.entries[name] = loggedFailure{exitCode, time.Now()}
	log.mu.Unlock()
	r.cloud.set(name, machine{busy: true, extension: true, extensionFailed: exitCode, gone: readable == 0})
	uid := named[karpv1.NodeClaim](r, name).UID
	r.must(r.api.Create(r.t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: string(uid)},
		InvolvedObject: corev1.ObjectReference{Kind: "NodeClaim", Name: name, UID: uid},
		Type:           corev1.EventTypeWarning, Reason: "AsyncProvisioningError", LastTimestamp: metav1.Now(), Message: fmt.Sprintf(cutEvent, name),
	}))
	time.Sleep(readable)
	r.cloud.set(name, machine{gone: true})
	time.Sleep(lingers)
	r.remove(name)
}

// failUnseen launches claims together, whose VMs are gone by the time of their events.
func (r *rig) failUnseen(n int, m machine, exitCode int, life time.Duration) {
	names := r.launchMany(n, func(int) order { return order{pool: "nap", machine: m} })
	r.wait(life)
	for _, name := range names {
		r.giveUp(name, exitCode, 0, 0)
	}
	r.wait(time.Second)
}

// wantClaims checks the claims that the records count, by reason.
func (r *rig) wantClaims(want map[v1alpha1.Reason]int32) {
	r.t.Helper()
	got := map[v1alpha1.Reason]int32{}
	for _, record := range r.records() {
		// The record that paged stays when its claims get another cause.
		if record.Status.Claims > 0 || record.Status.WarnedAt == nil {
			got[record.Spec.Reason] += record.Status.Claims
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Errorf("the records count %v, want %v", got, want)
	}
}

const (
	egress = v1alpha1.ReasonOutboundConnectivityFailed
	dns    = v1alpha1.ReasonAPIServerDNSFailed
	cut    = v1alpha1.ReasonBootstrapScriptFailed
)

func TestManagedProvisioning(t *testing.T) {
	for name, play := range map[string]func(r *rig){
		"a VM that is read in time gives one page, and its deletion is not blamed": func(r *rig) {
			for range 3 {
				name := r.launch(order{pool: "nap", machine: provisioning})
				r.wait(150 * time.Second)
				r.giveUp(name, 50, 5*time.Second, 3*time.Minute)
			}
			r.wantOnePage(egress, 0, 15*time.Minute)
			r.wantClaims(map[v1alpha1.Reason]int32{egress: 3})
		},
		"the activity log finds the cause of a page that had none, and later failures get its cause at once": func(r *rig) {
			r.cloud.delay = 20 * time.Minute
			for range 10 {
				r.failUnseen(30, provisioning, 50, 100*time.Second)
			}
			r.wantMentions(r.wantOnePage(cut, 0, 2*time.Minute), "cut the error", "az monitor activity-log list")
			for range 10 {
				r.failUnseen(30, provisioning, 50, 100*time.Second)
			}
			r.wait(5 * time.Second)
			r.wantClaims(map[v1alpha1.Reason]int32{egress: 600})
			r.wantOnePage(cut, 0, 2*time.Minute)
			paged, found := r.records()[0], r.records()[1]
			r.wantMentions(r.wantTold(v1alpha1.EventCauseChanged, 1)[0].Note, string(egress), found.Name)
			if paged.Status.LaterCause != namespace+"/"+found.Name || found.Labels[v1alpha1.LabelOutage] != paged.Status.Outage || r.metric("actionable_incident_claims") != 600 {
				r.t.Errorf("the page leads to %q, and the cause has the labels %v", paged.Status.LaterCause, found.Labels)
			}
			if warnings := r.events("NodeClaim")["Warning "+string(egress)]; warnings != 1 || r.queries() > 34 {
				r.t.Errorf("there were %d Warnings on claims, and %d queries in 34 minutes", warnings, r.queries())
			}
		},
		"a cause that was presumed gives way to the claim's own": func(r *rig) {
			r.cloud.delay = 4 * time.Minute
			r.failUnseen(1, provisioning, 50, time.Minute)
			r.wait(6 * time.Minute)
			r.failUnseen(2, provisioning, 52, time.Minute)
			r.wait(5 * time.Second)
			r.wantClaims(map[v1alpha1.Reason]int32{egress: 3})
			r.wait(6 * time.Minute)
			r.wantClaims(map[v1alpha1.Reason]int32{egress: 1, dns: 2})
		},
		"nothing is presumed across a join": func(r *rig) {
			name := r.launch(order{pool: "nap", machine: provisioning})
			r.giveUp(name, 50, 5*time.Second, 0)
			r.healthy(order{pool: "nap"})
			r.failUnseen(1, provisioning, 52, time.Minute)
			r.wait(5 * time.Second)
			r.wantClaims(map[v1alpha1.Reason]int32{egress: 1, cut: 1})
		},
		"with no activity log, the third VM gets one command, late in its life": func(r *rig) {
			for range 2 {
				r.failUnseen(1, blocked, 50, 6*time.Minute)
			}
			if sent := r.cloud.sent(); len(sent) > 0 {
				r.t.Fatalf("a VM that was not known to be doomed got a command: %v", sent)
			}
			launched := time.Now()
			r.failUnseen(10, blocked, 50, 6*time.Minute)
			r.failUnseen(10, blocked, 50, 6*time.Minute)
			r.wait(5 * time.Second)
			if sent := r.cloud.sent(); len(sent) != 1 || sent[0].at.Sub(launched) < 4*time.Minute {
				r.t.Errorf("the commands are %v, for VMs launched at %v", sent, launched)
			}
			r.wantClaims(map[v1alpha1.Reason]int32{egress: 22})
			if r.queries() > 2 {
				r.t.Errorf("the activity log was refused, and queried %d times", r.queries())
			}
		},
		"a command that was throttled is not one of the few tries": func(r *rig) {
			throttled := blocked
			throttled.refuses = &cloud.Error{Problem: cloud.Throttled, Message: "HTTP 429"}
			for range 6 {
				r.failUnseen(1, throttled, 50, 6*time.Minute)
			}
			r.failUnseen(1, blocked, 50, 6*time.Minute)
			r.wait(5 * time.Second)
			r.wantSent(1)
		},
		"commands whose results are throttled end after a few tries": func(r *rig) {
			throttled := blocked
			throttled.pollFails = cloud.Throttled
			for range 8 {
				r.failUnseen(1, throttled, 50, 6*time.Minute)
			}
			r.wantSent(3)
		},
		"once a node has joined, a slow VM gets no command": func(r *rig) {
			var cleanUps sync.WaitGroup
			defer cleanUps.Wait()
			for _, name := range r.launchMany(3, func(int) order { return order{pool: "nap", machine: blocked} }) {
				cleanUps.Go(func() { r.giveUp(name, 50, 0, 10*time.Minute) })
			}
			joined := r.healthy(order{pool: "nap"})
			r.wait(time.Second)
			r.remove(joined)
			// A new leader sees the events again, and not the node that has come and gone.
			for _, between := range []func(){func() {}, r.restart} {
				between()
				r.wait(time.Second)
				slow := r.launch(order{pool: "nap", machine: provisioning})
				r.wait(5 * time.Minute)
				r.remove(slow)
			}
			if sent := r.cloud.sent(); len(sent) > 0 {
				r.t.Errorf("the commands are %v", sent)
			}
		},
		"a new leader keeps the cause, and does not page for the cut error": func(r *rig) {
			r.cloud.delay = 4 * time.Minute
			for range 3 {
				r.giveUp(r.launch(order{pool: "nap", machine: provisioning}), 50, 20*time.Second, 0)
			}
			r.wait(2 * time.Minute)
			r.restart()
			r.failUnseen(5, provisioning, 50, time.Minute)
			r.wait(6 * time.Minute)
			r.wantOnePage(egress, 0, 2*time.Minute)
			r.wantClaims(map[v1alpha1.Reason]int32{egress: 8})
		},
		"a cause that comes after the outage is recorded whole, and pages nobody again": func(r *rig) {
			r.cloud.delay = 19 * time.Minute
			r.failUnseen(5, provisioning, 50, time.Minute)
			r.healthy(order{pool: "nap"})
			r.wait(40 * time.Minute)
			records := r.records()
			if last := records[len(records)-1]; last.Spec.Reason != egress || last.Status.Claims != 5 || len(r.pages()) != 1 || r.alerting() {
				r.t.Errorf("the last record is of %s with %d claims, and the pool's events are %v", last.Spec.Reason, last.Status.Claims, r.events("NodePool"))
			}
			queries := r.queries()
			if r.wait(time.Hour); r.queries() != queries {
				r.t.Error("the activity log is still being queried")
			}
		},
		"the whole error replaces the cut one, even with the same reason": func(r *rig) {
			r.cloud.delay = 4 * time.Minute
			r.failUnseen(1, provisioning, 124, time.Minute)
			r.wait(6 * time.Minute)
			finding := r.onlyRecord().Finding
			if r.wantMentions(finding.Message, "124"); strings.Contains(finding.Message+finding.Fix, "activity log") {
				r.t.Errorf("the record still tells of the cut: %v", finding)
			}
		},
	} {
		t.Run(name, func(t *testing.T) { simulate(t, defaults, play) })
	}
}
