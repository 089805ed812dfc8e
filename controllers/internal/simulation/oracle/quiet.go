package oracle

import (
	"slices"
	"time"
)

// quiet checks that each page has a reason, and that an alert ends once it is acknowledged or its outage is over.
func (v *Verdict) quiet(h *history) {
	for _, pages := range h.pages() {
		for _, p := range pages {
			if !h.mayPage(h.lastChance(p.at), p.at) {
				v.breach(Quiet, h.title, p.at, "%s has no outage behind it, or none that has lasted", p.what)
			}
		}
	}
	for _, s := range h.Samples {
		if len(s.Series) > 0 && h.trace.awake(s.At) && h.settled(s.At) {
			v.breach(Quiet, h.title, s.At, "the alert %s still fires, long after the outage", s.Series[0])
		}
	}
	for _, ack := range h.Acks {
		by := ack.At + grace
		if ack.Value != "false" && h.trace.awake(ack.At) && h.trace.awake(by) &&
			slices.ContainsFunc(h.alerts, func(a alert) bool { return a.From <= ack.At && a.To >= by }) &&
			!slices.ContainsFunc(h.Events, func(e Event) bool { return e.At >= ack.At }) {
			v.breach(Quiet, h.title, by, "the alert still fires after acknowledged=%s", ack.Value)
		}
	}
	// A controller is tempted by a claim that is slow or hit by a fault, when no page is allowed for it.
	if slices.ContainsFunc(h.Claims, func(c *Claim) bool {
		t := min(c.ended(), h.trace.End)
		return (c.Fault != nil || c.Joined-c.Created > twoClaimsAfter) && !h.mayPage(t, t)
	}) {
		v.Tested[Quiet] = true
	}
}

// lastChance is when a page that shows at a time can have been decided. No scrape sees it while the controller is down.
func (h *history) lastChance(t time.Duration) time.Duration {
	for _, down := range h.trace.Down {
		if (Span{down.From, down.To + grace}).Holds(t) {
			return down.From
		}
	}
	return t
}

// mayPage reports whether the fast path or Heard allows a page that was decided between two times. Shares are not checked.
func (h *history) mayPage(from, t time.Duration) bool {
	var failed []suspect
	anyOpen := false
	for _, s := range h.suspects {
		open := s.open(from) || s.open(t)
		switch {
		case open && (s.Kind == Permanent || (s.Kind == Quota && !h.joinedDuring(Span{s.Created, from - step}))):
			return true
		case s.Kind == Quota && s.Fault.isBlip():
			continue
		case open && s.Kind == Quota:
			return true
		}
		// Claims that failed a while ago add to those that fail now, even if a node has joined between.
		if anyOpen = anyOpen || open; open || (s.Joined == Never && Span{s.Created, s.Gone + settle}.Holds(t)) {
			failed = append(failed, s)
		}
	}
	if !anyOpen {
		return false
	}
	age, misses := t-failed[0].Created+step, count(failed, func(s suspect) bool { return s.Kind == Miss })
	return age >= heardAfter || count(failed, func(s suspect) bool { return s.Kind == Final }) >= 3 ||
		(len(failed) >= 2 && misses < len(failed) && age >= twoClaimsAfter) || (misses >= 3 && age >= threeMissesAfter)
}
