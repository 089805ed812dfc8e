package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const minute = time.Minute

// story builds the trace of one pool, whose nodes are known to join in a minute. Its times are in minutes.
type story struct {
	*Trace
	*Pool
	firing map[string][]Span
}

func at(minutes int) time.Duration { return time.Duration(minutes) * minute }

func newStory() *story {
	pool := &Pool{Name: "main", Slowest: minute}
	s := &story{&Trace{Pools: []*Pool{pool}, End: at(300)}, pool, map[string][]Span{}}
	for range joinsToLearn {
		s.joins(1, Place{})
	}
	return s
}

var zoneA, zoneB = Place{Zone: "a"}, Place{Zone: "b"}

func fault(from, to int, place Place) *Fault { return &Fault{Span{at(from), at(to)}, place} }

func (s *story) joins(created int, place Place) *Claim {
	c := &Claim{
		Pod: fmt.Sprint("p", len(s.Claims)), Place: Place{cmp.Or(place.Zone, "a"), "small"},
		Created: at(created), Registered: at(created + 1), Joined: at(created + 1), Gone: Never,
	}
	s.Claims = append(s.Claims, c)
	return c
}

// fails adds one pod's claims, which each live for a while, for as long as the fault lasts.
func (s *story) fails(f *Fault, lives, every int) (claims []*Claim) {
	for t := f.From; t < f.To; t += at(every) {
		c := s.joins(int(t/minute), f.Place)
		c.Fault, c.Registered, c.Joined, c.Gone = f, Never, Never, t+at(lives)
		claims = append(claims, c)
		c.Pod = claims[0].Pod
	}
	return claims
}

func (s *story) warns(t int) { s.Events = append(s.Events, Event{At: at(t)}) }

func (s *story) fires(series string, from, to int) {
	s.firing[series] = append(s.firing[series], Span{at(from), at(to)})
}

func (s *story) pages(from, to int) {
	s.warns(from)
	s.fires(fmt.Sprint(from), from, to)
}

func (s *story) trace() *Trace {
	slices.SortStableFunc(s.Claims, func(a, b *Claim) int { return cmp.Compare(a.Created, b.Created) })
	for t := time.Duration(0); t < s.End; t += minute {
		sample := Sample{At: t}
		holds := func(span Span) bool { return span.Holds(t) }
		for series, spans := range s.firing {
			if slices.ContainsFunc(spans, holds) {
				sample.Series = append(sample.Series, series)
			}
		}
		if !slices.ContainsFunc(s.Down, holds) {
			s.Samples = append(s.Samples, sample)
		}
	}
	return s.Trace
}

func (s *story) total() []*Claim { return s.fails(fault(10, 300, Place{}), 15, 15) }

// deadZone fails zone a, while nodes join in zone b until a time.
func (s *story) deadZone(othersUntil int) {
	s.fails(fault(10, 300, zoneA), 15, 15)
	for t := 12; t < othersUntil; t += 10 {
		s.joins(t, zoneB)
	}
}

func (s *story) acknowledgedSpread() {
	s.deadZone(100)
	s.pages(30, 40)
	s.Acks = []Ack{{at(40), "alice"}}
	for _, c := range s.fails(fault(100, 300, Place{}), 15, 15) {
		c.Zone = "b"
	}
}

// mended is an outage that a node ends at minute 41.
func (s *story) mended() {
	s.fails(fault(10, 40, Place{}), 15, 15)
	s.joins(40, Place{})
}

func (s *story) blip(kind Kind) {
	f := fault(10, 13, Place{})
	for range 3 {
		c := s.joins(10, Place{})
		c.Fault, c.Kind, c.Joined = f, kind, at(14)
	}
}

func (s *story) slowNodes() {
	s.Slowest = at(10)
	for range 2 {
		s.joins(20, Place{}).Joined = at(30)
	}
	s.pages(28, 30)
}

// firstWave makes the pool's history one of slow nodes that were paged for.
func (s *story) firstWave() {
	for _, c := range s.Claims {
		c.Joined = at(10)
	}
	s.pages(8, 10)
}

