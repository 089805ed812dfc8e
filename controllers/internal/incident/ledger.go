package incident

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/builds"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// maxEntries bounds the claims in a ledger that no longer fail.
	maxEntries = 6000
	// entryLasts outlives the events from which a restart could count a claim again.
	entryLasts     = 2 * time.Hour
	maxLedgerBytes = 16 << 20
)

// ledger is an ongoing incident's share of its pool's outage. It is stored with the counts that follow from it, in one write,
// as gzipped JSON. Fields may be added, and none may change its meaning. loadLedger converts those of earlier releases.
type ledger struct {
	// Permanent is set if the cause never heals, and Registered if claims fail after their node has registered.
	Permanent  bool `json:"permanent,omitempty"`
	Registered bool `json:"registered,omitempty"`
	// Partial is set if the record's finding is from an error that was cut off before its cause.
	Partial bool `json:"partial,omitempty"`
	// Entries are the claims that were counted, by a hash of their UID.
	Entries map[string]entry `json:"entries,omitempty"`
	// FindingAt is the launch of Status.FirstFailed, and BaselineAt when Status.LastJoined joined.
	FindingAt  time.Time `json:"findingAt,omitzero"`
	BaselineAt time.Time `json:"baselineAt,omitzero"`
	// Page is set in the one incident under whose name the outage has paged.
	Page *paging.Page `json:"page,omitempty"`
	// Owed are the events that the owner is still to get, in order.
	Owed []eventKind `json:"owed,omitempty"`
	// Pool is read only from a stored ledger. Each of a pool's has a copy, unless an earlier release wrote it.
	Pool *history `json:"pool,omitempty"`
}

// history is what a pool's outage rests on besides its failures.
type history struct {
	// Joined is by a hash of the claim's UID.
	Joined map[string]paging.Join `json:"joins,omitempty"`
	builds.Newest
}

// entry is one claim that has not joined. Times are Unix seconds.
type entry struct {
	// Created is its creation. First and Last are when it was seen failing.
	Created int64 `json:"b,omitempty"`
	First   int64 `json:"f"`
	Last    int64 `json:"l"`
	Wasted  int64 `json:"w,omitempty"`
	// NotCounted is set if it recovered, or still makes progress.
	NotCounted bool `json:"x,omitempty"`

	Kind  paging.Kind   `json:"k,omitempty"`
	Basis verdict.Basis `json:"i,omitempty"`
	// Launched, LateAt and LastsAt count from Created.
	Launched int64 `json:"s,omitempty"`
	LateAt   int64 `json:"u,omitempty"`
	LastsAt  int64 `json:"t,omitempty"`
	paging.Location
	Pin        paging.Location `json:"n,omitzero"`
	Registered bool            `json:"r,omitempty"`
	Replaced   bool            `json:"q,omitempty"`
	// Ended is set once it has gone or recovered, and EventOwed while it is still to get its event.
	Ended     bool `json:"e,omitempty"`
	EventOwed bool `json:"o,omitempty"`
	// Partial is set if only an error that was cut off is known of it.
	Partial bool `json:"p,omitempty"`
}

func newEntry(claim Claim, kind paging.Kind, at time.Time) entry {
	created := claim.Created.Unix()
	e := entry{
		Created: created, First: at.Unix(), Last: at.Unix(), Kind: kind, Location: claim.location(), Pin: claim.Traits.Pin,
		Launched: claim.Launched.Unix() - created, LateAt: claim.LateAt.Unix() - created, LastsAt: paging.LastsAt(kind, claim.Timing).Unix() - created,
		Registered: !claim.Registered.IsZero(),
	}
	if claim.HasMachine {
		e.Wasted = max(1, e.First-created)
	}
	return e
}

// seenAt is the entry of a claim that was still failing at a time. Only one with a machine wastes it.
func (e entry) seenAt(at time.Time) entry {
	more := max(0, at.Unix()-e.Last)
	if e.Last += more; e.Wasted > 0 {
		e.Wasted += more
	}
	return e
}

func (e entry) recovered() bool { return e.Ended && e.NotCounted }

// failing is false too for a claim that went while no leader was watching.
func (e entry) failing(now time.Time) bool {
	return !e.Ended && now.Sub(time.Unix(e.Last, 0)) < stillFailing
}

func (e entry) claim(key string, reason v1alpha1.Reason, now time.Time) *paging.Claim {
	c := &paging.Claim{
		ID: key, Reason: reason, Kind: e.Kind, Location: e.Or(e.Pin), Pin: e.Pin, HasMachine: e.Wasted > 0, Registered: e.Registered, Gone: !e.failing(now), WasReplaced: e.Replaced,
		Launched: time.Unix(e.Created+e.Launched, 0), LateAt: time.Unix(e.Created+e.LateAt, 0), LastsAt: time.Unix(e.Created+e.LastsAt, 0),
		FirstSeen: time.Unix(e.First, 0), LastSeen: time.Unix(e.Last, 0),
	}
	if e.NotCounted {
		c.Kind = paging.Unjudged
	}
	return c
}

func entryKey(uid types.UID) string {
	sum := sha256.Sum256([]byte(uid))
	return hex.EncodeToString(sum[:6])
}

// prune drops the claims that neither the outage needs, nor a restart could count again. It notes which of the others were replaced.
func (l *ledger) prune(o paging.Outage, needed map[string]bool) {
	for key, e := range l.Entries {
		e.Replaced = e.Ended && o.Replaced(e.claim(key, "", o.Now))
		if l.Entries[key] = e; !needed[key] && o.Now.Sub(time.Unix(e.Last, 0)) > entryLasts {
			delete(l.Entries, key)
		}
	}
	if len(l.Entries) <= maxEntries {
		return
	}
	// One in 256 stays, so that even the largest outage still shows how long it has lasted.
	spare := slices.DeleteFunc(slices.Collect(maps.Keys(l.Entries)), func(key string) bool { return l.Entries[key].failing(o.Now) || strings.HasPrefix(key, "00") })
	slices.SortFunc(spare, func(a, b string) int { return cmp.Compare(l.Entries[a].Last, l.Entries[b].Last) })
	for _, key := range spare[:max(0, len(spare)-maxEntries)] {
		delete(l.Entries, key)
	}
}

// writers are reused, since each takes about a megabyte.
var writers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func (l ledger) encode(pool *history) ([]byte, error) {
	l.Pool = pool
	var packed bytes.Buffer
	writer := writers.Get().(*gzip.Writer)
	defer writers.Put(writer)
	writer.Reset(&packed)
	if err := cmp.Or(json.NewEncoder(writer).Encode(l), writer.Close()); err != nil {
		return nil, fmt.Errorf("encoding the ledger: %w", err)
	}
	return packed.Bytes(), nil
}

func decodeLedger(packed []byte) (stored storedLedger, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(reader, maxLedgerBytes)).Decode(&stored)
	}
	if err != nil {
		return storedLedger{}, fmt.Errorf("decoding the ledger: %w", err)
	}
	return stored, nil
}
