package simulation

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func at(zone, instanceType string) order {
	return order{pool: "pool", zone: zone, instanceType: instanceType, image: "image"}
}

func (r *rig) acknowledge(by string) {
	r.annotate(&r.records()[0], map[string]string{v1alpha1.AnnotationAcknowledged: by})
}

// outages are the values of the label in the records, by pool.
func (r *rig) outages() map[string]string {
	outages := map[string]string{}
	for _, record := range r.records() {
		outages[record.Spec.Owner.Name] = record.Labels[v1alpha1.LabelOutage]
	}
	return outages
}

func TestOneOutagePagesOnce(t *testing.T) {
	variant(t, "an hourly job meets a permanent fault all day, through restarts", func(r *rig) {
		for hour := range 24 {
			r.until(time.Duration(hour) * time.Hour)
			r.fail(1, func(int) order { return spread(badFlag)(hour) })
			if r.crash(time.Minute); hour > 0 {
				r.wait(time.Minute)
				r.wantOnePage(v1alpha1.ReasonKubeletFlagUnknown, 0, 3*time.Minute)
			}
		}
	})
	variant(t, "its cause changes with every round", func(r *rig) {
		for _, m := range []machine{refused, unauthorized, badFlag, unknownCause, noEgress, refused} {
			r.fail(3, spread(m))
			r.wantOnePage(v1alpha1.ReasonAPIServerUnreachable, 7*time.Minute, 8*time.Minute)
		}
		r.wantTold(v1alpha1.EventCauseChanged, 3)
		r.healthy(spread(machine{})(0))
		r.wait(16 * time.Minute)
		if r.wantTold(v1alpha1.EventIncidentResolved, 1); r.metric("open_incidents") > 0 {
			r.t.Error("an incident has outlived its outage")
		}
	})
	variant(t, "an hourly job needs a broken type, while another type joins", func(r *rig) {
		d := &demand{rig: r}
		for hour := range 12 {
			from := time.Duration(hour) * time.Hour
			d.want(at("zone-0", "gpu"), from, from+10*time.Minute, failsWith(badFlag))
			d.want(at("zone-0", "cpu"), from+30*time.Minute, from+time.Hour, joinsAsUsual)
		}
		d.Wait()
		r.wantOnePage(v1alpha1.ReasonKubeletFlagUnknown, 0, 3*time.Minute)
	})
	variant(t, "an acknowledged dead zone stays quiet while the rest of the pool has no demand", func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 2 {
			d.want(spread(machine{})(2+3*i), 0, 4*time.Hour, failsWith(refused))
		}
		for i := range 10 {
			d.want(spread(machine{})(i%2), time.Duration(i)*5*time.Minute, time.Hour, joinsAsUsual)
		}
		r.until(30 * time.Minute)
		r.acknowledge("alice")
		if r.until(4 * time.Hour); len(r.pages()) != 1 || r.alerting() {
			r.t.Error(r.pagesSoFar())
		}
	})
}

func TestAnOutagePagesAgain(t *testing.T) {
	for _, acknowledged := range []bool{false, true} {
		variant(t, fmt.Sprint("when a new image fails too; acknowledged: ", acknowledged), func(r *rig) {
			r.fail(2, withImage("1.0", badFlag))
			if acknowledged {
				r.acknowledge("alice")
			}
			first := r.outages()["pool"]
			for range 3 {
				r.fail(2, withImage("2.0", badFlag))
				r.crash(time.Second)
			}
			r.wait(time.Minute)
			if record := r.records()[0]; len(r.pages()) != 2 || !r.alerting() || len(record.Annotations) > 0 || record.Status.Outage == first {
				r.t.Fatalf("%s; the record has %v and is of %s", r.pagesSoFar(), record.Annotations, record.Status.Outage)
			}
			r.wantMentions(r.pages()[1].Note, "was changed")
			r.acknowledge("bob")
			if r.wait(time.Minute); r.alerting() || r.onlyRecord().AcknowledgedBy != "bob" {
				r.t.Error("the second page cannot be acknowledged")
			}
		})
	}
	variant(t, "when a second zone dies", func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		d.want(at("zone-2", "cpu"), 0, 3*time.Hour, failsWith(refused))
		d.want(at("zone-1", "cpu"), time.Hour, 3*time.Hour, failsWith(refused))
		for i := range 36 {
			d.want(at(fmt.Sprint("zone-", i%2*max(0, min(1, 11-i))), "cpu"), time.Duration(i)*5*time.Minute, 3*time.Hour, joinsAsUsual)
		}
		r.until(time.Hour)
		r.wantPages(1, 1, 25*time.Minute)
		r.until(85 * time.Minute)
		r.wantPages(2, 2, 25*time.Minute)
		r.until(3 * time.Hour)
		r.wantPages(2, 2, 25*time.Minute)
	})
	variant(t, "when it was acknowledged, seemed fixed, and came back", func(r *rig) {
		r.fail(2, spread(refused))
		r.acknowledge("alice")
		r.wait(time.Minute)
		r.join(r.launchMany(2, spread(machine{}))...)
		r.wait(5 * time.Minute)
		r.fail(2, spread(refused))
		if r.fail(2, spread(refused)); len(r.pages()) != 2 || !r.alerting() {
			r.t.Error(r.pagesSoFar())
		}
	})
}

