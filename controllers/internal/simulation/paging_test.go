package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// TestPaging plays the outages that the table in docs/alerting.md is for. Times count from the first failed launch.
func TestPaging(t *testing.T) {
	skipIfShort(t)
	for number, row := range []struct {
		name string
		play func(*testing.T)
	}{
		{"a removed flag pages in 3 min", removedFlag},
		{"failed provisioning pages within a minute of the third verdict", failedProvisioning},
		{"a refusal for good pages by 8 min", refusalForGood},
		{"a refusal that passes warns nobody", refusalThatPasses},
		{"an unknown cause pages by 13 min", unknownCausePages},
		{"most fail while some join", mostFail},
		{"a dead zone pages by 30 min", deadZone},
		{"two full disks in 200 page nobody", twoOfTwoHundred},
		{"stray misses do not keep an alert open", alertClears},
		{"slow GPU nodes get no Warning", slowGPUs},
		{"healthy nodes do not inherit a mended fault", mendedFault},
		{"one upgrade breaks many pools", manyPools},
		{"commands are left for a new outage", commandsAreLeft},
		{"the console is read when commands hang", commandsHang},
		{"each output fails alone", outputsFailAlone},
		{"only real incidents alert, and all do", onlyRealIncidents},
	} {
		t.Run(fmt.Sprintf("%02d %s", number+1, row.name), row.play)
	}
}

// variant plays one case of a row.
func variant(t *testing.T, name string, play func(r *rig)) {
	t.Run(name, func(t *testing.T) { simulate(t, defaults, play) })
}

// scaleUp launches claims one after another, as Karpenter does.
func (r *rig) scaleUp(n int, o func(i int) order) (names []string) {
	for i := range n {
		names = append(names, r.launch(o(i)))
		time.Sleep(150 * time.Millisecond)
	}
	return names
}

// until waits for a time from the start.
func (r *rig) until(d time.Duration) { r.wait(time.Until(r.began.Add(d))) }

func in(pool string, m machine) func(int) order {
	return func(i int) order {
		o := spread(m)(i)
		o.pool = pool
		return o
	}
}

func removedFlag(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.healthy(withImage("1.0", machine{})(0))
		r.wait(time.Second)
		r.began = time.Now()
		names := r.launchMany(30, withImage("2.0", badFlag))
		r.until(3 * time.Minute)
		note := r.wantOnePage(v1alpha1.ReasonKubeletFlagUnknown, 2*time.Minute, 3*time.Minute)
		record := namespace + "/" + r.records()[0].Name
		r.wantMentions(note, "--no-such-flag", "(30 since", "image 1.0 -> 2.0", record)
		if claims := r.metric("actionable_incident_claims", "reason=KubeletFlagUnknown", "changed=image 1.0 -> 2.0", "diagnosis="+record); claims != 30 {
			t.Errorf("the alert counts %d claims", claims)
		}
		r.wantCommands(5)

		r.remove(names...)
		mended := r.healthy(withImage("3.0", machine{})(0))
		r.wait(time.Second)
		r.wantEvents("NodePool", map[string]int{"Warning KubeletFlagUnknown": 1, "Normal NodeJoinedAgain": 1})
		if joined := r.onlyRecord().JoinedAgain; joined == nil || joined.Claim != mended {
			t.Errorf("the record names %v as the first to join again", joined)
		}
	})
}

func failedProvisioning(t *testing.T) {
	variant(t, "30 of 30", func(r *rig) {
		r.scaleUp(30, spread(noEgress))
		r.until(14 * time.Minute)
		third := r.eventsOn("NodeClaim")[2].EventTime.Sub(r.began)
		r.wantOnePage(v1alpha1.ReasonOutboundConnectivityFailed, third, third+time.Minute)
	})
	variant(t, "but not 3 of 60 whose others are only slow", func(r *rig) {
		r.launchMany(3, spread(noEgress))
		others := r.launchMany(57, spread(slow))
		r.until(4 * time.Minute)
		r.join(others...)
		r.until(14 * time.Minute)
		r.wantNoPage()
	})
}

var refusals = map[v1alpha1.Reason]machine{
	v1alpha1.ReasonAPIServerUnreachable: refused, v1alpha1.ReasonNodeUnauthorized: unauthorized,
	v1alpha1.ReasonCSRNotApproved: unapproved, v1alpha1.ReasonAdmissionWebhookDenied: webhookDown,
}

