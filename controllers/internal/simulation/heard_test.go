package simulation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// These tests check that a fault pages, and that its alert stays on while it lasts.

// In a region under strain, one pod's claims each fail in another way and in another zone. It never gets a node.
func TestOnePodWhoseClaimsEachFailDifferentlyPages(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		showJoins(r, 1, 90*time.Second)
		r.until(30 * time.Minute)
		d, tries := &demand{rig: r}, 0
		d.Go(func() {
			for ; r.elapsed() < 2*time.Hour; tries++ {
				r.missCapacity(spread(machine{})(tries))
				time.Sleep(10 * time.Second)
				name := r.launch(spread([]machine{{evicted: true}, slow, {diskFull: true}, unknownCause}[tries%4])(tries + 1))
				time.Sleep(6 * time.Minute)
				r.remove(name)
				time.Sleep(10 * time.Second)
			}
		})
		// Each claim is late for at least four minutes, so five of them make up the 20.
		r.until(63 * time.Minute)
		wantAlertUntil(r, true, 2*time.Hour)
		d.Wait()
		r.wantPages(1, 1, 63*time.Minute)
	})
}

// One pod may use two zones, and both are dead. Its claims take them in turn, with another type each time, while the third zone is busy.
// The controller is killed every seven minutes.
func TestOnePodThatAlternatesBetweenTwoDeadZonesPagesThroughCrashes(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const ends = 3 * time.Hour
		d, tries := &demand{rig: r}, 0
		defer d.Wait()
		for i := range 4 {
			d.seekSteadily(threeZones[:1], firstTypes(80)[i:], time.Duration(i)*75*time.Second, ends)
		}
		d.seek(11*time.Minute, ends, func(int) attempt {
			tries++
			return attempt{zones: []string{threeZones[1+tries%2], threeZones[2-tries%2]}, types: firstTypes(80)[tries%4:], course: course{machine: unknownCause}}
		})
		// The first zone has its 20 minutes during the third claim.
		for r.elapsed() < 56*time.Minute {
			r.wait(400 * time.Second)
			r.crash(20 * time.Second)
		}
		r.wait(time.Minute)
		wantAlertUntil(r, true, ends)
		// The second zone may be taken for a spread.
		r.wantPages(1, 2, 57*time.Minute)
	})
}

// A nightly job has its volume in a dead zone, and gives up after ten minutes. Each day brings a new image, whose nodes join in the other zones.
// The third night makes up the 20 minutes, and the next day's image does not end the alert.
func TestDailyImagesDoNotHideANightlyJobsDeadZone(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const day, night = 24 * time.Hour, 12 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		for i, version := range []string{"1.0", "2.0", "3.0", "4.0"} {
			dawn := time.Duration(i) * day
			d.seekHealthy(attempt{version: version, zones: threeZones[:2], runs: 4 * time.Hour}, 4, dawn, 5*time.Minute)
			if i < 3 {
				d.seek(dawn+night, dawn+night+time.Minute, func(int) attempt {
					return attempt{version: version, zones: threeZones[2:], course: course{machine: refused, deletedAfter: 10 * time.Minute}}
				})
			}
		}
		r.until(2*day + night + 12*time.Minute)
		wantAlertUntil(r, true, 2*day+night+time.Hour)
		r.until(3 * day)
		wantAlertUntil(r, true, 3*day+time.Hour)
		r.wantPages(1, 3, 2*day+night+12*time.Minute)
	})
}

// A new release of the agent that removes a startup taint has no Arm build. The pool's other nodes join throughout.
// The Arm nodes page once, and the alert ends when the agent is rolled back and they become ready.
func TestAnAgentWithNoArmBuildPagesInABusyPoolAndEndsWithItsRollback(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const breaks, mended, ends = 40 * time.Minute, 2 * time.Hour, 3 * time.Hour
		d, arm := &demand{rig: r}, []string{"arm-small", "arm-large"}
		defer d.Wait()
		d.seekHealthy(attempt{runs: 20 * time.Minute}, 38, 0, 4*time.Minute)
		d.seekHealthy(attempt{types: arm}, 4, time.Minute, 5*time.Minute)
		for i := range 3 {
			d.seek(breaks+time.Duration(i)*13*time.Minute, ends, func(int) attempt {
				return attempt{
					zones: anyZoneFrom(i), types: arm, faultEnds: mended,
					unready: "StartupTaintsExist", message: `StartupTaint "example.com/agent-not-ready:NoSchedule" still exists`,
				}
			})
		}
		r.until(breaks + 24*time.Minute)
		wantAlertUntil(r, true, 90*time.Minute)
		r.crash(30 * time.Second)
		r.wait(time.Minute)
		wantAlertUntil(r, true, mended)
		r.until(mended + 22*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, breaks+24*time.Minute)
	})
}

