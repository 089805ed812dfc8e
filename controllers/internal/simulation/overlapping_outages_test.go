package simulation

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// denyWritesOf has an admission policy refuse the controller's writes of some kinds, until the returned function is called.
func denyWritesOf(r *rig, kinds ...string) (allow func() (denied int32)) {
	var denied atomic.Int32
	r.setFault(func(_ context.Context, verb string, object runtime.Object) error {
		if object == nil || verb == "get" || verb == "list" || verb == "watch" {
			return nil
		}
		if !slices.Contains(kinds, reflect.TypeOf(object).Elem().Name()) && !slices.Contains(kinds, object.GetObjectKind().GroupVersionKind().Kind) {
			return nil
		}
		denied.Add(1)
		return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("denied by an admission policy"))
	})
	return func() int32 {
		r.setFault(nil)
		return denied.Load()
	}
}

func wantSomeDenied(r *rig, denied int32) {
	r.t.Helper()
	if denied == 0 {
		r.t.Error("no write was refused")
	}
}

// joinFromRevision has one node join that was made from a revision of the pool.
func joinFromRevision(r *rig, hash string, zones, types []string) {
	claim := r.newClaim(order{pool: "pool", zone: zones[0], instanceType: types[0]})
	claim.Annotations[karpv1.NodePoolHashAnnotationKey] = hash
	claim.Spec.Requirements = append(claim.Spec.Requirements, oneOf(corev1.LabelTopologyZone, zones...), oneOf(corev1.LabelInstanceTypeStable, types...))
	r.must(r.api.Create(r.t.Context(), claim))
	r.cloud.set(claim.Name, slow)
	r.markLaunched(claim.Name, "/galleries/aks/images/ubuntu/versions/1.0")
	r.wait(90 * time.Second)
	r.join(claim.Name)
}

func markAsDrifted(r *rig, name, reason string) {
	r.update(name, func(claim *karpv1.NodeClaim) { set(claim, karpv1.ConditionTypeDrifted, metav1.ConditionTrue, reason) })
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

// The usual type fails in a dead zone, and a broken type fails in the usual zone. Nodes of the usual type keep joining in the usual zone.
// They end neither fault, and after the acknowledgement they are no fix that failed.
func TestNodesThatJoinBetweenADeadZoneAndABrokenTypeAreNoNews(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const acknowledged, ends = 100 * time.Minute, 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{zones: threeZones[:1], runs: 20 * time.Minute}, 34, 0, 7*time.Minute)
		d.seek(20*time.Minute, ends, func(int) attempt { return attempt{zones: threeZones[2:], course: course{machine: refused}} })
		d.seek(24*time.Minute, ends, func(int) attempt {
			return attempt{zones: threeZones, types: []string{"gpu"}, course: course{machine: unknownCause}}
		})
		r.until(46 * time.Minute)
		wantAlertUntil(r, true, acknowledged)
		r.wantPages(1, 2, 46*time.Minute)
		known := len(r.pages())
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(known, known, 46*time.Minute)
	})
}