func refusalForGood(t *testing.T) {
	for reason, m := range refusals {
		variant(t, string(reason), func(r *rig) {
			r.scaleUp(20, spread(m))
			r.until(8 * time.Minute)
			r.wantOnePage(reason, 6*time.Minute, 8*time.Minute)
			if events := r.events("NodeClaim"); events["Warning "+string(reason)] == 0 || len(r.eventsOn("NodeClaim")) != 20 {
				r.t.Errorf("the claims' events are %v", events)
			}
		})
	}
}

func refusalThatPasses(t *testing.T) {
	for reason, m := range refusals {
		for _, lasts := range []time.Duration{100 * time.Second, 180 * time.Second, 300 * time.Second} {
			variant(t, fmt.Sprint(reason, " for ", lasts), func(r *rig) {
				names := r.scaleUp(20, spread(m))
				r.wait(kubeletStarts + lasts)
				if lasts == 300*time.Second {
					r.wantReason(reason, names...)
				}
				r.join(names...)
				for range 40 {
					r.wait(time.Minute)
					r.wantNoWarning()
				}
			})
		}
	}
}

func unknownCausePages(t *testing.T) {
	for name, m := range map[string]machine{"with a silent log": {}, "with an error that no rule knows": unknownCause} {
		variant(t, name, func(r *rig) {
			names := r.scaleUp(8, spread(m))
			r.until(3 * time.Minute)
			for _, name := range names {
				if m.kubeletSays != "" {
					r.wantMentions(r.condition(name).Message, "was not countersigned")
				}
			}
			r.until(13 * time.Minute)
			note := r.wantOnePage(v1alpha1.ReasonUndetermined, 10*time.Minute, 13*time.Minute)
			if m.kubeletSays != "" {
				r.wantMentions(note, "was not countersigned")
			}
		})
	}
}

func mostFail(t *testing.T) {
	for reason, m := range map[v1alpha1.Reason]machine{
		v1alpha1.ReasonAPIServerUnreachable: refused, v1alpha1.ReasonUndetermined: {}, v1alpha1.ReasonDiskFull: {diskFull: true},
	} {
		variant(t, string(reason), func(r *rig) {
			r.scaleUp(24, spread(m))
			for i := range 4 {
				r.wait(2 * time.Minute)
				r.healthy(spread(machine{})(i))
			}
			r.until(13 * time.Minute)
			r.wantOnePage(reason, 6*time.Minute, 13*time.Minute)
		})
	}
}

func deadZone(t *testing.T) {
	for _, c := range []struct{ failing, joining int }{{4, 2}, {1, 14}} {
		variant(t, fmt.Sprintf("%d fail and %d join every 15 min", c.failing, c.joining), func(r *rig) {
			for round := range 32 {
				claims := r.launchMany(c.failing, func(int) order { return spread(refused)(2) })
				for i := range c.joining {
					claims = append(claims, r.healthy(spread(machine{})(i%2)))
				}
				r.until(time.Duration(round+1) * 15 * time.Minute)
				r.remove(claims...)
			}
			r.wantMentions(r.wantOnePage(v1alpha1.ReasonAPIServerUnreachable, 6*time.Minute, 30*time.Minute), "only zone zone-2 fails")
			r.wantEvents("NodePool", map[string]int{"Warning APIServerUnreachable": 1})
		})
	}
}

func twoOfTwoHundred(t *testing.T) {
	for _, othersTake := range []time.Duration{80 * time.Second, 9 * time.Minute} {
		variant(t, fmt.Sprint("the others take ", othersTake), func(r *rig) {
			full := r.launchMany(2, spread(machine{diskFull: true}))
			others := r.launchMany(198, spread(slow))
			r.wait(othersTake)
			r.join(others...)
			r.until(15 * time.Minute)
			r.wantReason(v1alpha1.ReasonDiskFull, full...)
			r.remove(full...)
			r.wait(time.Minute)
			r.wantNoPage()
		})
	}
}