// A zone is down for 90 minutes. The two pools whose pods have volumes there each page once, until it is back.
// The stateless pool loses two claims there, whose replacements join elsewhere, and pages nobody.
func TestAZoneOutagePagesOnlyThePoolsWhosePodsAreTiedToIt(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const breaks, back, ends = 30 * time.Minute, 2 * time.Hour, 170 * time.Minute
		d, others := &demand{rig: r}, []string{"zone-0", "zone-2"}
		defer d.Wait()
		for name, tied := range map[string]int{"db": 2, "queue": 1, "web": 0} {
			d.seekHealthy(attempt{pool: name}, 6, 0, time.Minute)
			d.seekHealthy(attempt{pool: name, zones: others}, 12, breaks+time.Minute, 10*time.Minute)
			for range tied {
				d.seek(breaks, ends, func(int) attempt {
					return attempt{pool: name, zones: []string{"zone-1"}, course: r.refusedUntil(back)()}
				})
			}
		}
		d.seekHealthy(attempt{pool: "web", zones: others}, 6, breaks, time.Second)
		for range 2 {
			d.seek(breaks, ends, func(try int) attempt {
				if try == 0 {
					return attempt{pool: "web", zones: anyZoneFrom(1), course: course{machine: refused}}
				}
				return attempt{pool: "web", zones: anyZoneFrom(2), course: works}
			})
		}
		for _, at := range []time.Duration{56 * time.Minute, 90 * time.Minute, back} {
			r.until(at)
			wantPagesOf(r, "db", 1, true)
			wantPagesOf(r, "queue", 1, true)
		}
		r.until(back + 25*time.Minute)
		wantAlertUntil(r, false, ends)
		wantPagesOf(r, "db", 1, false)
		wantPagesOf(r, "queue", 1, false)
		wantPagesOf(r, "web", 0, false)
	})
}

// The registry of the network plugin's image is down for 50 minutes, so nodes register and are ready only once it is back. It happens again
// that afternoon. Each pages once and ends, since the first has not become the usual time.
func TestARegistryThatIsDownTwiceInADayPagesBothTimes(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const lasts = 50 * time.Minute
		d, starts := &demand{rig: r}, []time.Duration{30 * time.Minute, 5 * time.Hour}
		defer d.Wait()
		d.seekHealthy(attempt{}, 10, 0, 2*time.Minute)
		for _, from := range starts {
			for i := range 9 {
				d.seek(from+time.Duration(i)*5*time.Minute, from+lasts, func(int) attempt {
					return attempt{zones: anyZoneFrom(i), unready: "NodeNotReady", message: "Node status is NotReady", faultEnds: from + lasts}
				})
			}
			d.seekHealthy(attempt{}, 4, from+lasts+5*time.Minute, 10*time.Minute)
		}
		for i, from := range starts {
			r.until(from + 24*time.Minute)
			wantAlertUntil(r, true, from+35*time.Minute)
			r.restart()
			r.wait(time.Minute)
			wantAlertUntil(r, true, from+lasts)
			r.until(from + lasts + 22*time.Minute)
			wantAlertUntil(r, false, from+2*time.Hour)
			r.wantPages(i+1, i+1, 54*time.Minute)
		}
	})
}

