package incident

import (
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
)

// upgradeLedger fills in what the first release did not store, so that other code sees one format.
// It goes by what is missing, since the second release stored the first one's entries beside its own.
func (i *incident) upgradeLedger(catalog *diagnose.Catalog) {
	for key, e := range i.ledger.Entries {
		if e.Kind == "" {
			e.Kind = i.usualKind(catalog)
			e.LastsAt = paging.LastsAt(e.Kind, paging.Timing{Launched: time.Unix(e.Born, 0)}).Unix() - e.Born
			i.ledger.Entries[key] = e
		}
	}
	if i.paged() && i.ledger.Page == nil {
		i.notePage(i.record.Status.FirstSeen.Time)
	}
}
