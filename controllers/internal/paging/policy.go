package paging

import (
	"fmt"
	"regexp"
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

// Validate says what is wrong with a Policy.
func (p Policy) Validate() error {
	if p.After < 0 || p.After > MaxAfter {
		return fmt.Errorf("the wait before a page must be between 0 and %v, not %v", MaxAfter, p.After)
	}
	for _, reason := range p.Never {
		if !reasonSyntax.MatchString(string(reason)) {
			return fmt.Errorf("%.80q is not a reason such as InsufficientCapacity", reason)
		}
	}
	return nil
}

var reasonSyntax = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
