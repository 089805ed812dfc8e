package sampling

import (
	"slices"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// sampleLasts is how long a machine that is gone, or has joined, still speaks for its cohort.
const sampleLasts = time.Hour

// CohortKey is what subjects must share for one to speak for another.
type CohortKey struct {
	owner string
	// cluster is set for Cluster API, whose clusters may belong to different tenants.
	cluster string
	build   v1alpha1.Build
}

// KeyOf is the cohort of a subject.
func KeyOf(s *subject.Subject, traits subject.Traits) CohortKey {
	return CohortKey{owner: subject.OwnerKey(s.Owner), cluster: s.Ref.Namespace + "/" + s.Target.Cluster, build: traits.Build}
}

// family is what the cohorts of different pools share when one upgrade can break them all.
func (k CohortKey) family() CohortKey {
	if k.build.Image == "" && k.build.KubernetesVersion == "" {
		return k
	}
	k.owner, k.build.PoolRevision, k.build.ClassRevision = "", "", ""
	return k
}

// Cohort is the subjects of one pool and build that wait for their node, and what became of earlier ones.
type Cohort struct {
	key     CohortKey
	members map[*Target]struct{}
	// departed are members that are gone, whose cause was read from their machine.
	departed []*Target
	// joined is when a member last got its node, in each scope.
	joined map[scope]time.Time
	// lastCommand is when a command last ran on a member.
	lastCommand time.Time
}

// NewCohort returns an empty Cohort.
func NewCohort(key CohortKey) *Cohort {
	return &Cohort{key: key, members: map[*Target]struct{}{}, joined: map[scope]time.Time{}}
}

// Add makes a member.
func (c *Cohort) Add(traits subject.Traits, now time.Time) *Target {
	t := &Target{Traits: traits, cohort: c, firstSeen: now}
	c.members[t] = struct{}{}
	return t
}

// Leave takes a target out of its cohort, because it has joined or gone.
func (t *Target) Leave(joined bool, now time.Time) {
	c := t.cohort
	delete(c.members, t)
	switch {
	case joined:
		for _, within := range scopesOf(t) {
			c.joined[within] = now
		}
		// The fault of those that are gone may have been mended.
		c.departed = nil
	case t.hasCause() && t.isSample():
		// Its evidence is large, and no longer needed.
		own := *t.outcome.own
		own.Evidence = nil
		result := &collect.Result{Finding: own.Finding, Depth: t.best.Depth}
		c.departed = append(c.departed, &Target{
			Subject: t.Subject, Traits: t.Traits, State: Concluded, cohort: c,
			firstRead: t.firstRead, readAt: t.readAt, latest: result, best: result, outcome: Outcome{own: &own},
		})
	}
}

// Expire drops what is too old to go by, and reports whether nothing is left.
func (c *Cohort) Expire(now time.Time) (empty bool) {
	c.departed = slices.DeleteFunc(c.departed, func(t *Target) bool { return now.Sub(t.readAt) > sampleLasts })
	return len(c.members)+len(c.departed) == 0 && now.Sub(c.lastCommand) > sampleLasts && now.Sub(c.lastJoin()) > sampleLasts
}

func (c *Cohort) lastJoin() time.Time { return c.joined[scope{}] }

// targets are the members, and those that are gone unless a machine launched after them differs.
func (c *Cohort) targets() []*Target {
	all := make([]*Target, 0, len(c.members)+len(c.departed))
	var youngest *Target
	for t := range c.members {
		all = append(all, t)
		if t.isSample() && (youngest == nil || byLaunch(t, youngest) > 0) {
			youngest = t
		}
	}
	for _, t := range c.departed {
		if youngest == nil || t.best.Finding.Reason == youngest.best.Finding.Reason || !t.Subject.Launched.Before(youngest.Subject.Launched) {
			all = append(all, t)
		}
	}
	return all
}
