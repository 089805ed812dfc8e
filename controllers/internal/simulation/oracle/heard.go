package oracle

import (
	"slices"
	"time"
)

// step is how finely waiting is added up.
const step = 5 * time.Second

// heard checks the pool as a whole, each zone or type that had a fault, and each fault that visibly spread.
func (v *Verdict) heard(h *history) {
	v.heardOf(h, scope{name: "the pool", has: func(*Claim) bool { return true }})
	var faults []*Fault
	for _, c := range h.Claims {
		if c.Fault == nil || slices.Contains(faults, c.Fault) {
			continue
		}
		fault := c.Fault
		s := scope{name: fault.Place.String(), fault: fault, has: func(c *Claim) bool { return c.Fault == fault && fault.Covers(c.Place) }}
		if slices.ContainsFunc(faults, func(earlier *Fault) bool { return h.visiblySpread(earlier, c) }) {
			s.name, s.newSince = s.name+", to which the outage spread,", c.Created
		}
		faults = append(faults, fault)
		v.heardOf(h, s)
	}
}

// scope is claims that are alike.
type scope struct {
	name string
	// fault is nil for the whole pool.
	fault *Fault
	has   func(*Claim) bool
	// What was paged or acknowledged before newSince was a smaller outage.
	newSince time.Duration
}

// endedBy reports whether a node may be taken to end the scope's outage. Once its fault is over, any may.
func (s scope) endedBy(node *Claim) bool {
	return s.fault == nil || s.fault.Covers(node.Place) || node.proved() >= s.fault.To
}

// visiblySpread reports whether a claim failed outside an earlier fault, after a node had shown that fault to be confined.
func (h *history) visiblySpread(earlier *Fault, c *Claim) bool {
	first := h.Claims[slices.IndexFunc(h.Claims, func(c *Claim) bool { return c.Fault == earlier })]
	return earlier.Holds(c.Created) && !earlier.Covers(c.Place) && earlier.Covers(first.Place) && c.Zone != "" && c.Type != "" &&
		slices.ContainsFunc(h.Claims, func(node *Claim) bool {
			return node.Created >= first.Created && node.Joined < c.Created && h.seen(node)
		})
}

func (v *Verdict) heardOf(h *history, s scope) {
	var waited, newestJoined time.Duration
	due := Never
	usual, waits, samples := h.usual(0), h.waits(s), h.Samples
	// A zone or type is owed no page while nothing waits there and nodes join elsewhere.
	waitedLast := false
	for t := time.Duration(0); t < h.trace.End && len(waits) > 0; t += step {
		for _, node := range h.Claims {
			if (Span{t - step, t}).Holds(node.Joined) {
				usual = h.usual(t)
			}
			if (Span{t, t + step}).Holds(node.proved()) {
				if waitedLast = false; s.endedBy(node) {
					waited, due, newestJoined = 0, Never, max(newestJoined, node.Created)
				}
			}
		}
		// A claim that a node of its own age has overtaken is a stray, and no outage.
		late := func(w wait) bool { return w.claim.Created > newestJoined && w.late(t, usual) }
		if h.trace.awake(t) && slices.ContainsFunc(waits, late) {
			waited, waitedLast = waited+step, true
		}
		// A replacement within the usual time may yet join, as may a new pool's node that has just registered. Nothing is owed until it goes.
		for _, w := range waits {
			switch {
			case waited < heardAfter+grace || !late(w):
			case t >= w.claim.Created+usual && (h.learned(t) || !Span{w.claim.Registered, w.claim.Registered + assumedStart}.Holds(t)):
				due = min(due, t)
			case t+step >= w.claim.Gone:
				due = min(due, t+grace)
			}
		}
		for ; len(samples) > 0 && samples[0].At <= t; samples = samples[1:] {
			if t < due || !waitedLast || !h.trace.awake(t) {
				continue
			}
			v.Tested[Heard] = true
			if missing := h.unheard(samples[0].At, s.newSince); missing != "" {
				v.breach(Heard, h.title, t, "%s has kept claims waiting for %v beyond the usual %v, and %s", s.name, waited, usual, missing)
				return
			}
		}
	}
}

// usual is the longest that a controller can have taken for the pool's usual time. Nodes that outlived a paged fault do not count.
func (h *history) usual(t time.Duration) time.Duration {
	usual := assumedUsual
	if h.learned(t) {
		usual = h.Slowest
	}
	for _, c := range h.Claims {
		if c.Joined <= t && (c.Fault == nil || !slices.ContainsFunc(h.Events, func(e Event) bool { return Span{c.Fault.From, c.Joined}.Holds(e.At) })) {
			usual = max(usual, c.Joined-c.Created)
		}
	}
	return usual
}

// wait is a claim, with those that it replaced and the one that replaced it without a break.
type wait struct {
	claim    *Claim
	before   *wait
	replaced time.Duration
}

// late reports whether the claim is beyond the usual time. Claims that are replaced before that time, such as misses, make one long wait.
func (w wait) late(t, usual time.Duration) bool {
	short := func(c *Claim) bool { return c.Gone-c.Created <= usual }
	if t < w.claim.Created || (t >= w.claim.ended() && (!short(w.claim) || t >= w.replaced)) {
		return false
	}
	for w.before != nil && short(w.before.claim) && t < w.claim.Created+usual {
		w = *w.before
	}
	return t >= w.claim.Created+usual
}

// waits leaves out canaries, and misses whose replacements joined.
func (h *history) waits(s scope) (waits []wait) {
	before := map[*Claim]*wait{}
	for _, c := range h.Claims {
		if c.Pod == "" || !s.has(c) || !h.seen(c) || (c.Joined == Never && h.replacedWell(c)) {
			continue
		}
		w := wait{claim: c, before: before[c]}
		if next := h.replacement(c); next != nil && next.Created-c.Gone <= retry {
			w.replaced, before[next] = next.Created, &w
		}
		waits = append(waits, w)
	}
	return waits
}

// replacedWell reports whether the pod's next claim joined in good time: in this pool, or after a capacity miss in any.
func (h *history) replacedWell(c *Claim) bool {
	next := h.replacement(c)
	if c.Kind == Miss {
		for _, other := range h.trace.claimsOf(c.Pod) {
			if other.Created > c.Created && (next == nil || other.Created < next.Created) {
				next = other
			}
		}
	}
	return next != nil && next.Joined != Never && (next.Fault == nil || next.Joined-next.Created <= h.Slowest+grace)
}

func (t *Trace) claimsOf(pod string) (claims []*Claim) {
	for _, pool := range t.Pools {
		for _, c := range pool.Claims {
			if c.Pod == pod {
				claims = append(claims, c)
			}
		}
	}
	return claims
}

// unheard says what is missing of an active page, if anything is.
func (h *history) unheard(t, newSince time.Duration) string {
	stands := func(at time.Duration) bool {
		return at <= t && !slices.ContainsFunc(h.Samples, func(s Sample) bool { return Span{at, t}.Holds(s.At) && h.settled(s.At) })
	}
	switch {
	case !slices.ContainsFunc(h.alerts, func(a alert) bool { return Span{a.From, a.To + lookBack}.Holds(t) }) &&
		!slices.ContainsFunc(h.Acks, func(a Ack) bool { return a.Value != "false" && a.At >= newSince && stands(a.At) }):
		return "no alert fires"
	case !slices.ContainsFunc(h.Events, func(e Event) bool { return stands(e.At) }):
		return "the pool has had no Warning"
	}
	return ""
}
