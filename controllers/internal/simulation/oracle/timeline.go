package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Clock words a time from the start as h:mm:ss.
func Clock(t time.Duration) string {
	if t >= Never {
		return "never"
	}
	return time.Time{}.Add(t).Format("15:04:05")[1:]
}

func (p Place) String() string { return cmp.Or(p.Zone, "any zone") + "/" + cmp.Or(p.Type, "any type") }

func (s Span) String() string { return Clock(s.From) + " to " + Clock(s.To) }

// Timeline tells a run in order of time. Claims that are made together and fare alike share a line.
func (t *Trace) Timeline() string {
	type entry struct {
		at         time.Duration
		pool, text string
	}
	var entries []entry
	who := map[entry][]string{}
	for _, down := range t.Down {
		entries = append(entries, entry{down.From, "", "DOWN until " + Clock(down.To)})
	}
	for _, pool := range t.Pools {
		add := func(at time.Duration, text string) { entries = append(entries, entry{at, pool.Name, text}) }
		for _, c := range pool.Claims {
			e := entry{c.Created, pool.Name, fmt.Sprintf("r%d %s, gone %s:", c.Revision.Pool+c.Revision.Image, cmp.Or(c.Cause, "healthy"), Clock(c.Gone))}
			told := fmt.Sprintf("%s(%s)", cmp.Or(c.Pod, "canary"), strings.TrimSpace(c.Zone+" "+c.Type))
			if c.Joined != Never {
				e.text, told = fmt.Sprintf("r%d %s, joined:", c.Revision.Pool+c.Revision.Image, cmp.Or(c.Cause, "healthy")), told+Clock(c.Joined)
			}
			if who[e] = append(who[e], told); len(who[e]) == 1 {
				entries = append(entries, e)
			}
		}
		for _, e := range pool.Events {
			add(e.At, "WARNING "+e.Reason)
		}
		for _, a := range newHistory(t, pool).alerts {
			add(a.From, fmt.Sprintf("ALERT until %s %s", Clock(a.To), a.series))
		}
		for _, a := range pool.Acks {
			add(a.At, "ACKNOWLEDGED="+a.Value)
		}
		for _, b := range pool.Braked {
			add(b.From, "BRAKE until "+Clock(b.To))
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.at, b.at) })
	var text strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&text, "%s %-5s %s %s\n", Clock(e.at), e.pool, e.text, strings.Join(who[e], " "))
	}
	return text.String()
}
