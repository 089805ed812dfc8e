package autobrake

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

const (
	// appliedIsNews is under the hour that an event lasts, in which its name keeps a new leader from repeating it.
	appliedIsNews = 50 * time.Minute
	remindEvery   = 30 * time.Minute
)

// tell publishes an event once for each occasion. A failure does not hold up the brake.
func (p *pass) tell(ctx context.Context, reason, occasion string, warning bool, note string) {
	p.Events.Tell(ctx, report.Event{Regarding: subject.OwnerRef(p.owner), Reason: reason, Occasion: occasion, Warning: warning, Note: note})
}

// standing says since when a brake is on, and how it ends.
func (p *pass) standing(state brake.State, canaryGoes bool) string {
	next := "No canary goes."
	if canaryGoes {
		next = "The next canary goes at " + stamp(p.nextCanaryAt(state)) + " at the earliest, or when the pool, its NodeClass or the provider changes."
	}
	return fmt.Sprintf("The brake has been on since %s. %s To release it: nodeclaim-doctor release nodepool/%s", stamp(state.Since), next, p.owner.Name)
}

func (p *pass) tellApplied(ctx context.Context, state brake.State, canaryGoes bool) {
	if time.Since(state.Since) >= appliedIsNews {
		return
	}
	lead := "A person has stopped this pool's launches. "
	if state.Automatic {
		lead = "This pool's launches are stopped, since " + p.grounds() + " "
	}
	// Only the first brake of an outage is a Warning.
	first := p.outage.Brake == nil || p.outage.Brake.AppliedAt.Time.Equal(state.Since)
	p.tell(ctx, v1alpha1.EventBrakeApplied, brakeID(state), state.Automatic && first, lead+p.standing(state, canaryGoes))
}

func (p *pass) grounds() string {
	var failures string
	if failed := p.stalled(); failed != nil {
		failures = fmt.Sprintf(" (%d claims have failed with %s; see Diagnosis %s)", len(failed), p.outage.Reason, p.outage.Diagnosis)
	}
	return "its nodes do not join" + failures + ". " + p.placement.Words() + "."
}

// tellOn keeps the Diagnoses and the gauges true to a brake that is on.
func (p *pass) tellOn(ctx context.Context, state brake.State, canaryGoes bool) {
	name, by := p.owner.Name, "hand"
	if state.Automatic {
		by = "controller"
	}
	p.on = &v1alpha1.Brake{
		AppliedAt: metav1.NewTime(state.Since), Automatic: state.Automatic, Canaries: int32(state.Canaries.Sent), Message: p.standing(state, canaryGoes),
	}
	p.Metrics.BrakeApplied.Set(name, int(state.Since.Unix()), name, by)
	if canaryGoes {
		p.on.NextCanaryAt = new(metav1.NewTime(p.nextCanaryAt(state).Truncate(time.Second)))
		p.Metrics.BrakeNextCanary.Set(name, int(p.on.NextCanaryAt.Unix()), name)
	} else {
		p.Metrics.BrakeNextCanary.Remove(name)
	}
	p.Incidents.SetBrake(p.owner, *p.on)

	// Each canary's event says as much. The margin keeps this from coming just before one.
	lastTold := times.Later(state.Since, state.Canaries.LastAt.Add(time.Minute))
	if round := time.Since(lastTold) / remindEvery; round > 0 {
		p.tell(ctx, v1alpha1.EventBrakeStillOn, fmt.Sprint(lastTold.Unix(), "/", int(round)), false, p.on.Message)
	}
}

// wasOn is the brake that this leader or an earlier one last told of, or nil if its release has been told of too.
func (p *pass) wasOn() *v1alpha1.Brake {
	if recorded := p.outage.Brake; p.on == nil && recorded != nil && recorded.ReleasedAt == nil {
		return recorded
	}
	return p.on
}

func (p *pass) tellOff(ctx context.Context, since time.Time, release brake.Release) {
	note := fmt.Sprintf("The brake that was on since %s was released at %s. %s", stamp(since), stamp(release.At), release.Why)
	if release.Keep {
		note += " It is not applied again in this outage."
	}
	off := v1alpha1.Brake{AppliedAt: metav1.NewTime(since), ReleasedAt: new(metav1.NewTime(release.At)), Message: note}
	if was := p.wasOn(); was != nil {
		off.Automatic, off.Canaries = was.Automatic, was.Canaries
	}
	p.Incidents.SetBrake(p.owner, off)
	p.clearGauges()
	p.tell(ctx, v1alpha1.EventBrakeReleased, brakeID(brake.State{Since: since}), false, note)
	*p.memory = memory{uid: p.uid, watch: p.watch}
}

func (p *pass) clearGauges() {
	p.Metrics.BrakeApplied.Remove(p.owner.Name)
	p.Metrics.BrakeNextCanary.Remove(p.owner.Name)
	for _, problem := range problems {
		p.Metrics.BrakeProblem.Remove(p.owner.Name + "/" + problem)
	}
}

func (p *pass) tellDeleted(ctx context.Context, claims []string) {
	note := fmt.Sprintf("Deleted claims that had no Node (%d), so that their pods can move to another pool: %s.", len(claims), strings.Join(claims, ", "))
	logf.FromContext(ctx).Info("deleted claims", "claims", claims)
	p.tell(ctx, v1alpha1.EventBrakeDeletedClaims, claims[0], false, note)
}

// occasion is the same for all brakes of one outage, so that what they have in common is told once.
func (p *pass) occasion() string { return stamp(cmp.Or(p.outage.OpenedAt, p.limitSeenAt)) }

func (p *pass) tellUnavailable(ctx context.Context, why error) {
	p.tell(ctx, v1alpha1.EventBrakeUnavailable, p.occasion(), false, fmt.Sprintf("This pool cannot be braked, and is left as it is: %v.", why))
}

func (p *pass) tellDryRun(ctx context.Context) {
	p.tell(ctx, v1alpha1.EventBrakeDryRun, p.occasion(), false, fmt.Sprintf(
		"Dry run: the brake would be applied now, since %s It would hold Nodes (%d), stop launches, "+
			"and delete the claims that have no Node (%d) once their evidence is kept. Nothing was changed.", p.grounds(), p.nodesToHold(ctx), len(p.stuckClaims())))
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
