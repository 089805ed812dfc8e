package simulation

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// showJoins lets the controller see a pool's nodes join, ten at a time.
func showJoins(r *rig, waves int, takes time.Duration) {
	for range waves {
		names := r.launchMany(10, spread(slow))
		r.wait(takes)
		r.join(names...)
	}
}

func acknowledgeAll(r *rig, value string) {
	for _, record := range r.records() {
		r.annotate(&record, map[string]string{v1alpha1.AnnotationAcknowledged: value})
	}
}

// wantAlertUntil checks the alert each minute until a time from the start.
func wantAlertUntil(r *rig, firing bool, until time.Duration) {
	r.t.Helper()
	for ; r.elapsed() < until; r.wait(time.Minute) {
		if r.alerting() != firing {
			r.t.Errorf("at %v the alert fires: %v; %s", r.elapsed(), !firing, r.pagesSoFar())
			break
		}
	}
	r.until(until)
}

// No node joins, and the claims fail for different causes. The fast path counts them together.
func TestCausesCountTogether(t *testing.T) {
	for name, c := range map[string]struct {
		machines []machine
		by       time.Duration
	}{
		"four that may heal": {[]machine{refused, unauthorized, unapproved, webhookDown}, 8 * time.Minute},
		"three exit codes":   {[]machine{{exitCode: 50}, {exitCode: 31}, {exitCode: 35}}, 4 * time.Minute},
	} {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			for i, m := range c.machines {
				d.want(spread(m)(i), 0, time.Hour, failsWith(m))
			}
			d.Wait()
			r.wantPages(1, 1, c.by)
		})
	}
}

// The error changes every 45 minutes, and nobody has touched the pool. It pages once, and an acknowledgement lasts.
func TestAChangeOfCauseIsNoNewOutage(t *testing.T) {
	skipIfShort(t)
	for _, acknowledged := range []bool{false, true} {
		variant(t, fmt.Sprint("acknowledged ", acknowledged), func(r *rig) {
			causes := []machine{refused, unknownCause, noEgress, badFlag, unauthorized}
			d := &demand{rig: r}
			for i := range 3 {
				d.want(spread(machine{})(i), 0, 220*time.Minute, func() course { return course{machine: causes[r.elapsed()/(45*time.Minute)]} })
			}
			if r.until(20 * time.Minute); acknowledged {
				acknowledgeAll(r, "true")
			}
			r.wait(time.Minute)
			wantAlertUntil(r, !acknowledged, 220*time.Minute)
			d.Wait()
			r.wantPages(1, 1, 8*time.Minute)
		})
	}
}

// One wave is doomed, and the nodes after it join. Nobody is paged once they have.
func TestNoPageComesAfterTheReplacementsJoined(t *testing.T) {
	for name, c := range map[string]course{
		"refused and deleted at 4 minutes": {machine: refused, deletedAfter: 4 * time.Minute},
		"unknown and left to time out":     {machine: unknownCause},
		"still installing at the timeout":  {machine: slow},
		"evicted":                          {machine: machine{evicted: true}, deletedAfter: 4 * time.Minute},
	} {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			for i := range 6 {
				d.want(spread(machine{})(i), 0, time.Hour, func() course {
					if r.elapsed() < time.Minute {
						return c
					}
					return works
				})
			}
			d.Wait()
			joined := time.Now()
			r.wait(20 * time.Minute)
			wantAlertUntil(r, false, 90*time.Minute)
			if pages := r.pages(); len(pages) > 1 || len(pages) == 1 && pages[0].EventTime.After(joined) {
				r.t.Errorf("the replacements joined at %v; %s", joined.Sub(r.began), r.pagesSoFar())
			}
		})
	}
}

// A permanent fault meets a job that runs hourly, or nightly. The controller is replaced between the runs.
func TestOneFaultPagesOnceThroughQuietHours(t *testing.T) {
	skipIfShort(t)
	for every, runs := range map[time.Duration]int{time.Hour: 24, 24 * time.Hour: 3} {
		variant(t, fmt.Sprint("every ", every), func(r *rig) {
			d := &demand{rig: r}
			for run := range runs {
				from := time.Duration(run) * every
				d.want(spread(badFlag)(run), from, from+10*time.Minute, failsWith(badFlag))
				r.until(from + 40*time.Minute)
				r.crash(time.Minute)
			}
			d.Wait()
			r.wantPages(1, 1, 4*time.Minute)
		})
	}
}