// A bad image is acknowledged, and its hotfix fails while Diagnoses cannot be written, so the acknowledgement cannot be removed.
// It must not silence the failed fix, under the next leader or once writes work again.
func TestAnAcknowledgementThatCannotBeRemovedDoesNotSilenceAFailedFix(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const hotfix, ends = 45 * time.Minute, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		for i := range 3 {
			d.seek(20*time.Minute, ends, func(int) attempt {
				a := attempt{version: "2.0", zones: anyZoneFrom(i), course: course{machine: badFlag}}
				if r.elapsed() > hotfix {
					a.version = "2.1"
				}
				return a
			})
		}
		r.until(30 * time.Minute)
		acknowledgeAll(r, "alice")
		r.until(40 * time.Minute)
		allow := denyWritesOf(r, "Diagnosis")
		r.until(77 * time.Minute)
		wantAlertUntil(r, true, 85*time.Minute)
		r.restart()
		r.until(110 * time.Minute)
		wantAlertUntil(r, true, 2*time.Hour)
		wantSomeDenied(r, allow())
		wantAlertUntil(r, true, ends)
		// A leader that lacks the record may send the Warning again.
		r.wantPages(2, 3, 26*time.Minute)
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

// A broken pool is replaced by a good one of the same name, while no controller runs. The alert ends.
// The new pool's first machine is a dud whose replacement joins, and the old pool's wait is not held against it.
func TestAPoolThatIsRecreatedWhileWeAreDownInheritsNoOutage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const dud, ends = 80 * time.Minute, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		for i := range 3 {
			d.seek(20*time.Minute, 45*time.Minute, func(int) attempt { return attempt{zones: anyZoneFrom(i), course: course{machine: refused}} })
		}
		d.seek(dud, ends, func(try int) attempt {
			return attempt{zones: anyZoneFrom(try), course: []course{{machine: unknownCause}, works}[try]}
		})
		r.until(45 * time.Minute)
		wantAlertUntil(r, true, 51*time.Minute)
		r.stop()
		r.must(r.api.Delete(t.Context(), pool("pool")))
		for _, claim := range all[karpv1.NodeClaim](r) {
			r.remove(claim.Name)
		}
		r.wait(3 * time.Minute)
		again := pool("pool")
		again.UID = "recreated"
		r.must(r.api.Create(t.Context(), again))
		r.start()
		r.wait(2 * time.Minute)
		wantAlertUntil(r, false, dud)
		wantEveryRecordClosed(r)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 45*time.Minute)
	})
}

// A drift loop is acknowledged and goes on. Then another zone dies, which pages although the loop's nodes keep joining.
// When that zone is back the alert ends, and the loop stays acknowledged, under a new leader too.
func TestAnAcknowledgedDriftLoopNeitherHidesADeadZoneNorPagesAfterIt(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const dies, back, ends = 40 * time.Minute, 2 * time.Hour, 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		r.must(r.api.Create(t.Context(), pool("pool")))
		r.nowRequires("example.com/tier", "gold")
		d.Go(func() {
			o := at("zone-0", "cpu")
			o.machine = slow
			for last := ""; r.elapsed() < ends; time.Sleep(time.Minute) {
				name := r.launch(o)
				time.Sleep(90 * time.Second)
				if r.join(name); last != "" {
					r.remove(last)
				}
				time.Sleep(30 * time.Second)
				markAsDrifted(r, name, "RequirementsDrifted")
				last = name
			}
		})
		d.want(at("zone-2", "cpu"), dies, ends, r.refusedUntil(back))
		r.until(25 * time.Minute)
		r.wantPages(1, 1, 25*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, dies)
		r.until(dies + 26*time.Minute)
		wantAlertUntil(r, true, 90*time.Minute)
		r.crash(time.Minute)
		r.wait(time.Minute)
		wantAlertUntil(r, true, back)
		r.until(back + 25*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(2, 2, 25*time.Minute)
	})
}

// One image update comes in a dead zone's outage, and each alert is acknowledged at once. It may be taken for a failed fix, but only once:
// not again for the claims that straddle it, for a new leader, or for a job that first meets the new image hours later.
func TestOneImageUpdateInAnAcknowledgedDeadZonePagesAtMostOnceMore(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const updated, ends = 70 * time.Minute, 5 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{zones: threeZones[:2], runs: 20 * time.Minute}, 7, 0, 10*time.Minute)
		d.seekHealthy(attempt{version: "2.0", zones: threeZones[:2], runs: 20 * time.Minute}, 11, updated, 20*time.Minute)
		dead := func(types []string) func(int) attempt {
			return func(int) attempt {
				a := attempt{zones: threeZones[2:], types: types, course: course{machine: refused}}
				if r.elapsed() >= updated {
					a.version = "2.0"
				}
				return a
			}
		}
		for i := range 3 {
			d.seek(time.Duration(23+5*i)*time.Minute, 2*time.Hour, dead(firstTypes(20)))
		}
		for _, from := range []time.Duration{30 * time.Minute, 210 * time.Minute} {
			d.seek(from, from+40*time.Minute, dead(firstTypes(20)[4:]))
		}
		for ; r.elapsed() < ends; r.wait(time.Minute) {
			if r.alerting() {
				acknowledgeAll(r, "the zone is down")
			}
			if now := r.elapsed(); now == 80*time.Minute || now == 3*time.Hour {
				r.restart()
			}
		}
		r.wantPages(1, 2, 48*time.Minute)
	})
}