func TestNobodyIsPaged(t *testing.T) {
	variant(t, "for claims whose verdict comes after their replacements have joined", func(r *rig) {
		stuck := r.launchMany(6, spread(unknownCause))
		r.wait(3 * time.Minute)
		replacements := r.launchMany(6, spread(slow))
		r.wait(time.Minute)
		r.join(replacements...)
		r.until(15 * time.Minute)
		r.remove(stuck...)
		r.wait(time.Hour)
		r.wantNoPage()
	})
	variant(t, "for a zone without capacity, whose claims go to another", func(r *rig) {
		for range 100 {
			r.missCapacity(at("zone-2", "cpu"))
			r.wait(5 * time.Second)
			r.healthy(at("zone-0", "cpu"))
			r.wait(time.Minute)
		}
		r.wantNoPage()
	})
	variant(t, "for nodes that always take 13 minutes, once that is known", func(r *rig) {
		d, known := &demand{rig: r}, 0
		for hour := range 8 {
			for i := range 3 {
				d.want(spread(machine{})(i), r.elapsed(), r.elapsed()+time.Minute, func() course { return course{machine: unapproved, joinsAfter: 13 * time.Minute} })
			}
			if r.wait(time.Hour); hour == 1 {
				known = len(r.pages())
			}
		}
		if d.Wait(); len(r.pages()) > known || r.alerting() {
			r.t.Error(r.pagesSoFar())
		}
	})
}

func TestTheNextNodeAfterItsPodsHaveGoneEndsAnOutage(t *testing.T) {
	for _, c := range []struct {
		name string
		next order
		ends bool
	}{
		{"its zone and its type have failed, though not together", at("zone-0", "type-1"), true},
		{"but not if its type never failed", at("zone-0", "other"), false},
		{"but not if its zone never failed", at("other", "type-1"), false},
	} {
		variant(t, c.name, func(r *rig) {
			r.fail(3, spread(refused))
			r.wait(time.Hour)
			r.healthy(c.next)
			if r.wait(16 * time.Minute); len(r.pages()) != 1 || r.alerting() == c.ends {
				r.t.Error(r.pagesSoFar())
			}
		})
	}
}

// steadily asks for one healthy node at each step.
func (d *demand) steadily(o order, from, to, step time.Duration) {
	for ; from < to; from += step {
		d.want(o, from, from+time.Minute, joinsAsUsual)
	}
}