// replacedElsewhere pages twice for a dead zone, between which a node joins in another.
func (s *story) replacedElsewhere(samePod bool) {
	claims := s.fails(fault(10, 200, zoneA), 5, 100)
	for _, c := range claims {
		c.Kind, c.Pod = Permanent, fmt.Sprint(c.Created)
	}
	if node := s.joins(15, zoneB); samePod {
		node.Pod = claims[0].Pod
	}
	s.pages(12, 30)
	s.pages(112, 130)
}

func (s *story) misses() {
	for _, c := range s.fails(fault(10, 300, Place{}), 0, 3) {
		c.Kind = Miss
	}
}

func wantBroken(t *testing.T, v Verdict, want Invariant) {
	t.Helper()
	if _, broken := v.Broken[want]; len(v.Broken) > 1 || broken != (want != "") || (want == "" && len(v.Broken) > 0) {
		t.Errorf("broken are %q, want %q", v.Broken, want)
	}
}

func TestPaging(t *testing.T) {
	for name, c := range map[string]struct {
		tell   func(s *story)
		broken Invariant
	}{
		"one page in time":         {func(s *story) { s.total(); s.pages(33, 300) }, ""},
		"no page":                  {func(s *story) { s.total() }, Heard},
		"a late page":              {func(s *story) { s.total(); s.pages(36, 300) }, Heard},
		"an event alone":           {func(s *story) { s.total(); s.warns(30) }, Heard},
		"an alert alone":           {func(s *story) { s.total(); s.fires("a", 30, 300) }, Heard},
		"an alert that ends early": {func(s *story) { s.total(); s.pages(30, 100) }, Heard},
		"a dead zone":              {func(s *story) { s.deadZone(300) }, Heard},
		"an hourly job":            {func(s *story) { s.fails(fault(10, 300, Place{}), 10, 60) }, Heard},
		"misses without end":       {(*story).misses, Heard},
		"many claims, but briefly": {func(s *story) {
			for range 5 {
				s.fails(fault(10, 11, Place{}), 15, 15)
			}
		}, ""},
		"an outage while the controller is down": {func(s *story) { s.fails(fault(10, 60, Place{}), 15, 15); s.Down = []Span{{at(5), at(80)}} }, ""},
		"an acknowledged page":                   {func(s *story) { s.total(); s.pages(30, 40); s.Acks = []Ack{{at(40), "alice"}} }, ""},
		"false taken to acknowledge":             {func(s *story) { s.total(); s.pages(30, 40); s.Acks = []Ack{{at(40), "false"}} }, Heard},
		"a silent spread":                        {(*story).acknowledgedSpread, Heard},
		"a spread that pages":                    {func(s *story) { s.acknowledgedSpread(); s.pages(115, 300) }, ""},

		"a second event":       {func(s *story) { s.total(); s.pages(30, 300); s.warns(90) }, Once},
		"a change of labels":   {func(s *story) { s.total(); s.pages(30, 90); s.fires("other", 90, 300) }, Once},
		"a short gap":          {func(s *story) { s.total(); s.pages(30, 90); s.fires("30", 93, 300) }, ""},
		"a gap while down":     {func(s *story) { s.total(); s.pages(30, 300); s.Down = []Span{{at(90), at(99)}} }, ""},
		"a quiet hour":         {func(s *story) { s.fails(fault(10, 80, Place{}), 9, 60); s.pages(30, 40); s.fires("30", 75, 99) }, Once},
		"a join in other zone": {func(s *story) { s.deadZone(300); s.pages(30, 300); s.warns(90) }, Once},
		"a second outage": {func(s *story) {
			s.mended()
			s.pages(30, 50)
			s.fails(fault(100, 300, Place{}), 15, 15)
			s.pages(121, 300)
		}, ""},
		"a zone whose pods all got nodes": {func(s *story) { s.replacedElsewhere(true) }, ""},
		"a zone in which a pod gave up":   {func(s *story) { s.replacedElsewhere(false) }, Once},
		"a failed fix":                    {func(s *story) { s.total()[5].Revision.Image++; s.pages(30, 300); s.warns(90) }, ""},
		"a failed fix, twice":             {func(s *story) { s.total()[5].Revision.Image++; s.pages(30, 300); s.warns(90); s.warns(120) }, Once},

		"a blip":                         {func(s *story) { s.blip(Other); s.pages(13, 20) }, Quiet},
		"a quota with no node joining":   {func(s *story) { s.blip(Quota); s.pages(12, 20) }, ""},
		"a quota that is touched":        {func(s *story) { s.blip(Quota); s.joins(10, Place{}); s.pages(12, 20) }, Quiet},
		"nodes as slow as usual":         {(*story).slowNodes, Quiet},
		"slow nodes with no history":     {func(s *story) { s.Claims = nil; s.slowNodes() }, ""},
		"a second wave of slow nodes":    {func(s *story) { s.firstWave(); s.slowNodes() }, ""},
		"a third wave of slow nodes":     {func(s *story) { s.firstWave(); s.joins(10, Place{}).Joined = at(19); s.slowNodes() }, Quiet},
		"one claim, too soon":            {func(s *story) { s.total(); s.pages(18, 300) }, Quiet},
		"a permanent cause at once":      {func(s *story) { s.total()[0].Kind = Permanent; s.pages(12, 300) }, ""},
		"a page after the outage":        {func(s *story) { s.fails(fault(10, 25, Place{}), 15, 15); s.joins(25, Place{}); s.pages(34, 40) }, Quiet},
		"an alert that does not end":     {func(s *story) { s.mended(); s.pages(30, 300) }, Quiet},
		"an acknowledgement that is not": {func(s *story) { s.total(); s.pages(30, 300); s.Acks = []Ack{{at(40), "alice"}} }, Quiet},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory()
			c.tell(s)
			wantBroken(t, Judge(s.trace(), nil), c.broken)
		})
	}
}

