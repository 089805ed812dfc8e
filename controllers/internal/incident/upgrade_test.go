package incident

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/builds"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	firstRelease  = "../simulation/testdata/first-release.yaml"
	secondRelease = "../simulation/testdata/second-release.yaml"
)

// storedRecords are the Diagnoses in a fixture.
func storedRecords(t *testing.T, fixture string) (records []*v1alpha1.Diagnosis) {
	t.Helper()
	for document := range bytes.SplitSeq(must(os.ReadFile(fixture)), []byte("\n---\n")) {
		if bytes.Contains(document, []byte("\nkind: Diagnosis\n")) {
			var record v1alpha1.Diagnosis
			if err := yaml.UnmarshalStrict(document, &record); err != nil {
				t.Fatal(err)
			}
			records = append(records, &record)
		}
	}
	if len(records) == 0 {
		t.Fatalf("%s has no Diagnosis", fixture)
	}
	return records
}

// loaded is the tracker of a new leader that has found these records.
func loaded(t *testing.T, catalog *diagnose.Catalog, records ...*v1alpha1.Diagnosis) *Tracker {
	t.Helper()
	baselines := builds.NewBaselines(fake.NewClientBuilder().Build(), "doctor", nil)
	must(baselines.Reconcile(t.Context(), reconcile.Request{}))
	tracker := NewTracker(Options{
		Metrics: metrics.New(prometheus.NewRegistry(), "test"), Catalog: catalog, Baselines: baselines,
		Namespace: "doctor", ClusterOwners: true, NamespacedOwners: true, MaxRecords: max(1, len(records)),
	})
	var stored []v1alpha1.Diagnosis
	for _, record := range records {
		stored = append(stored, *record)
	}
	tracker.takeOver(t.Context(), stored, true)
	return tracker
}

// only is a tracker's one ongoing incident.
func only(t *testing.T, tracker *Tracker) (o *outage, i *incident) {
	t.Helper()
	count := 0
	for _, each := range tracker.outages {
		if count += len(each.incidents); len(each.incidents) > 0 {
			o, i = each, each.incidents[0]
		}
	}
	if count != 1 {
		t.Fatalf("there are %d incidents, want 1", count)
	}
	return o, i
}

// snapshot is its record as it would be stored.
func snapshot(t *testing.T, tracker *Tracker) *v1alpha1.Diagnosis {
	t.Helper()
	o, i := only(t, tracker)
	return must(tracker.snapshot(o, i, &v1alpha1.Diagnosis{Spec: i.DiagnosisSpec}))
}

// fieldsOf lists a ledger's values by their paths. It does not use the ledger's type, which would drop what it does not know.
func fieldsOf(packed []byte) map[string]string {
	fields := map[string]string{}
	var add func(path string, value json.RawMessage)
	add = func(path string, value json.RawMessage) {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil {
			fields[path] = string(value)
		}
		for key, member := range object {
			add(path+"/"+key, member)
		}
	}
	add("", must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed))))))
	return fields
}

// hasTime reports whether a join has a time.
func hasTime(fields map[string]string, want time.Time) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(fields)), func(path string) bool {
		at, _ := time.Parse(`"`+time.RFC3339+`"`, fields[path])
		return strings.HasPrefix(path, "/pool/joins/") && at.Equal(want)
	})
}

func TestStoredDiagnosesOpenWhole(t *testing.T) {
	for _, fixture := range []string{"testdata/diagnosis-v1alpha1.yaml", firstRelease, secondRelease} {
		for _, stored := range storedRecords(t, fixture) {
			t.Run(stored.Name, func(t *testing.T) {
				if _, err := evidence.Load(bytes.NewReader(stored.Status.Evidence)); err != nil {
					t.Error(err)
				}
				if stored.Status.State != v1alpha1.StateOngoing {
					return
				}
				tracker := loaded(t, nil, stored)
				written := snapshot(t, tracker)
				is := fieldsOf(written.Status.Ledger)
				for path, was := range fieldsOf(stored.Status.Ledger) {
					var kept bool
					switch {
					case strings.HasPrefix(path, "/joins/") && strings.HasPrefix(was, `"`):
						kept = is["/pool"+path] == was
					case strings.HasPrefix(path, "/joins/"):
						kept = hasTime(is, time.Unix(must(strconv.ParseInt(was, 10, 64)), 0))
					case strings.HasSuffix(path, "Join"):
						kept = hasTime(is, must(time.Parse(`"`+time.RFC3339+`"`, was)))
					default:
						// The counts by location and the last failure follow from the entries.
						kept = is[path] == was || strings.HasSuffix(path, "/failed") || path == "/lastFailure"
					}
					if !kept {
						t.Errorf("the ledger has lost %s, which was %s", path, was)
					}
				}
				if again := loaded(t, nil, written); !maps.Equal(is, fieldsOf(snapshot(t, again).Status.Ledger)) {
					t.Error("the ledger changes when it is loaded again")
				}
				written.Status.Ledger, written.Status.Outage = stored.Status.Ledger, ""
				if diff := cmp.Diff(stored.Status, written.Status); diff != "" || written.Spec != stored.Spec {
					t.Errorf("the record has %+v and (-stored +written):\n%s", written.Spec, diff)
				}
			})
		}
	}
}