// The control plane refuses nodes for 12 minutes in every 20, for four hours. That is one problem, and not twelve.
func TestAFlappingFaultDoesNotPageEachTime(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		for i := range 80 {
			d.want(spread(machine{})(i), time.Duration(i)*3*time.Minute, 5*time.Hour, func() course {
				return r.refusedUntil(r.elapsed().Truncate(20*time.Minute) + 12*time.Minute)()
			})
		}
		d.Wait()
		r.wantPages(1, 2, time.Hour)
	})
}

// Somebody acknowledges, rolls out a fix and goes back to bed. The fix fails, at once or after a while.
func TestAFailedFixPagesAgain(t *testing.T) {
	for name, worksFor := range map[string]time.Duration{"the new image fails too": 0, "nodes join for 40 minutes": 40 * time.Minute} {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			for i := range 3 {
				d.want(spread(badFlag)(i), 0, 40*time.Minute, failsWith(badFlag))
			}
			r.until(10 * time.Minute)
			acknowledgeAll(r, "true")
			d.Wait()
			fixed := func(i int) order {
				o := spread(machine{})(i)
				o.image = "fixed-image"
				return o
			}
			from := r.elapsed()
			for i := range int(worksFor / (5 * time.Minute)) {
				d.want(fixed(i), from+time.Duration(i)*5*time.Minute, 3*time.Hour, joinsAsUsual)
			}
			for i := range 3 {
				d.want(fixed(i), from+worksFor, 3*time.Hour, failsWith(badFlag))
			}
			r.until(from + worksFor + 23*time.Minute)
			wantAlertUntil(r, true, 3*time.Hour)
			d.Wait()
			r.wantPages(2, 2, 4*time.Minute)
		})
	}
}

// A dead zone is acknowledged. Then a second zone dies, while the third works.
func TestASecondDeadZonePagesAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const spreads, ends = 90 * time.Minute, 3 * time.Hour
		d := &demand{rig: r}
		for i := range 2 {
			d.want(spread(refused)(2+3*i), 0, ends, failsWith(refused))
			d.want(spread(refused)(1+3*i), spreads, ends, failsWith(refused))
		}
		for i := range 36 {
			at, place := time.Duration(i)*5*time.Minute, 3*i
			if at < spreads-5*time.Minute {
				place += i / 2 % 2
			}
			d.want(spread(machine{})(place), at, ends, joinsAsUsual)
		}
		r.until(40 * time.Minute)
		acknowledgeAll(r, "true")
		r.wait(time.Minute)
		wantAlertUntil(r, false, spreads)
		r.until(spreads + 24*time.Minute)
		wantAlertUntil(r, true, ends)
		d.Wait()
		r.wantPages(2, 2, 24*time.Minute)
	})
}

// A total outage shrinks to one zone. That is no news, and it is not over.
func TestAnOutageThatShrinksStaysOnePage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const shrinks, ends = 40 * time.Minute, 3 * time.Hour
		d := &demand{rig: r}
		for i := range 6 {
			d.want(spread(machine{})(i), 0, ends, func() course {
				if i%3 == 2 || r.elapsed() < shrinks {
					return course{machine: refused}
				}
				return works
			})
		}
		for i := range 24 {
			d.want(spread(machine{})(3*i+i/2%2), time.Hour+time.Duration(i)*5*time.Minute, ends, joinsAsUsual)
		}
		r.until(9 * time.Minute)
		wantAlertUntil(r, true, ends)
		d.Wait()
		r.wantPages(1, 1, 8*time.Minute)
	})
}

// Each hour the control plane is away for five minutes, and every node then joins. The blips do not add up.
func TestHourlyBlipsPageNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 2, time.Minute)
		d := &demand{rig: r}
		for hour := range 10 {
			from := time.Duration(hour+1) * time.Hour
			for i := range 3 {
				d.want(spread(machine{})(i+hour), from, from+time.Hour, r.refusedUntil(from+5*time.Minute))
			}
		}
		d.Wait()
		r.wait(30 * time.Minute)
		r.wantPages(0, 0, 0)
	})
}