func TestNoHarm(t *testing.T) {
	// The pod comes at minute 50, to a pool that is braked. Without the brake it is bound a minute later.
	for name, c := range map[string]struct {
		bound         int
		tell          func(s, spare *story)
		broken        Invariant
		unforeseeable int
	}{
		"two minutes more":             {bound: 53},
		"three minutes more":           {bound: 54, broken: NoHarm},
		"while the controller is down": {bound: 58, tell: func(s, _ *story) { s.Down = []Span{{at(49), at(56)}} }, unforeseeable: 1},
		"a fallback known to be slow":  {bound: 60, tell: func(_, spare *story) { spare.joins(50, Place{}).Joined = at(60) }, broken: NoHarm},
		"a new fallback that is slow": {
			bound: 60, tell: func(_, spare *story) { spare.Claims = nil; spare.joins(50, Place{}).Joined = at(60) }, unforeseeable: 1,
		},
		"a stall that came at another time": {bound: 55, tell: func(s, _ *story) { s.fails(fault(49, 50, Place{}), 5, 5)[0].Kind = Quota }, unforeseeable: 1},
		"a fallback's first failure":        {bound: 70, tell: func(_, spare *story) { spare.fails(fault(50, 51, Place{}), 9, 15) }, unforeseeable: 1},
		"a fallback's second failure":       {bound: 70, tell: func(_, spare *story) { spare.fails(fault(35, 51, Place{}), 9, 15) }, broken: NoHarm},
	} {
		t.Run(name, func(t *testing.T) {
			s, spare, unbraked := newStory(), newStory(), newStory()
			if c.tell != nil {
				c.tell(s, spare)
			}
			spare.Claims[len(spare.Claims)-1].Pod = "pod"
			s.Pools, s.Braked = append(s.Pools, spare.Pool), []Span{{at(40), Never}}
			s.Pods, unbraked.Pods = []Pod{{"pod", Span{at(50), at(c.bound)}}}, []Pod{{"pod", Span{at(50), at(51)}}}
			v := Judge(s.trace(), unbraked.trace())
			if wantBroken(t, v, c.broken); v.Unforeseeable != c.unforeseeable {
				t.Errorf("%d pods' delays count as unforeseeable, want %d", v.Unforeseeable, c.unforeseeable)
			}
		})
	}
}

func TestTheTimelineIsInOrder(t *testing.T) {
	s := newStory()
	s.mended()
	s.pages(30, 50)
	rest := s.trace().Timeline()
	for _, want := range []string{"0:01:00 main", "gone 0:25:00", "0:30:00 main  WARNING", "ALERT until 0:49:00", "0:41:00"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, s.Timeline())
		}
	}
}
