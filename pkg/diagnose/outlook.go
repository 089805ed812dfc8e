package diagnose

import (
	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// Outlook is how a reason's cause usually behaves, for a caller that no longer has the evidence.
// It is zero for a reason that no rule gives.
func (c *Catalog) Outlook(reason api.Reason) Outlook {
	cause := c.rules().Cause(reason)
	if cause == nil {
		return Outlook{}
	}
	return Outlook{
		Permanent:  cause.Traits&rules.Permanent != 0,
		PerMachine: cause.Traits&rules.PerMachine != 0, Replaceable: cause.Traits&rules.Replaceable != 0,
	}
}
