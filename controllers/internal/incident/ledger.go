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

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/verdict"
)

const (
	// maxEntries bounds a ledger, above the number of nodes that a cluster can have.
	maxEntries = 6000
	maxJoins   = 1000
	// entryLasts outlives the events from which a restart could count a claim again.
	entryLasts     = 2 * time.Hour
	maxLedgerBytes = 4 << 20
	maxPlaces      = 16
)

// ledger is what an ongoing incident needs across restarts beyond what people read.
// It is stored as gzipped JSON. Fields may be added, and none may change its meaning.
// upgradeLedger fills in those that an earlier release left out.
type ledger struct {
	// Permanent is whether the cause never heals.
	Permanent bool `json:"permanent,omitempty"`
	// Registered is whether claims fail after their node has registered.
	Registered bool `json:"registered,omitempty"`
	// Entries are the claims that were counted lately, by a hash of their UID.
	Entries map[string]entry `json:"entries,omitempty"`
	// LastFailure is when the newest claim was counted.
	LastFailure time.Time `json:"lastFailure,omitzero"`
	// LastJoin is when any claim of the owner last joined, and BaselineAt when Status.LastJoined did.
	LastJoin   time.Time `json:"lastJoin,omitzero"`
	BaselineAt time.Time `json:"baselineAt,omitzero"`
	Zones      places    `json:"zones,omitempty"`
	Types      places    `json:"types,omitempty"`
	// Joins are the claims that joined lately, by a hash of their UID.
	Joins map[string]joinEntry `json:"joins,omitempty"`
	// Page is set once the incident has paged.
	Page *page `json:"page,omitempty"`
	// Owed are the events that the owner is still to get, in order.
	Owed []eventKind `json:"owed,omitempty"`
	// Partial is whether the record's finding is from an error that was cut off before its cause.
	Partial bool `json:"partial,omitempty"`
}

type page struct {
	// Since and Until span the failures that needed a person.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Changed is fixed at the page, since a label that changed would make a second alert.
	Changed string `json:"changed,omitempty"`
}

type joinEntry struct {
	At   int64  `json:"a"`
	Born int64  `json:"b,omitempty"`
	Zone string `json:"z,omitempty"`
	Type string `json:"y,omitempty"`
}

// entry is one counted claim. Times are Unix seconds.
type entry struct {
	// Born is its creation. First and Last are when it was seen failing.
	Born   int64 `json:"b,omitempty"`
	First  int64 `json:"f"`
	Last   int64 `json:"l"`
	Wasted int64 `json:"w,omitempty"`
	// Excused is whether it recovered, or is still making progress. It is then no reason to warn.
	Excused bool `json:"x,omitempty"`

	Kind  paging.Kind   `json:"k,omitempty"`
	Basis verdict.Basis `json:"i,omitempty"`
	// Launched and LastsAt count from Born.
	Launched int64  `json:"s,omitempty"`
	LastsAt  int64  `json:"t,omitempty"`
	Zone     string `json:"z,omitempty"`
	Type     string `json:"y,omitempty"`
	// Ended is whether it has gone or recovered, and EventOwed whether it is still to get its event.
	Ended     bool `json:"e,omitempty"`
	EventOwed bool `json:"o,omitempty"`
	// Partial is whether only an error that was cut off is known of it.
	Partial bool `json:"p,omitempty"`
}

func (e entry) recovered() bool { return e.Ended && e.Excused }

func (e entry) failure() paging.Failure {
	return paging.Failure{
		Kind: e.Kind, Place: paging.Place{Zone: e.Zone, InstanceType: e.Type}, Gone: e.Ended,
		Launched: time.Unix(e.Born+e.Launched, 0), LastsAt: time.Unix(e.Born+e.LastsAt, 0),
		FirstSeen: time.Unix(e.First, 0), LastSeen: time.Unix(e.Last, 0),
	}
}

// places tells, for each zone or each instance type, how claims fared there during the incident.
type places map[string]place