func TestTheEndOfAnOutageForgetsNoOtherWait(t *testing.T) {
	// The first zone's last doomed claim goes at 81 minutes.
	healsAt80 := func(r *rig) *demand {
		d := &demand{rig: r}
		d.steadily(at("zone-0", "cpu"), 0, 3*time.Hour, 8*time.Minute)
		d.want(at("zone-1", "cpu"), 20*time.Minute, 80*time.Minute, failsWith(refused))
		d.steadily(at("zone-1", "cpu"), 81*time.Minute, 3*time.Hour, 17*time.Minute)
		return d
	}
	for name, m := range map[string]machine{"the same": refused, "another": unauthorized} {
		for _, from := range []time.Duration{78 * time.Minute, 84 * time.Minute} {
			variant(t, fmt.Sprint("a second zone dies at ", from, " of ", name, " cause"), func(r *rig) {
				d := healsAt80(r)
				defer d.Wait()
				d.want(at("zone-2", "cpu"), from, 3*time.Hour, failsWith(m))
				r.until(97 * time.Minute)
				r.crash(time.Second)
				if r.until(from + 24*time.Minute); len(r.pages()) != 2 || !r.alerting() {
					r.t.Error(r.pagesSoFar())
				}
			})
		}
		variant(t, "an hourly job meets a second dead zone, of "+name+" cause", func(r *rig) {
			d := healsAt80(r)
			defer d.Wait()
			for _, from := range []time.Duration{58 * time.Minute, 118 * time.Minute} {
				d.want(at("zone-2", "cpu"), from, from+time.Minute, failsWith(m))
			}
			r.until(110 * time.Minute)
			r.wantTold(v1alpha1.EventIncidentResolved, 1)
			r.crash(time.Second)
			if r.until(129 * time.Minute); len(r.pages()) != 2 || !r.alerting() {
				r.t.Error(r.pagesSoFar())
			}
			counted := int32(0)
			for _, record := range r.records() {
				counted += record.Status.Claims
			}
			if counted != 4+2 {
				r.t.Errorf("%d claims are counted", counted)
			}
		})
	}
	variant(t, "a zone that has had no join is being tried again", func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		for _, zone := range []string{"zone-0", "zone-1"} {
			d.want(at(zone, "cpu"), 0, 40*time.Minute, failsWith(refused))
			d.steadily(at(zone, "cpu"), 46*time.Minute, 3*time.Hour, 13*time.Minute)
		}
		for hour := range time.Duration(3) {
			d.want(at("zone-2", "cpu"), hour*time.Hour, hour*time.Hour+time.Minute, failsWith(refused))
		}
		r.until(3 * time.Hour)
		r.wantOnePage(v1alpha1.ReasonAPIServerUnreachable, 7*time.Minute, 8*time.Minute)
	})
}

func TestClaimsThatAreDeletedBeforeTheyAreLatePage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		d.want(at("zone-0", "cpu"), 0, time.Hour, func() course { return course{machine: slow, deletedAfter: 100 * time.Second} })
		d.Wait()
		r.wantPages(1, 1, 25*time.Minute)
	})
}

func TestAPageTellsOfTheFailuresAtHand(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		stray := at("zone-0", "rare")
		stray.machine, stray.image = refused, "1.0"
		r.fail(1, func(int) order { return stray })
		r.healthy(withImage("1.0", machine{})(0))
		r.wait(20 * time.Hour)
		r.wantState(v1alpha1.StateOngoing)
		elsewhere := machine{kubeletSays: strings.ReplaceAll(refused.kubeletSays, "10.0.0.1", "10.9.9.9")}
		r.fail(4, withImage("2.0", elsewhere))
		r.wantMentions(r.wantOnePage(v1alpha1.ReasonAPIServerUnreachable, 20*time.Hour, 21*time.Hour), "10.9.9.9", "image 1.0 -> 2.0", "(4 since")
	})
}

func TestAMutedIncidentIsNotResolvedWithoutAJoin(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.must(r.api.Create(t.Context(), pool("pool")))
		r.annotate(pool("pool"), map[string]string{v1alpha1.AnnotationNeverPage: "SwapEnabled"})
		for range 3 {
			r.fail(2, spread(swapOn))
		}
		r.wait(time.Hour)
		r.wantState(v1alpha1.StateOngoing)
		r.wantEvents("NodePool", map[string]int{})
	})
}

func TestPoolsThatFailAlikeShareAnOutage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.healthy(in("other", machine{})(0))
		for p := range 200 {
			r.launch(in(fmt.Sprint("p", p), badFlag)(p))
			r.wait(time.Second)
		}
		r.launch(in("other", swapOn)(0))
		r.wait(13 * time.Minute)
		r.crash(time.Minute)
		r.launch(in("late", badFlag)(0))
		r.wait(4 * time.Minute)
		outages := r.outages()
		shared, other := outages["p0"], outages["other"]
		maps.DeleteFunc(outages, func(_, outage string) bool { return outage == shared })
		if alerts := r.metric("actionable_incident_claims", "outage="+shared); alerts != 201 || len(outages) != 1 || other == "" {
			t.Errorf("%d alerts share %s, and the others are %v", alerts, shared, outages)
		}
	})
}
