package incident

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/builds"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

// storedLedger is a ledger of any release. The first two kept a pool's joins in each incident, as far as they passed its step.
type storedLedger struct {
	ledger
	Joins map[string]struct {
		paging.Location
		Created int64 `json:"b"`
		At      int64 `json:"a"`
	}
	LastJoin     time.Time
	Zones, Types map[string]struct{ FirstJoin, LastJoin time.Time }
}

// loadLedger takes the ledger out of a stored record, and converts it so that other code sees one format. One that is damaged counts as empty.
func (i *incident) loadLedger(pool *history, catalog *diagnose.Catalog) error {
	stored, err := decodeLedger(i.Ledger)
	if i.ledger, i.Ledger = stored.ledger, nil; i.Entries == nil {
		i.Entries = map[string]entry{}
	}
	if stored.Pool == nil {
		stored.Pool = &history{Joined: stored.joins()}
		i.upgrade(stored, catalog)
	}
	if p := i.Page; p != nil {
		i.Outage = cmp.Or(i.Outage, p.Outage, outageName(i.Owner, p.Since))
	}
	// The joins that this leader has heard of are at least as new.
	maps.DeleteFunc(stored.Pool.Joined, func(key string, _ paging.Join) bool { return !pool.Joined[key].Ready.IsZero() })
	maps.Copy(pool.Joined, stored.Pool.Joined)
	pool.Merge(stored.Pool.Newest)
	return err
}

func (i *incident) upgrade(stored storedLedger, catalog *diagnose.Catalog) {
	for key, e := range i.Entries {
		// The first release stored no kind.
		if e.Kind == "" {
			e.Kind = i.usualKind(catalog)
			e.LastsAt = paging.LastsAt(e.Kind, paging.Timing{Launched: time.Unix(e.Created, 0)}).Unix() - e.Created
		}
		if e.Registered, e.LateAt = stored.Registered, e.Launched+int64(subject.DefaultStuckAfter.Seconds()); e.Registered {
			e.LateAt = e.First - e.Created
		}
		i.Entries[key] = e
	}

	// What the claims are made from was not followed, and must not seem to change as they are heard of again.
	stored.Pool.BuildAt = i.FirstSeen.Time
	stored.Pool.Note("", builds.Seen{Build: i.FirstFailed, At: i.FirstSeen.Time})
	at := cmp.Or(i.WarnedAt, i.AcknowledgedAt)
	if i.FindingAt = i.LastSeen.Time; at == nil {
		return
	}
	// Its alert gets no outage label, which would make it a new one.
	old := cmp.Or(stored.Page, &paging.Page{Since: i.FirstSeen.Time, Until: i.LastSeen.Time, Changed: i.changedForLabel()})
	outage := paging.Outage{Claims: i.claims(at.Time), Joins: slices.Collect(maps.Values(stored.Pool.Joined)), Now: at.Time}
	p := old
	if slices.SortFunc(outage.Claims, paging.ByLaunch); len(outage.Claims) > 0 {
		p = outage.NewPage(outage.Claims, paging.Began)
	}
	p.At, p.Since, p.Until, p.Changed, p.Silent = at.Time, old.Since, old.Until, old.Changed, i.WarnedAt == nil
	i.Page = p
}

func (s storedLedger) joins() map[string]paging.Join {
	joins := map[string]paging.Join{}
	for key, old := range s.Joins {
		joins[key] = paging.Join{Location: old.Location, Launched: time.Unix(old.Created, 0), Registered: time.Unix(old.At, 0), Ready: time.Unix(old.At, 0)}
	}
	// These were kept for longer than the joins that they come from.
	add := func(where paging.Location, at ...time.Time) {
		for _, at := range at {
			listed := slices.ContainsFunc(slices.Collect(maps.Values(joins)), func(j paging.Join) bool { return j.Ready.Equal(at) && where.Contains(j.Location) })
			if !listed && !at.IsZero() {
				joins[fmt.Sprint(where, at.Unix())] = paging.Join{Location: where, Launched: at.Add(-subject.DefaultStuckAfter), Registered: at, Ready: at}
			}
		}
	}
	for zone, fared := range s.Zones {
		add(paging.Location{Zone: zone}, fared.FirstJoin, fared.LastJoin)
	}
	for instanceType, fared := range s.Types {
		add(paging.Location{InstanceType: instanceType}, fared.FirstJoin, fared.LastJoin)
	}
	add(paging.Location{}, s.LastJoin)
	return joins
}
