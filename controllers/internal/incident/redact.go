package incident

import (
	"bytes"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// redactStored masks what an earlier release left in a record, before any of it is told or written again.
func (i *incident) redactStored(catalog *diagnose.Catalog) {
	status, spare := &i.record.Status, catalog.Spare()
	finding, saved := status.Finding, status.Evidence
	status.Finding.Message, status.Finding.Fix = evidence.Redact(finding.Message, spare...), evidence.Redact(finding.Fix, spare...)
	status.Evidence = evidence.RedactSaved(saved, maxEvidenceBytes, evidence.Keep{Sieve: catalog.Sieve, Spare: spare})
	if status.Finding != finding || !bytes.Equal(status.Evidence, saved) {
		i.saveBy = time.Now()
	}
}
