package incident

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

// storedLedger is a ledger of any release. The first two kept a pool's joins in each incident, as far as they passed its step.
type storedLedger struct {
	ledger
	Joins        map[string]joinEntry
	LastJoin     time.Time
	Zones, Types map[string]struct{ FirstJoin, LastJoin time.Time }
}

// upgradeLedger takes in a stored ledger, so that other code sees one format.
func (i *incident) upgradeLedger(stored storedLedger, catalog *diagnose.Catalog) {
	if i.ledger = stored.ledger; i.ledger.Entries == nil {
		i.ledger.Entries = map[string]entry{}
	}
	if stored.Version > 0 {
		return
	}
	i.ledger.Pool = &history{Joins: stored.joins()}
	for key, e := range i.ledger.Entries {
		// The first release stored no kind.
		if e.Kind == "" {
			e.Kind = i.usualKind(catalog)
			e.LastsAt = paging.LastsAt(e.Kind, paging.Timing{Launched: time.Unix(e.Created, 0)}).Unix() - e.Created
		}
		if e.Registered, e.LateAt = stored.Registered, e.Launched+int64(subject.DefaultStuckAfter.Seconds()); e.Registered {
			e.LateAt = e.First - e.Created
		}
		i.ledger.Entries[key] = e
	}

	status := &i.record.Status
	at := cmp.Or(status.WarnedAt, status.AcknowledgedAt)
	if at == nil {
		return
	}
	// Its alert gets no outage label, which would make it a new one.
	p := cmp.Or(stored.Page, &page{Page: paging.Page{Since: status.FirstSeen.Time, Until: status.LastSeen.Time}, Changed: i.changedForLabel()})
	outage := paging.Outage{Claims: i.claims(at.Time), Joins: i.ledger.Pool.joins(), Now: at.Time}
	if slices.SortFunc(outage.Claims, paging.ByLaunch); len(outage.Claims) > 0 {
		since, until := p.Since, p.Until
		p.Page = outage.NewPage(outage.Claims)
		p.Since, p.Until = since, until
	}
	p.At, p.Silent = at.Time, status.WarnedAt == nil
	i.ledger.Page, status.Outage = p, outageName(i.record.Spec.Owner, p.Since)
}

func (s storedLedger) joins() map[string]joinEntry {
	joins := map[string]joinEntry{}
	maps.Copy(joins, s.Joins)
	add := func(where paging.Location, at ...time.Time) {
		for _, at := range at {
			listed := slices.ContainsFunc(slices.Collect(maps.Values(joins)), func(j joinEntry) bool { return j.Registered == at.Unix() && where.Contains(j.Location) })
			if !listed && !at.IsZero() {
				joins[fmt.Sprint(where, at.Unix())] = joinEntry{Location: where, Registered: at.Unix(), Launched: at.Add(-subject.DefaultStuckAfter).Unix()}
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
	for key, join := range joins {
		join.Ready = join.Registered
		joins[key] = join
	}
	return joins
}