func alertClears(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		o := spread(machine{})(0)
		outage := func() {
			for range 30 {
				r.missCapacity(o)
				r.wait(time.Minute)
			}
		}
		outage()
		r.wantOnePage(v1alpha1.ReasonInsufficientCapacity, 10*time.Minute, 11*time.Minute)
		for round := range 30 {
			r.missCapacity(o)
			for range 4 {
				name := r.healthy(o)
				r.wait(2 * time.Minute)
				r.remove(name)
			}
			if round > 0 && r.alerting() {
				t.Fatalf("the alert still fires %d min after the outage", 12*(round+1))
			}
		}
		outage()
		r.wantEvents("NodePool", map[string]int{"Warning InsufficientCapacity": 2, "Normal NodeJoinedAgain": 1, "Normal IncidentResolved": 1})
		r.wantMentions(r.pages()[1].Note, "(11 since")
		if !r.alerting() {
			t.Error("the second outage does not alert")
		}
	})
}

func slowGPUs(t *testing.T) {
	launch := func(r *rig) []string {
		names := r.launchMany(12, spread(machine{}))
		r.wait(time.Minute)
		r.register("ResourceNotRegistered", `Resource "nvidia.com/gpu" was requested but not registered`, names...)
		return names
	}
	for _, takes := range []time.Duration{14 * time.Minute, 22 * time.Minute} {
		variant(t, fmt.Sprint("ready after ", takes), func(r *rig) {
			names := launch(r)
			r.wait(takes)
			r.wantReason(v1alpha1.ReasonExtendedResourceMissing, names...)
			r.join(names...)
			r.wait(30 * time.Minute)
			r.wantNoWarning()
		})
	}
	variant(t, "unless they are never ready", func(r *rig) {
		launch(r)
		r.until(30 * time.Minute)
		r.wantOnePage(v1alpha1.ReasonExtendedResourceMissing, 25*time.Minute, 27*time.Minute)
		r.wantEvents("NodeClaim", map[string]int{"Warning ExtendedResourceMissing": 12})
	})
}

func mendedFault(t *testing.T) {
	for name, deleted := range map[string]bool{"the stuck claims are deleted": true, "the stuck claims stay": false} {
		variant(t, name, func(r *rig) {
			old := r.launchMany(10, spread(badFlag))
			r.wait(3 * time.Minute)
			if deleted {
				r.remove(old...)
			}
			fresh := r.scaleUp(30, spread(slow))
			r.wait(170 * time.Second)
			r.join(fresh...)
			r.wait(5 * time.Minute)
			if claims := r.onlyRecord().Claims; claims != 10 {
				r.t.Errorf("10 claims failed, and the record says %d", claims)
			}
			for _, event := range r.eventsOn("NodeClaim") {
				if slices.Contains(fresh, event.Regarding.Name) {
					r.t.Errorf("%s was told: %s", event.Regarding.Name, event.Note)
				}
			}
		})
	}
}

func manyPools(t *testing.T) {
	for _, c := range []struct{ pools, each, rounds, commands int }{{40, 5, 8, 130}, {200, 1, 8, 160}, {6, 5, 8, 70}, {1, 20, 8, 40}} {
		variant(t, fmt.Sprintf("%d pools of %d", c.pools, c.each), func(r *rig) {
			random := rand.New(rand.NewPCG(1, 2))
			for range c.rounds {
				var names []string
				for _, p := range random.Perm(c.pools) {
					names = append(names, r.launchMany(c.each, in(fmt.Sprintf("p%03d", p), badFlag))...)
					time.Sleep(20 * time.Second / time.Duration(c.pools))
				}
				r.wait(4 * time.Minute)
				r.wantReason(v1alpha1.ReasonKubeletFlagUnknown, names...)
				r.wait(630 * time.Second)
				r.wantReason(v1alpha1.ReasonKubeletFlagUnknown, names...)
				r.remove(names...)
				r.wait(10 * time.Second)
			}
			paged := map[string]bool{}
			for _, page := range r.pages() {
				paged[page.Regarding.Name] = true
			}
			r.wantEvents("NodePool", map[string]int{"Warning KubeletFlagUnknown": c.pools})
			sent := len(r.cloud.sent())
			if r.t.Logf("%d commands in two hours", sent); len(paged) != c.pools || sent > c.commands {
				r.t.Errorf("%d pools were paged, and %d commands sent", len(paged), sent)
			}
		})
	}
}
