package oracle

import (
	"slices"
	"time"
)

// noHarm compares each pod's wait with the brake and without it.
func (v *Verdict) noHarm(braked, unbraked *Trace) {
	v.Tested[NoHarm] = slices.ContainsFunc(braked.Pools, func(p *Pool) bool { return len(p.Braked) > 0 })
	for i, pod := range braked.Pods {
		without := unbraked.Pods[i].Pending
		switch extra := pod.Pending.To - without.To; {
		case extra <= harmAllowed:
		case extra <= harmAllowed+braked.unforeseeable(pod):
			v.Unforeseeable++
		default:
			v.breach(NoHarm, pod.Name, pod.Pending.To, "it was Pending for %v with the brake, and for %v without",
				pod.Pending.To-pod.Pending.From, without.To-without.From)
		}
	}
}

// unforeseeable is how much of a pod's wait no controller could have prevented once it had braked:
// its own downtime, a launch in another pool that had not yet shown itself slow or broken, and a stall that merely came at another time.
func (t *Trace) unforeseeable(pod Pod) (excused time.Duration) {
	for _, down := range t.Down {
		if t.braked(down.From) {
			excused += max(0, min(down.To, pod.Pending.To)-max(down.From, pod.Pending.From))
		}
	}
	var stalled time.Duration
	for _, pool := range t.Pools {
		h := newHistory(t, pool)
		for _, c := range pool.Claims {
			// Karpenter provisions for nobody while a claim is over a quota, and a brake shifts the rounds of such claims.
			if c.Kind == Quota && c.Pod != "" && c.Pod != pod.Name && (Span{c.Created, min(c.Gone, c.Created+launchTimeout)}).Holds(pod.Pending.From) {
				stalled = max(stalled, min(c.Gone, c.Created+launchTimeout)-pod.Pending.From)
			}
			if c.Pod != pod.Name || !t.braked(c.Created) {
				continue
			}
			switch known := h.lastChance(c.Created) - grace; {
			case c.Fault != nil && !slices.ContainsFunc(h.suspects, func(s suspect) bool {
				return s.Fault == c.Fault && h.seen(s.Claim) && s.Created+h.usual(known)+blip <= known
			}):
				// From here on the two runs launch at other times, so their luck differs.
				return Never
			case c.Fault == nil && !h.learned(known):
				excused += max(0, c.ended()-c.Created-assumedUsual)
			}
		}
	}
	return excused + stalled
}

func (t *Trace) braked(at time.Duration) bool {
	return slices.ContainsFunc(t.Pools, func(p *Pool) bool {
		return slices.ContainsFunc(p.Braked, func(b Span) bool { return b.Holds(at) })
	})
}