// An outage is mended while none of the controller's records can be written. The next leader finds it Ongoing, beside the nodes that ended it.
// The alert does not come back, and the record is closed once it can be.
func TestAnOutageWhoseEndCouldNotBeWrittenStaysOverUnderTheNextLeader(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended, ends = 45 * time.Minute, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		for i := range 3 {
			d.seek(20*time.Minute, ends, func(int) attempt {
				if r.elapsed() < mended {
					return attempt{zones: anyZoneFrom(i), course: course{machine: noEgress}}
				}
				return attempt{zones: anyZoneFrom(i), course: works}
			})
		}
		r.until(44 * time.Minute)
		wantPagesOf(r, "pool", 1, true)
		allow := denyWritesOf(r, "Diagnosis", "ConfigMap")
		r.until(75 * time.Minute)
		wantAlertUntil(r, false, 85*time.Minute)
		r.restart()
		wantAlertUntil(r, false, 110*time.Minute)
		wantSomeDenied(r, allow())
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 44*time.Minute)
		wantEveryRecordClosed(r)
	})
}

// A dead zone is acknowledged. Later the type that failed there breaks in the other zones too, with the same error, while another type joins.
// Only an hourly job needs it there, and its second run makes up the 20 minutes.
func TestTheTypeOfAnAcknowledgedDeadZoneThatBreaksEverywherePagesAgain(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const spreads, ends = 2 * time.Hour, 5 * time.Hour
		d, small := &demand{rig: r}, []string{"small"}
		defer d.Wait()
		d.seekHealthy(attempt{zones: threeZones[:2], types: []string{"large"}, runs: 20 * time.Minute}, 30, 0, 10*time.Minute)
		d.seekHealthy(attempt{zones: threeZones[:2], types: small, runs: 20 * time.Minute}, 10, 2*time.Minute, 10*time.Minute)
		for range 2 {
			d.seek(15*time.Minute, ends, func(int) attempt {
				return attempt{zones: threeZones[2:], types: small, course: course{machine: refused}}
			})
		}
		for run := range 3 {
			from := spreads + time.Duration(run)*time.Hour
			d.seek(from, from+time.Minute, func(int) attempt {
				return attempt{zones: anyZoneFrom(run % 2), types: small, course: course{machine: refused}}
			})
		}
		r.until(45 * time.Minute)
		r.wantPages(1, 1, 41*time.Minute)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, spreads)
		r.until(spreads + 72*time.Minute)
		wantAlertUntil(r, true, ends)
		r.wantPages(2, 3, 41*time.Minute)
	})
}

// A bad image's claims may use any zone and happen to get the same one, just as the old image's last node joins in another. Their jobs give up.
// The image is mended, and the next nodes join in other zones that those claims allowed. That ends the alert.
func TestABadImageWhoseClaimsHappenedToShareAZoneEndsWithTheMendedImage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const morning = 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		d.seek(20*time.Minute, 21*time.Minute, func(int) attempt { return attempt{zones: anyZoneFrom(1), course: works} })
		for i := range 2 {
			d.seek(20*time.Minute+30*time.Second, 50*time.Minute, func(int) attempt {
				return attempt{version: "2.0", zones: threeZones, course: course{machine: badFlag}}
			})
			d.seek(morning, morning+time.Minute, func(int) attempt { return attempt{version: "2.1", zones: anyZoneFrom(1 + i), course: works} })
		}
		r.until(46 * time.Minute)
		wantAlertUntil(r, true, morning)
		r.until(morning + 22*time.Minute)
		wantAlertUntil(r, false, morning+time.Hour)
		r.wantPages(1, 1, 46*time.Minute)
	})
}

