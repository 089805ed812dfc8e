package paging

import (
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// MaxAfter is the longest wait that a Policy may ask for. Failures are not remembered for much longer.
const MaxAfter = time.Hour

// Policy is what an operator has tuned. Its zero value is the default.
type Policy struct {
	// After, if set, replaces the wait of every rule.
	After time.Duration
	// Never lists the reasons that page nobody.
	Never []v1alpha1.Reason
}

// Mutes is whether a reason never pages.
func (p Policy) Mutes(reason v1alpha1.Reason) bool { return slices.Contains(p.Never, reason) }
