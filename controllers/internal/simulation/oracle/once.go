package oracle

import (
	"slices"
	"time"
)

// once checks events and alerts apart, since a person routes one or the other.
func (v *Verdict) once(h *history) {
	for _, pages := range h.pages() {
		var opened time.Duration
		repeats := 0
		for i, p := range pages {
			if slices.ContainsFunc(h.suspects, func(s suspect) bool { return s.Fault != nil && s.Created > p.at }) {
				v.Tested[Once] = true
			}
			if i == 0 || h.beganAgain(pages[i-1].at, p.at) {
				opened, repeats = p.at, 0
			} else if repeats++; repeats > h.news(opened, p.at) {
				v.breach(Once, h.title, p.at, "%s repeats the page of %s, and the outage has not ended, spread or outlived a fix", p.what, Clock(pages[i-1].at))
			}
		}
	}
}

type page struct {
	at   time.Duration
	what string
}

func (h *history) pages() [2][]page {
	var events, alerts []page
	for _, e := range h.Events {
		events = append(events, page{e.At, "the Warning " + e.Reason})
	}
	for _, a := range h.alerts {
		alerts = append(alerts, page{a.From, "the alert " + a.series})
	}
	return [2][]page{events, alerts}
}

// beganAgain reports whether a node ended the outage of one page, and claims failed anew before the next.
func (h *history) beganAgain(paged, again time.Duration) bool {
	i := count(h.suspects, func(s suspect) bool { return s.Created <= paged }) - 1
	if i < 0 {
		// That page was for nothing, which Quiet reports.
		return true
	}
	// The newest claims may be of an outage that the page was too early to be about.
	for _, last := range h.suspects[:i+1] {
		if last.Fault != h.suspects[i].Fault && max(last.cleared, last.ended())+grace < paged {
			continue
		}
		for _, node := range h.Claims {
			at := node.proved()
			ends := at > last.Created && (h.clears(node, last.Claim) || h.allReplaced(last.Fault, at) || (last.Fault != nil && at >= last.Fault.To))
			if !ends || at > again || (at < paged-grace && last.Claim != h.suspects[i].Claim) {
				continue
			}
			if slices.ContainsFunc(h.suspects, func(s suspect) bool {
				anew := s.Created > node.Created && s.Created < again && (s.Fault != last.Fault || s.Fault == nil || s.Fault.To > at)
				return anew || (s.Created < at && min(s.ended(), again) >= at+heardAfter)
			}) {
				return true
			}
		}
	}
	return false
}

// allReplaced reports whether each pod that met a fault so far has since got a node of this pool.
// Then nobody waits, and a zone that is still dead looks the same as an outage that is over.
func (h *history) allReplaced(f *Fault, t time.Duration) bool {
	return !slices.ContainsFunc(h.suspects, func(s suspect) bool {
		return s.Fault == f && s.Created < t && !slices.ContainsFunc(h.Claims, func(c *Claim) bool { return c.Pod == s.Pod && c.Joined <= t })
	})
}

// news counts the spreads and failed fixes so far of the outage that was first paged at a time.
func (h *history) news(opened, t time.Duration) (n int) {
	var before []suspect
	for _, s := range h.suspects {
		if s.Created > t || max(s.cleared, s.ended())+grace < opened {
			continue
		}
		if len(before) > 0 && !slices.ContainsFunc(before, func(b suspect) bool { return b.Revision == s.Revision }) {
			n++
		}
		if len(before) > 0 && h.spreads(before, s) {
			n++
		}
		before = append(before, s)
	}
	return n
}

// spreads reports whether a claim fails where the ones before it did not: in truth, or to all appearances.
func (h *history) spreads(before []suspect, s suspect) bool {
	if s.Fault != nil && !slices.ContainsFunc(before, func(b suspect) bool { return b.Fault != nil && b.Fault.Covers(s.Fault.Place) }) {
		return true
	}
	// A slow healthy claim, or one that has not launched and shows no place, can seem to be outside a fault.
	if !slices.ContainsFunc(before, func(b suspect) bool { return b.Fault == nil || b.Fault.Covers(s.Place) || b.Covers(s.Place) }) {
		return true
	}
	shared := before[0].Place
	for _, b := range before {
		shared = shared.sharedWith(b.Place)
	}
	// Whoever acknowledged three failures in one place may have taken them for a dead zone, though no node joined elsewhere.
	acknowledged := len(before) >= 3 && slices.ContainsFunc(h.Acks, func(a Ack) bool { return Span{before[0].Created, s.Created + twoClaimsAfter}.Holds(a.At) })
	left := shared.sharedWith(s.Place)
	return left != shared && (acknowledged || (left == Place{} && h.joinedDuring(Span{before[0].Created, s.ended()})))
}