// The subnet fills at the day's peak, which is acknowledged, and consolidation frees it in the evening. Nobody enlarges it.
// The next day's peak is a new outage, which pages and ends by itself.
func TestASubnetThatFillsAtEachDaysPeakPagesEachDay(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const day, fills, frees = 24 * time.Hour, time.Hour, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		for _, dawn := range []time.Duration{0, day} {
			d.seekHealthy(attempt{runs: 2 * time.Hour}, 10, dawn+25*time.Minute, 3*time.Minute)
			for i := range 4 {
				d.seek(dawn+fills+time.Duration(i)*4*time.Minute, dawn+4*time.Hour, func(int) attempt {
					return attempt{zones: anyZoneFrom(i), launchError: fullSubnetError, faultEnds: dawn + frees, course: works, runs: time.Hour}
				})
			}
		}
		r.until(fills + 40*time.Minute)
		wantPagesOf(r, "pool", 1, true)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, 4*time.Hour)
		wantEveryRecordClosed(r)
		r.restart()
		r.until(day + fills + 40*time.Minute)
		wantAlertUntil(r, true, day+frees)
		r.until(day + frees + 22*time.Minute)
		wantAlertUntil(r, false, day+4*time.Hour)
		r.wantPages(2, 2, fills+40*time.Minute)
	})
}

// A new image takes nine minutes where the old took one, and every node joins. That may page once. A real fault later is still heard.
func TestAnImageThatIsSlowerForGoodStopsAlertingAndHidesNoFault(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const breaks, ends = 5 * time.Hour, 6 * time.Hour
		showJoins(r, 5, time.Minute)
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 42 {
			d.want(withImage("2.0", machine{})(i), time.Duration(1+i/3)*20*time.Minute, ends, func() course {
				return course{machine: unapproved, joinsAfter: 9 * time.Minute}
			})
		}
		for i := range 3 {
			d.want(withImage("2.0", machine{})(i), breaks+30*time.Minute, ends+time.Hour, failsWith(unknownCause))
		}
		r.until(3 * time.Hour)
		wantAlertUntil(r, false, breaks+30*time.Minute)
		r.wantPages(0, 1, 3*time.Hour)
		before := len(r.pages())
		// Each claim is late for six minutes at least, so four rounds make up the 20.
		r.until(ends + 33*time.Minute)
		wantAlertUntil(r, true, ends+time.Hour)
		r.wantPages(before+1, before+1, ends+33*time.Minute)
	})
}

// A bad image leaves nodes that are never ready. It is rolled back and new nodes join, but nobody deletes the old ones. Later the pool breaks again.
func TestUnreadyNodesThatAreLeftBehindKeepNoAlertOnAndHideNoFault(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const mended, breaks, ends = 40 * time.Minute, 3 * time.Hour, 4 * time.Hour
		neverReady := func(image string) {
			names := r.launchMany(6, withImage(image, machine{}))
			r.wait(time.Minute)
			r.register("NodeNotReady", "Node status is NotReady", names...)
		}
		for i := range 3 {
			r.healthy(withImage("1.0", machine{})(i))
		}
		neverReady("2.0")
		d := &demand{rig: r}
		defer d.Wait()
		for i := range 26 {
			d.want(withImage("1.0", machine{})(i), mended+time.Duration(i)*5*time.Minute, ends, joinsAsUsual)
		}
		r.until(25 * time.Minute)
		wantAlertUntil(r, true, mended)
		r.until(100 * time.Minute)
		wantAlertUntil(r, false, 2*time.Hour)
		r.crash(time.Minute)
		wantAlertUntil(r, false, breaks)
		r.wantPages(1, 1, 25*time.Minute)
		neverReady("3.0")
		r.until(breaks + 24*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 2, 25*time.Minute)
	})
}

// joinFromRevision has one node join that was made from a revision of the pool.
func joinFromRevision(r *rig, hash string, zones, types []string) {
	claim := r.createClaim(attempt{revision: hash, zones: zones, types: types})
	r.launchClaimAs(claim.Name, order{zone: zones[0], instanceType: types[0], image: "image", machine: slow})
	r.wait(90 * time.Second)
	r.join(claim.Name)
}