type place struct {
	Failed int `json:"failed,omitempty"`
	// FirstJoin and LastJoin are zero where no claim joined.
	FirstJoin time.Time `json:"firstJoin,omitzero"`
	LastJoin  time.Time `json:"lastJoin,omitzero"`
}

func newLedger() ledger {
	return ledger{Entries: map[string]entry{}, Joins: map[string]joinEntry{}, Zones: places{}, Types: places{}}
}

func entryKey(uid types.UID) string {
	sum := sha256.Sum256([]byte(uid))
	return hex.EncodeToString(sum[:6])
}

func (p places) update(name string, change func(*place)) {
	known, ok := p[name]
	if name == "" || (!ok && len(p) >= 4*maxPlaces) {
		return
	}
	change(&known)
	p[name] = known
}

func (p places) failed() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if p[name].Failed > 0 {
			names = append(names, name)
		}
	}
	return names[:min(len(names), maxPlaces)]
}

// confined is the one place where claims kept failing and none joined, while they joined elsewhere.
func (p places) confined(lastFailure time.Time) (string, bool) {
	failed := p.failed()
	if len(failed) != 1 || p[failed[0]].Failed < 2 {
		return "", false
	}
	joinedMeanwhile := func(at place) bool { return !at.FirstJoin.IsZero() && !at.FirstJoin.After(lastFailure) }
	return failed[0], !joinedMeanwhile(p[failed[0]]) && slices.ContainsFunc(slices.Collect(maps.Values(p)), joinedMeanwhile)
}

func (l *ledger) prune(now time.Time) {
	maps.DeleteFunc(l.Entries, func(_ string, e entry) bool { return now.Sub(time.Unix(e.Last, 0)) > entryLasts })
	keepNewest(l.Entries, maxEntries, func(key string, e entry) int64 {
		// One in 256 stays, so that even the largest outage still shows how long it has lasted.
		if strings.HasPrefix(key, "00") {
			return now.Unix()
		}
		return e.Last
	})
	// A join is weighed against the failures that were launched before it.
	oldest := now.Add(-joinLasts).Unix()
	for _, e := range l.Entries {
		if now.Sub(time.Unix(e.Last, 0)) <= paging.Horizon {
			oldest = min(oldest, e.Born)
		}
	}
	maps.DeleteFunc(l.Joins, func(_ string, join joinEntry) bool { return join.At < oldest })
	keepNewest(l.Joins, maxJoins, func(_ string, join joinEntry) int64 { return join.At })
}

func keepNewest[V entry | joinEntry](all map[string]V, most int, at func(string, V) int64) {
	if excess := len(all) - most; excess > 0 {
		oldestFirst := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Compare(at(a, all[a]), at(b, all[b])) })
		for _, key := range oldestFirst[:excess] {
			delete(all, key)
		}
	}
}

// writers are reused, since each takes about a megabyte.
var writers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func (l *ledger) encode() ([]byte, error) {
	var packed bytes.Buffer
	writer := writers.Get().(*gzip.Writer)
	defer writers.Put(writer)
	writer.Reset(&packed)
	if err := json.NewEncoder(writer).Encode(l); err != nil {
		return nil, fmt.Errorf("encoding the ledger: %w", err)
	}
	if err := writer.Close(); err != nil {
		return nil, fmt.Errorf("encoding the ledger: %w", err)
	}
	return packed.Bytes(), nil
}

func decodeLedger(packed []byte) (ledger, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return newLedger(), fmt.Errorf("decoding the ledger: %w", err)
	}
	var stored ledger
	if err := json.NewDecoder(io.LimitReader(reader, maxLedgerBytes)).Decode(&stored); err != nil {
		return newLedger(), fmt.Errorf("decoding the ledger: %w", err)
	}
	empty := newLedger()
	maps.Copy(empty.Entries, stored.Entries)
	maps.Copy(empty.Joins, stored.Joins)
	maps.Copy(empty.Zones, stored.Zones)
	maps.Copy(empty.Types, stored.Types)
	stored.Entries, stored.Joins, stored.Zones, stored.Types = empty.Entries, empty.Joins, empty.Zones, empty.Types
	return stored, nil
}
