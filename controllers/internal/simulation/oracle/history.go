package oracle

import (
	"cmp"
	"slices"
	"time"
)

// history is a pool's trace, with what all the checks derive from it.
type history struct {
	*Pool
	trace    *Trace
	title    string
	suspects []suspect
	alerts   []alert
}

// suspect is a claim that a controller may take for a failure.
type suspect struct {
	*Claim
	// cleared is when a node showed that its trouble was over.
	cleared time.Duration
}

// open reports whether the claim can still be the reason for a page.
func (s suspect) open(t time.Duration) bool {
	return s.Created <= t && t < max(s.cleared, s.ended())+grace
}

// alert is one firing of the alert's rule. Its span ends at the last sample that had its series.
type alert struct {
	Span
	series string
}

func newHistory(trace *Trace, pool *Pool) *history {
	h := &history{Pool: pool, trace: trace, title: pool.Name}
	for _, c := range pool.Claims {
		if h.suspicious(c) {
			h.suspects = append(h.suspects, suspect{Claim: c})
		}
	}
	for i, s := range h.suspects {
		h.suspects[i].cleared = s.Joined
		for _, node := range pool.Claims {
			if node.Joined < h.suspects[i].cleared && h.seen(node) && h.clears(node, s.Claim) {
				h.suspects[i].cleared = node.Joined
			}
		}
	}
	for _, sample := range pool.Samples {
		for _, series := range sample.Series {
			if i := slices.IndexFunc(h.alerts, func(a alert) bool { return a.series == series && h.bridged(a.To, sample.At) }); i >= 0 {
				h.alerts[i].To = sample.At
			} else {
				h.alerts = append(h.alerts, alert{Span{sample.At, sample.At}, series})
			}
		}
	}
	return h
}

// bridged reports whether a gap in a series left its alert firing, or was only the controller's downtime.
func (h *history) bridged(from, to time.Duration) bool {
	return to-from <= lookBack || !slices.ContainsFunc(h.Samples, func(s Sample) bool { return from < s.At && s.At < to && h.trace.awake(s.At) })
}

// awake reports whether the controller has been running for the grace.
func (t *Trace) awake(at time.Duration) bool {
	return !slices.ContainsFunc(t.Down, func(down Span) bool { return Span{down.From, down.To + grace}.Holds(at) })
}

// seen reports whether a controller ran while the claim existed, and if it joined, after that.
func (h *history) seen(c *Claim) bool {
	from := c.Created
	if c.Joined != Never {
		from = c.Joined
	}
	return !slices.ContainsFunc(h.trace.Down, func(down Span) bool { return down.From <= from && c.Gone <= down.To })
}

// learned reports whether enough healthy nodes have joined for the pool's usual time to be known.
func (h *history) learned(t time.Duration) bool {
	return count(h.Claims, func(c *Claim) bool { return c.Fault == nil && c.Joined <= t && h.seen(c) }) >= joinsToLearn
}

// likeHealedOutage reports whether all that has joined is one wave of nodes that showed an error, or were paged for.
// From outside, that may as well have been an outage that healed as the pool's usual pace.
func (h *history) likeHealedOutage(t time.Duration) bool {
	first, last, looksBad := Never, time.Duration(0), h.ShowsError
	for _, c := range h.Claims {
		if c.Fault == nil && c.Joined <= t {
			first, last = min(first, c.Joined), max(last, c.Created)
			looksBad = looksBad || slices.ContainsFunc(h.Events, func(e Event) bool { return Span{c.Created, c.Joined}.Holds(e.At) })
		}
	}
	return looksBad && last < first
}

// replacement is the next claim of the same pod in this pool, or nil.
func (h *history) replacement(c *Claim) *Claim {
	if i := slices.IndexFunc(h.Claims, func(next *Claim) bool { return c.Pod != "" && next.Pod == c.Pod && next.Created > c.Created }); i >= 0 {
		return h.Claims[i]
	}
	return nil
}

func (f *Fault) isBlip() bool { return f.To-f.From <= blip }

func (h *history) suspicious(c *Claim) bool {
	late := c.Created + assumedUsual
	switch next := h.replacement(c); {
	case min(c.proved(), c.Gone) > late && (!h.learned(late) || h.likeHealedOutage(late)):
		return true
	case c.Kind == Quota:
		return true
	case c.Fault == nil, c.Joined-c.Created <= h.Slowest:
		return false
	case c.Kind == Miss && next != nil && next.Fault == nil:
		return false
	default:
		return !c.Fault.isBlip() || (c.Joined == Never && c.Kind != Miss)
	}
}

// clears reports whether a node's joining shows that what kept a claim from joining is over.
// It must be no older than the claim, unless it got over the same fault, and be its replacement or of a zone and a type that failed.
func (h *history) clears(node, c *Claim) bool {
	if node.Joined <= c.Created || (node.Created < c.Created && node.Fault != c.Fault) {
		return false
	}
	if c.Fault == nil || (node.Pod == c.Pod && node.Created >= c.Fault.To && c.Fault.Covers(node.Place)) {
		return true
	}
	zoneFailed, typeFailed := c.Zone == "", c.Type == ""
	for _, s := range h.suspects {
		if s.Fault == c.Fault && s.Created < node.Joined {
			zoneFailed, typeFailed = zoneFailed || s.Zone == node.Zone, typeFailed || s.Type == node.Type
		}
	}
	return zoneFailed && typeFailed
}

// sharedWith drops what another place contradicts.
func (p Place) sharedWith(other Place) Place {
	if cmp.Or(other.Zone, p.Zone) != p.Zone {
		p.Zone = ""
	}
	if cmp.Or(other.Type, p.Type) != p.Type {
		p.Type = ""
	}
	return p
}

// proved is the earliest that a claim may be taken to show that nodes join. A canary's taint can keep it from ever being ready.
func (c *Claim) proved() time.Duration {
	if c.Pod == "" && c.Fault == nil {
		return c.Registered
	}
	return c.Joined
}

// settled reports whether every outage of the pool has long been over, and its brake long been off.
func (h *history) settled(t time.Duration) bool {
	return !slices.ContainsFunc(h.suspects, func(s suspect) bool { return s.Created <= t && t < max(s.cleared, s.ended())+settle+grace }) &&
		!slices.ContainsFunc(h.Braked, func(b Span) bool { return Span{b.From, b.To + settle + grace}.Holds(t) })
}

func count[T any](all []T, is func(T) bool) (n int) {
	for _, each := range all {
		if is(each) {
			n++
		}
	}
	return n
}

func (h *history) joinedDuring(s Span) bool {
	return slices.ContainsFunc(h.Claims, func(c *Claim) bool { return s.Holds(c.Joined) })
}