// Both GPU types fail to join while nothing else launches, and their jobs give up. Later a label is added to the pool, and ordinary nodes join.
// That says nothing of GPUs, so the alert lasts until GPU nodes join.
func TestAnUnrelatedEditOfThePoolDoesNotEndAnOutageOfItsGPUs(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const edited, mended = 2 * time.Hour, 4 * time.Hour
		d, gpus := &demand{rig: r}, [][]string{{"gpu-a", "gpu-b"}, {"gpu-b", "gpu-a"}}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		for i, types := range gpus {
			d.seek(20*time.Minute, 50*time.Minute, func(try int) attempt {
				return attempt{zones: anyZoneFrom(i + try), types: types, course: course{machine: unknownCause}}
			})
		}
		r.until(46 * time.Minute)
		wantAlertUntil(r, true, edited)
		r.annotate(pool("pool"), map[string]string{karpv1.NodePoolHashAnnotationKey: "labelled"})
		for i := range 3 {
			joinFromRevision(r, "labelled", anyZoneFrom(i), firstTypes(20))
		}
		wantAlertUntil(r, true, mended)
		for i, types := range gpus {
			joinFromRevision(r, "labelled", anyZoneFrom(i), types)
		}
		r.until(mended + 25*time.Minute)
		wantAlertUntil(r, false, mended+time.Hour)
		r.wantPages(1, 1, 46*time.Minute)
	})
}

// GPUs are sold out throughout. Somebody adds an ordinary type to the pool for another team, and ordinary nodes go on joining.
func TestAChangeOfRequirementsThatMendsNothingKeepsTheAlertOn(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const changed, ends = time.Hour, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekSteadily(threeZones, firstTypes(30), 0, ends)
		d.seekSteadily(threeZones, firstTypes(31), changed+5*time.Second, ends)
		d.seek(11*time.Minute, ends, always(attempt{zones: threeZones, types: []string{"gpu-a", "gpu-b"}, soldOut: true}))
		r.until(37 * time.Minute)
		wantAlertUntil(r, true, changed)
		r.nowRequires(corev1.LabelInstanceTypeStable, append(firstTypes(31), "gpu-a", "gpu-b")...)
		wantAlertUntil(r, true, ends)
		r.wantPages(1, 2, 37*time.Minute)
	})
}

// A zone is dead, and an hourly job's GPU type is broken as well. The zone comes back between two runs, during a change of leader.
// The alert stays on for the GPUs, and ends when one joins.
func TestTheEndOfADeadZoneLeavesTheAlertOnForAnHourlyJobsBrokenType(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const back, mended = 2 * time.Hour, 270 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{zones: threeZones[:2], runs: 20 * time.Minute}, 30, 0, 10*time.Minute)
		for range 2 {
			d.seek(25*time.Minute, mended, func(int) attempt { return attempt{zones: threeZones[2:], course: r.refusedUntil(back)()} })
		}
		for from := 30 * time.Minute; from <= mended; from += time.Hour {
			d.seek(from, from+time.Minute, func(int) attempt {
				a := attempt{zones: threeZones, types: []string{"gpu"}, course: course{machine: unknownCause}}
				if from == mended {
					a.course = works
				}
				return a
			})
		}
		r.until(50 * time.Minute)
		wantAlertUntil(r, true, back)
		r.crash(time.Minute)
		r.wait(time.Minute)
		wantAlertUntil(r, true, mended)
		r.until(mended + 22*time.Minute)
		wantAlertUntil(r, false, mended+time.Hour)
		r.wantPages(1, 2, 50*time.Minute)
	})
}

// An outage changes its cause, is acknowledged and goes quiet. At the end of a shift the acknowledgement is removed, while no controller runs.
// The alert fires again with no second Warning, until the morning's nodes join.
func TestAnAcknowledgementThatIsTakenBackInQuietHoursWhileWeAreDownFiresAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const takenBack, morning = 3 * time.Hour, 5 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		for i := range 3 {
			d.seek(20*time.Minute, 90*time.Minute, func(try int) attempt {
				return attempt{zones: anyZoneFrom(i), course: course{machine: []machine{refused, noEgress}[min(try/2, 1)]}}
			})
		}
		d.seekHealthy(attempt{}, 3, morning, 10*time.Second)
		r.until(75 * time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, takenBack)
		r.stop()
		for _, record := range r.records() {
			r.annotate(&record, nil)
		}
		r.start()
		r.wait(2 * time.Minute)
		wantAlertUntil(r, true, morning)
		r.until(morning + 22*time.Minute)
		wantAlertUntil(r, false, morning+time.Hour)
		r.wantPages(1, 1, 45*time.Minute)
	})
}