// A policy that refuses changes to Nodes arrives while a pool is braked. The pool is mended, and a pod names it.
// Holds that cannot be taken off must not keep the limit on, and they go once they can.
func TestHoldsThatCannotBeRemovedDoNotKeepAPodWaiting(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(2, pod{})
		m.boots[preferred] = brokenFor(12*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{})
		m.run(13 * time.Minute)
		if m.optedIn && !m.braked() {
			m.t.Error("the pool is not braked")
		}
		allow := denyWritesOf(m.rig, "Node")
		m.addPods(1, pod{pool: preferred})
		m.run(15 * time.Minute)
		if denied := allow(); m.optedIn {
			wantSomeDenied(m.rig, denied)
		}
		if m.run(20 * time.Minute); m.braked() || m.heldNodes() > 0 {
			m.t.Errorf("the pool is braked: %v, and %d Nodes are held", m.braked(), m.heldNodes())
		}
	})
}

// Under a brake, the controller loses the right to write its records and events, and is restarted. The template is then mended.
// A canary still goes and its node releases the brake. The records catch up later, with no second page.
func TestANodeReleasesTheBrakeWhileNoRecordCanBeWritten(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.untilBraked(5 * time.Minute)
		p.run(10 * time.Minute)
		allow := denyWritesOf(r, "Diagnosis", "ConfigMap", "Event")
		p.run(2 * time.Minute)
		r.restart()
		p.run(2 * time.Minute)
		p.nowBoots(joins)
		reviseTemplate(r, "mended")
		p.untilReleased(5 * time.Minute)
		p.run(10 * time.Minute)
		wantSomeDenied(r, allow())
		p.run(35 * time.Minute)
		wantPagesOf(r, preferred, 1, false)
		r.wantNothingLeft()
	})
}

// Somebody deletes a braked pool, and a finalizer keeps it for 40 minutes, in which the leader changes. No canary goes in it.
// Once it is gone, so are its alert and all its series.
func TestABrakedPoolThatIsSlowToBeDeletedGetsNoCanaryAndLeavesNoSeries(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.untilBraked(5 * time.Minute)
		p.run(4 * time.Minute)
		edit(r, preferred, func(pool *karpv1.NodePool) { pool.Finalizers = []string{metav1.FinalizerDeleteDependents} })
		r.must(r.api.Delete(t.Context(), pool(preferred)))
		for _, claim := range all[karpv1.NodeClaim](r) {
			if claim.Labels[karpv1.NodePoolLabelKey] == preferred && claim.DeletionTimestamp == nil {
				r.remove(claim.Name)
			}
		}
		launched := p.vms[preferred]
		p.run(20 * time.Minute)
		r.restart()
		if p.run(20 * time.Minute); p.vms[preferred] != launched || !p.allBound() {
			t.Errorf("the deleted pool launched %d machines, and every pod is bound: %v", p.vms[preferred]-launched, p.allBound())
		}
		edit(r, preferred, func(pool *karpv1.NodePool) { pool.Finalizers = nil })
		p.run(90 * time.Second)
		wantPagesOf(r, preferred, 1, false)
		families, err := r.registry.Gather()
		r.must(err)
		for _, family := range families {
			for _, series := range family.GetMetric() {
				for _, label := range series.GetLabel() {
					if label.GetName() == "pool" && label.GetValue() == preferred {
						t.Errorf("%s still has %v", family.GetName(), series.GetLabel())
					}
				}
			}
		}
	})
}