// A pool's nodes always take long. Once the controller has seen that, they page nobody, under a new leader either.
func TestASlowPoolAtItsUsualPacePagesNobody(t *testing.T) {
	for name, wave := range map[string]func(r *rig){
		"a certificate takes 12 minutes": func(r *rig) {
			names := r.launchMany(4, spread(unapproved))
			r.wait(12 * time.Minute)
			r.join(names...)
		},
		"a GPU driver takes 35 minutes": func(r *rig) {
			names := r.launchMany(4, spread(machine{}))
			r.wait(2 * time.Minute)
			r.register("ResourceNotRegistered", `Resource "nvidia.com/gpu" was requested but not registered`, names...)
			r.wait(33 * time.Minute)
			r.join(names...)
		},
	} {
		variant(t, name, func(r *rig) {
			for range 2 {
				wave(r)
				r.wait(time.Hour)
			}
			learning := len(r.pages())
			for range 3 {
				r.crash(time.Minute)
				wave(r)
				r.wait(time.Hour)
			}
			if len(r.pages()) > learning || r.alerting() {
				r.t.Errorf("%d pages came before eight nodes had joined; %s", learning, r.pagesSoFar())
			}
		})
	}
}

// Nodes join in 45 s, so a broken one has its cause 90 s after launch, under a new leader too.
func TestACauseComesNinetySecondsAfterLaunch(t *testing.T) {
	for _, restarted := range []bool{false, true} {
		variant(t, fmt.Sprint("restarted ", restarted), func(r *rig) {
			showJoins(r, 3, 45*time.Second)
			if r.wait(10 * time.Minute); restarted {
				r.crash(time.Minute)
				r.wait(time.Minute)
			}
			name := r.launch(spread(badFlag)(0))
			r.wait(90 * time.Second)
			r.wantReason(v1alpha1.ReasonKubeletFlagUnknown, name)
		})
	}
}

// Healthy nodes take 35 to 55 s, and one in 25 takes 70 s. Under 1% of them get a command.
func TestHealthyNodesRarelyGetACommand(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const nodes = 300
		d := &demand{rig: r}
		for i := range nodes {
			takes := time.Duration(35+i*8%21) * time.Second
			if i%25 == 24 {
				takes = 70 * time.Second
			}
			d.want(spread(slow)(i), time.Duration(i)*20*time.Second, 3*time.Hour, func() course { return course{machine: slow, joinsAfter: takes} })
		}
		d.Wait()
		if sent := len(r.cloud.sent()); sent*100 >= nodes {
			r.t.Errorf("%d of %d healthy nodes got a command", sent, nodes)
		}
		r.wantNoWarning()
	})
}

// Any value but false acknowledges. It outlasts a restart, and taking it back fires the alert with no second Warning.
func TestAnyValueButFalseAcknowledges(t *testing.T) {
	for value, acknowledges := range map[string]bool{"alice": true, "0": true, "": true, "false": false} {
		variant(t, fmt.Sprintf("%q", value), func(r *rig) {
			d := &demand{rig: r}
			defer d.Wait()
			d.want(spread(badFlag)(0), 0, 40*time.Minute, failsWith(badFlag))
			r.until(5 * time.Minute)
			acknowledgeAll(r, value)
			r.wait(25 * time.Second)
			wantAlertUntil(r, !acknowledges, 10*time.Minute)
			if at := r.onlyRecord().AcknowledgedAt; (at != nil) != acknowledges {
				r.t.Errorf("acknowledgedAt is %v", at)
			}
			r.crash(time.Minute)
			r.wait(time.Minute)
			wantAlertUntil(r, !acknowledges, 25*time.Minute)
			acknowledgeAll(r, "false")
			r.wait(25 * time.Second)
			wantAlertUntil(r, true, 30*time.Minute)
			r.wantPages(1, 1, 4*time.Minute)
		})
	}
}

// A pool is deleted in mid-outage. Its alert ends, and none of its series is left.
func TestADeletedPoolLeavesNoSeries(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 1, time.Minute)
		r.launchMany(3, spread(badFlag))
		r.missCapacity(spread(machine{})(0))
		r.wait(5 * time.Minute)
		r.wantPages(1, 1, 5*time.Minute)
		r.must(r.api.Delete(r.t.Context(), pool("pool")))
		r.wait(30 * time.Second)
		for _, claim := range all[karpv1.NodeClaim](r) {
			r.remove(claim.Name)
		}
		r.wait(10 * time.Minute)
		families, err := r.registry.Gather()
		r.must(err)
		for _, family := range families {
			for _, series := range family.GetMetric() {
				for _, label := range series.GetLabel() {
					if label.GetName() == "pool" && label.GetValue() == "pool" {
						r.t.Errorf("%s still has %v", family.GetName(), series.GetLabel())
					}
				}
			}
		}
		r.wantPages(1, 1, 5*time.Minute)
	})
}

