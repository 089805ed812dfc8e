package incident

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestStoredEvidenceKeepsTheProof(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	log := evidence.File{Name: "journal/kubelet"}
	for n := range 8000 {
		log.Lines = append(log.Lines, evidence.Line{Number: n + 1, Text: fmt.Sprintf("synced volume %d of pod %d", random.Uint32(), random.Uint32())})
	}
	proof := log.Lines[4000]
	i := &incident{}
	i.keepEvidence(Failure{
		Evidence: &evidence.Bundle{FormatVersion: evidence.FormatVersion, Files: []evidence.File{log}},
		Finding:  diagnose.Finding{Evidence: []diagnose.Proof{{Source: log.Name, Line: proof.Number}}},
	}, nil)
	kept := must(evidence.Load(bytes.NewReader(i.Evidence))).Files[0]
	if kept.Dropped == 0 || !slices.Contains(kept.Lines, proof) {
		t.Errorf("%d lines were dropped; want some, and not the proof", kept.Dropped)
	}
}

func TestALedgerIsBounded(t *testing.T) {
	tracker, began := loaded(t, nil), time.Now().Add(-time.Hour)
	for n := range 3 * maxEntries {
		at := began.Add(time.Duration(n) * time.Second / 10)
		claim := Claim{UID: types.UID(strconv.Itoa(n)), Name: "claim", Created: at.Add(-3 * time.Minute), HasMachine: true}
		claim.Timing = paging.Timing{Launched: at.Add(-170 * time.Second), LateAt: at}
		claim.Traits = subject.Traits{Zone: fmt.Sprint("westeurope-", n%3), InstanceType: fmt.Sprintf("Standard_D%ds_v5", n%97)}
		tracker.Failed(t.Context(), Failure{Claim: claim, At: at, Kind: paging.MayHeal})
		claim.UID, claim.Registered = claim.UID+"-joined", at
		tracker.Joined(t.Context(), claim, at, func() subject.Traits { return claim.Traits })
	}
	o, _ := only(t, tracker)
	tracker.advance(o, nil)
	record := snapshot(t, tracker)
	if size := len(must(json.Marshal(record))); size > 192<<10 || record.Status.Claims != 3*maxEntries {
		t.Errorf("%d claims take %d bytes", record.Status.Claims, size)
	}
}