func TestAFirstLedgerIsConvertedOnLoad(t *testing.T) {
	kinds := map[string]paging.Kind{"flags": paging.Permanent, "route": paging.MayHeal, "spot": paging.Replaceable, "taint": paging.SlowStart}
	for _, stored := range storedRecords(t, firstRelease) {
		if stored.Status.State != v1alpha1.StateOngoing {
			continue
		}
		pool := stored.Spec.Owner.Name
		_, i := only(t, loaded(t, nil, stored))
		for key, e := range i.Entries {
			if e.Kind != kinds[pool] || e.LastsAt != 7*60 {
				t.Errorf("entry %s of %s is %+v, want it %s and lasting after 7 minutes", key, pool, e, kinds[pool])
			}
		}
		// The alert's labels must stay as they were.
		if p := i.Page; (p != nil) != (pool == "flags") || len(i.Owed) > 0 || (p != nil && (p.Changed != stored.Status.Changed || p.Outage != "")) {
			t.Errorf("%s is owed %v, and its page is %+v", pool, i.Owed, p)
		}
		delete(kinds, pool)
	}
	if len(kinds) > 0 {
		t.Errorf("these were not loaded: %v", kinds)
	}
}

func TestAClaimOfAFirstLedgerIsNotCountedAgain(t *testing.T) {
	stored := storedRecords(t, "testdata/diagnosis-v1alpha1.yaml")[0]
	tracker := loaded(t, nil, stored)
	tracker.Failed(t.Context(), Failure{
		Claim: Claim{Owner: stored.Spec.Owner, UID: "counted", Name: "default-bbbbb"}, At: stored.Status.LastSeen.Time,
		Finding: diagnose.Finding{Reason: stored.Spec.Reason}, Kind: paging.Permanent,
	})
	if _, i := only(t, tracker); i.Claims != stored.Status.Claims {
		t.Errorf("it counts %d claims, want %d", i.Claims, stored.Status.Claims)
	}
}

func TestAClaimWithNoEntryGetsItsKindFromTheRules(t *testing.T) {
	catalog := must(diagnose.NewCatalog(diagnose.RuleFile{Name: "ours.yaml", Text: []byte(`
causes:
- reason: ScratchDiskAbsent
  stage: Provision
  fix: Replace the machine.
  traits: per-machine
  rules:
  - name: scratch-disk
    phrases: [no scratch disk is attached]
    says: The scratch disk is absent.
    examples: ["error: no scratch disk is attached"]
`)}))
	for reason, want := range map[v1alpha1.Reason]paging.Kind{
		v1alpha1.ReasonKubeletStateCorrupt: paging.PerMachine, v1alpha1.ReasonDiskFull: paging.PerMachine, "ScratchDiskAbsent": paging.PerMachine,
		v1alpha1.ReasonInstanceNotRunning: paging.Replaceable, v1alpha1.ReasonUndetermined: paging.MayHeal, "OfARuleThatHasGone": paging.MayHeal,
	} {
		claim := Claim{Owner: v1alpha1.Owner{Kind: "NodePool", Name: "default"}, UID: "not-counted"}
		earlier := loaded(t, nil)
		earlier.Failed(t.Context(), Failure{Claim: Claim{Owner: claim.Owner, UID: "counted"}, At: time.Now(), Finding: diagnose.Finding{Reason: reason}})
		record := snapshot(t, earlier)
		if got, _ := loaded(t, catalog, record).Recall(t.Context(), claim, &metav1.Condition{Reason: string(reason)}); got.Kind != want {
			t.Errorf("%s is recalled as %s, want %s", reason, got.Kind, want)
		}
	}
}