func startReboot(r *rig, names ...string) {
	for _, name := range names {
		r.update(name, func(claim *karpv1.NodeClaim) {
			set(claim, "Rebooting", metav1.ConditionTrue, "Rebooting")
			set(claim, karpv1.ConditionTypeInitialized, metav1.ConditionUnknown, "Rebooting")
		})
	}
}

func endReboot(r *rig, names ...string) {
	for _, name := range names {
		r.update(name, func(claim *karpv1.NodeClaim) {
			set(claim, "Rebooting", metav1.ConditionFalse, "Rebooted")
			set(claim, karpv1.ConditionTypeInitialized, metav1.ConditionTrue, "Initialized")
		})
	}
}

// Karpenter reboots old nodes. That is no stuck join, it teaches no join time, and a node that returns ends no outage.
func TestARebootIsNeitherAMissNorAJoin(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		old := r.launchMany(12, spread(slow))
		r.wait(time.Minute)
		r.join(old...)
		r.until(3 * time.Hour)
		startReboot(r, old...)
		r.wait(5 * time.Minute)
		r.crash(time.Minute)
		r.wait(12 * time.Minute)
		endReboot(r, old...)
		r.until(4 * time.Hour)
		if r.wantNoWarning(); len(r.cloud.sent())+len(r.records()) > 0 {
			r.t.Errorf("reboots took %d commands and left %d records", len(r.cloud.sent()), len(r.records()))
		}
		d := &demand{rig: r}
		for i := range 3 {
			d.want(spread(refused)(i), 4*time.Hour, 6*time.Hour, failsWith(refused))
		}
		r.wait(20 * time.Minute)
		startReboot(r, old...)
		wantAlertUntil(r, true, 4*time.Hour+25*time.Minute)
		endReboot(r, old...)
		wantAlertUntil(r, true, 6*time.Hour)
		d.Wait()
		r.wantPages(1, 1, 4*time.Hour+8*time.Minute)
	})
}

// An ignored pool gets nothing, however it fails. Once it is no longer ignored, its outage is heard.
func TestAnIgnoredPoolIsSilentUntilItIsNot(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.must(r.api.Create(r.t.Context(), pool("pool")))
		r.annotate(pool("pool"), map[string]string{"nodeclaim-doctor.io/ignore": "true"})
		d := &demand{rig: r}
		for i := range 3 {
			d.want(spread(machine{})(i), 0, 2*time.Hour, func() course { return course{machine: unknownCause, deletedAfter: 6 * time.Minute} })
		}
		for r.elapsed() < time.Hour {
			r.missCapacity(order{pool: "pool", instanceType: "gpu"})
			r.wait(3 * time.Minute)
		}
		if r.wantNoWarning(); len(r.cloud.sent())+len(r.records()) > 0 {
			r.t.Errorf("an ignored pool got %d commands and %d records", len(r.cloud.sent()), len(r.records()))
		}
		r.annotate(pool("pool"), nil)
		d.Wait()
		r.wantPages(1, 1, 85*time.Minute)
	})
}

// An hourly job gives up after eight minutes, and the leader changes between its runs. The minutes still add up.
func TestWaitingAddsUpAcrossLeaders(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 1, time.Minute)
		for hour := range 7 {
			r.until(time.Duration(hour+1) * time.Hour)
			name := r.launch(spread(slow)(hour))
			r.wait(8 * time.Minute)
			r.remove(name)
			r.wait(20 * time.Minute)
			r.crash(time.Minute)
		}
		r.wantPages(1, 1, 4*time.Hour+10*time.Minute)
	})
}

// Nodes register and are never ready. A script deletes each after eight minutes, before any time limit of ours.
func TestNodesThatRegisterAndAreDeletedUnreadyPage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 1, 90*time.Second)
		for r.elapsed() < 90*time.Minute {
			names := r.launchMany(2, spread(machine{}))
			r.wait(time.Minute)
			r.register("NodeNotReady", "Node status is NotReady", names...)
			r.wait(7 * time.Minute)
			r.remove(names...)
		}
		r.wantPages(1, 1, 32*time.Minute)
	})
}