// Somebody saves a braked pool as YAML, deletes it, mends the file and creates it again, with the brake's limit and state still in it.
// The new pool works, so it must not stay braked, and it pages nobody.
func TestAPoolThatIsRecreatedFromItsBrakedManifestIsReleased(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.untilBraked(5 * time.Minute)
		p.run(10 * time.Minute)
		saved := named[karpv1.NodePool](r, preferred).DeepCopy()
		r.must(r.api.Delete(t.Context(), pool(preferred)))
		for _, claim := range all[karpv1.NodeClaim](r) {
			if claim.Labels[karpv1.NodePoolLabelKey] == preferred && claim.DeletionTimestamp == nil {
				r.remove(claim.Name)
			}
		}
		p.run(3 * time.Minute)
		again := pool(preferred)
		again.UID, again.Annotations, again.Spec = "recreated", saved.Annotations, saved.Spec
		again.Spec.Template.Labels = map[string]string{"example.com/revision": "mended"}
		again.Annotations[karpv1.NodePoolHashAnnotationKey] = "hash-mended"
		p.nowBoots(joins)
		r.must(r.api.Create(t.Context(), again))
		p.untilReleased(33 * time.Minute)
		p.addPods(2, pod{})
		p.run(35 * time.Minute)
		wantPagesOf(r, preferred, 1, false)
		r.wantNothingLeft()
	})
}

// One zone is dead, and the day's image has drifted the pool's nodes in the zone that works. The other pool lacks that working zone.
// Pods whose volumes are there keep coming, among others for the dead zone, and none may wait for the brake.
func TestADeadZoneOnTheDayOfAnImageUpdateDoesNoHarmToVolumesElsewhere(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.editFallback(func(pool *karpv1.NodePool) {
			pool.Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{oneOf(corev1.LabelTopologyZone, threeZones[1:]...)}
		})
		m.withNodes(3, pod{volumeZone: "zone-0"})
		for _, claim := range all[karpv1.NodeClaim](m.rig) {
			markAsDrifted(m.rig, claim.Name, "ImageDrift")
		}
		m.withNodes(2, pod{pool: fallback, zone: "zone-2"})
		m.boots[preferred] = func(o order) boot {
			if o.zone == "zone-2" {
				return boot{machine: noEgress}
			}
			return joins
		}
		m.addPods(4, pod{zone: "zone-2"})
		m.run(12 * time.Minute)
		for range 5 {
			m.addPods(1, pod{volumeZone: "zone-0"})
			m.addPods(1, pod{zone: "zone-2"})
			m.run(4 * time.Minute)
		}
		m.run(15 * time.Minute)
	})
}

// The other pool paged two hours ago for one broken type, which nobody has mended. Since then it has had an unrelated edit, and its other type has joined.
// This pool breaks for ten minutes, and pods for that type come after the fix.
func TestAnUnrelatedEditDoesNotMakeAPlaceOfAPoolWithABrokenType(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.boots[fallback] = func(o order) boot {
			if o.instanceType == "type-1" {
				return boot{machine: noEgress}
			}
			return joins
		}
		m.withNodes(2, pod{})
		m.addPods(2, pod{pool: fallback, instanceType: "type-1"})
		m.run(28 * time.Minute)
		wantPagesOf(m.rig, fallback, 1, true)
		// Those pods give up.
		m.provisioner.pods = m.provisioner.pods[:2]
		m.run(time.Hour)
		m.editFallback(func(pool *karpv1.NodePool) {
			pool.Spec.Template.Labels = map[string]string{"example.com/cost-centre": "shop"}
			pool.Annotations[karpv1.NodePoolHashAnnotationKey] = "hash-labelled"
		})
		m.withNodes(3, pod{pool: fallback, instanceType: "type-0"})
		m.run(40 * time.Minute)
		m.boots[preferred] = brokenFor(10*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{instanceType: "type-0"})
		m.run(11 * time.Minute)
		m.addPods(2, pod{instanceType: "type-1"})
		m.run(25 * time.Minute)
	})
}