// All day the cheapest type is sold out or evicted, and each replacement joins on another. No pod waits.
func TestMissesWhoseReplacementsJoinPageNobody(t *testing.T) {
	for name, miss := range map[string]func(r *rig, o order){
		"sold out": func(r *rig, o order) { r.missCapacity(o) },
		"evicted": func(r *rig, o order) {
			o.machine = machine{evicted: true}
			name := r.launch(o)
			r.wait(4 * time.Minute)
			r.remove(name)
		},
	} {
		variant(t, name, func(r *rig) {
			for i := range 30 {
				o := spread(slow)(i)
				o.instanceType = "cheap"
				miss(r, o)
				r.wait(10 * time.Second)
				o.instanceType = "dear"
				r.healthy(o)
				r.wait(6 * time.Minute)
			}
			r.wantPages(0, 0, 0)
		})
	}
}

// One pod is tied to a dead zone or a broken type in a busy pool. Its page comes after 20 minutes, and ends when it has a node.
func TestOnePodInADeadCornerOfABusyPoolPages(t *testing.T) {
	for name, o := range map[string]order{
		"a zone": {pool: "pool", zone: "zone-9", instanceType: "type-0", image: "image"},
		"a type": {pool: "pool", zone: "zone-0", instanceType: "type-9", image: "image"},
	} {
		variant(t, name, func(r *rig) {
			d := &demand{rig: r}
			d.want(o, 10*time.Minute, 3*time.Hour, func() course {
				if r.elapsed() < 90*time.Minute {
					return course{machine: unknownCause}
				}
				return works
			})
			for i := range 60 {
				d.want(spread(machine{})(i), time.Duration(i)*2*time.Minute, 3*time.Hour, joinsAsUsual)
			}
			r.until(35 * time.Minute)
			wantAlertUntil(r, true, 100*time.Minute)
			d.Wait()
			r.until(125 * time.Minute)
			wantAlertUntil(r, false, 130*time.Minute)
			r.wantPages(1, 1, 35*time.Minute)
		})
	}
}

// The controller sees an outage begin, and is down until it is over. It pages nobody on its return.
func TestAnOutageThatEndedWhileWeWereDownPagesNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		for i := range 6 {
			d.want(spread(machine{})(i), 0, time.Hour, func() course {
				if r.elapsed() < 25*time.Minute {
					return course{machine: refused}
				}
				return works
			})
		}
		r.until(5 * time.Minute)
		r.stop()
		d.Wait()
		r.wait(5 * time.Minute)
		r.start()
		wantAlertUntil(r, false, 90*time.Minute)
		r.wantPages(0, 0, 0)
	})
}

// Capacity misses are muted, and go on for an hour. The mute does not hide the real fault that follows, with no join between.
func TestAMutedCauseDoesNotHideAnother(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.must(r.api.Create(r.t.Context(), pool("pool")))
		r.annotate(pool("pool"), map[string]string{"nodeclaim-doctor.io/never-page": "InsufficientCapacity"})
		d := &demand{rig: r}
		for i := range 2 {
			d.want(spread(machine{})(i), time.Hour, 2*time.Hour, failsWith(unknownCause))
		}
		for i := 0; r.elapsed() < 2*time.Hour; i++ {
			if r.elapsed() == time.Hour {
				r.wantNoPage()
			}
			r.missCapacity(spread(machine{})(i))
			r.wait(2 * time.Minute)
		}
		d.Wait()
		r.wantPages(1, 1, 84*time.Minute)
	})
}

// Jobs are cancelled, so their claims go before a node could have joined. Nobody was kept waiting.
func TestCancelledJobsPageNobody(t *testing.T) {
	for name, every := range map[string]time.Duration{"often": 2 * time.Minute, "now and then": 5 * time.Minute} {
		variant(t, name, func(r *rig) {
			showJoins(r, 1, 90*time.Second)
			for i := range 40 {
				name := r.launch(spread(slow)(i))
				r.wait(70 * time.Second)
				r.remove(name)
				r.wait(every)
			}
			r.wantPages(0, 0, 0)
		})
	}
}

// In a busy pool one machine in thirteen is a dud, in any zone and type, and its replacement joins. One node is never ready.
func TestStrayDudsPageNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		r.register("NodeNotReady", "Node status is NotReady", r.launch(spread(machine{})(0)))
		d := &demand{rig: r}
		for i := range 120 {
			dud := i%13 == 5
			d.want(spread(machine{})(i), time.Duration(i)*2*time.Minute, 5*time.Hour, func() course {
				if dud {
					dud = false
					return course{machine: []machine{unknownCause, {diskFull: true}, noEgress}[i%3]}
				}
				return works
			})
		}
		d.Wait()
		r.wantPages(0, 0, 0)
	})
}
