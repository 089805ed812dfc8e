package simulation

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// These tests check that an alert ends when its outage does.

// A zone is dead, and pods that spread over zones wait for it. Somebody takes it out of the pool, and they get nodes in the others.
func TestADeadZoneThatIsTakenOutOfThePoolEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended, ends = time.Hour, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekSteadily(threeZones[:1], firstTypes(80), 0, ends)
		for i := range 3 {
			d.seek(11*time.Minute, ends, func(int) attempt {
				if r.elapsed() < mended {
					return inDeadZone
				}
				return attempt{zones: []string{threeZones[i%2]}, types: firstTypes(80), course: works}
			})
		}
		r.until(36 * time.Minute)
		wantAlertUntil(r, true, mended)
		r.nowRequires(corev1.LabelTopologyZone, "zone-0", "zone-1")
		// The last stuck claims time out at 72 minutes.
		r.until(110 * time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 36*time.Minute)
	})
}

// Only a change to the requirements that comes after the failures is a fix, also if no leader was there to see it.
func TestAChangeOfRequirementsEndsOnlyTheOutageBeforeIt(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		d.steadily(at("zone-0", "cpu"), 0, 4*time.Hour, 5*time.Minute)
		d.want(at("zone-1", "cpu"), 11*time.Minute, 12*time.Minute, failsWith(badFlag))
		d.want(at("zone-2", "cpu"), 2*time.Hour+time.Minute, 2*time.Hour+2*time.Minute, failsWith(badFlag))
		r.until(15 * time.Minute)
		wantAlertUntil(r, true, time.Hour)
		r.stop()
		r.nowRequires(corev1.LabelTopologyZone, "zone-0")
		r.start()
		r.until(80 * time.Minute)
		wantAlertUntil(r, false, 2*time.Hour)
		r.nowRequires(corev1.LabelTopologyZone, "zone-0", "zone-2")
		r.wait(6 * time.Minute)
		wantAlertUntil(r, true, 4*time.Hour)
		r.wantPages(2, 2, 15*time.Minute)
	})
}

// A bad image's claims may use any zone and happen to get the same one, just as the old image's last node joins in another. Their jobs give up.
// The image is mended, and the next nodes join in other zones that those claims allowed. That ends the alert.
func TestABadImageWhoseClaimsHappenedToShareAZoneEndsWithTheMendedImage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const morning = 3 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{version: "1.0"}, 6, 0, time.Minute)
		d.seek(20*time.Minute, 21*time.Minute, always(attempt{version: "1.0", zones: anyZoneFrom(1), course: works}))
		for i := range 2 {
			d.seek(20*time.Minute+30*time.Second, 50*time.Minute, always(attempt{version: "2.0", zones: threeZones, course: course{machine: badFlag}}))
			d.seek(morning, morning+time.Minute, always(attempt{version: "2.1", zones: anyZoneFrom(1 + i), course: works}))
		}
		r.until(46 * time.Minute)
		wantAlertUntil(r, true, morning)
		r.until(morning + 22*time.Minute)
		wantAlertUntil(r, false, morning+time.Hour)
		r.wantPages(1, 1, 46*time.Minute)
	})
}

// A family's quota is used up, and two pods wait: one for its small type and one for its large. The second gives up.
// The quota is raised, and the first pod's waiting claim launches and joins. Other nodes of both types join later.
func TestARaisedQuotaEndsTheAlertWhenTheWaitingClaimLaunches(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const raised, ends = time.Hour, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekSteadily(threeZones, firstTypes(30), 0, ends)
		d.seek(11*time.Minute, ends, func(int) attempt {
			return attempt{zones: threeZones, types: []string{"gpu-small", "gpu-large"}, launchError: familyQuotaError, faultEnds: raised, course: works}
		})
		d.seek(12*time.Minute, 40*time.Minute, always(attempt{zones: threeZones, types: []string{"gpu-large"}, launchError: familyQuotaError}))
		d.seek(raised+5*time.Minute, ends, always(attempt{zones: []string{"zone-2", "zone-0", "zone-1"}, types: []string{"gpu-large"}, course: works}))
		r.until(45 * time.Minute)
		wantAlertUntil(r, true, raised)
		r.until(raised + 38*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 45*time.Minute)
	})
}

// A nightly job is over its quota, and nobody acknowledges. The next night it gets a node in another zone and type that it allows.
// The third night its node does not join.
func TestANightlyJobsQuotaEndsWithItsNextNodeAndALaterFaultPages(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const day = 24 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		for night, c := range []attempt{{launchError: familyQuotaError}, {course: works}, {course: course{machine: unknownCause}}} {
			from := time.Duration(night) * day
			c.zones, c.types = threeZones[night%2:], firstTypes(8)[night:]
			d.seek(from, from+40*time.Minute, always(c))
		}
		r.until(38 * time.Minute)
		wantAlertUntil(r, true, time.Hour)
		r.until(day + 8*time.Minute)
		removeEveryClaim(r)
		r.crash(time.Minute)
		r.until(day + 30*time.Minute)
		wantAlertUntil(r, false, day+time.Hour)
		r.until(2*day + 27*time.Minute)
		wantAlertUntil(r, true, 2*day+time.Hour)
		r.wantPages(2, 2, 38*time.Minute)
	})
}

// One fault strikes five pools, and one is acknowledged. The fix reaches all but the last, in the midst of a change of leader.
func TestAFixThatMissesOnePoolEndsTheOthersAlertsOnly(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended, ends = 40 * time.Minute, 2 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		for p := range 5 {
			for i := range 2 {
				d.want(in(fmt.Sprint("pool-", p), machine{})(i), time.Duration(p)*time.Minute, ends, func() course {
					if p < 4 && r.elapsed() > mended {
						return works
					}
					return course{machine: unauthorized}
				})
			}
		}
		r.until(30 * time.Minute)
		r.wantPages(5, 5, 8*time.Minute)
		record := r.recordOf("pool-0")
		r.annotate(&record, map[string]string{v1alpha1.AnnotationAcknowledged: "alice"})
		r.until(45 * time.Minute)
		r.crash(3 * time.Minute)
		r.until(80 * time.Minute)
		for p := range 5 {
			if fires := r.metric("actionable_incident_claims", fmt.Sprint("pool=pool-", p)) > 0; fires != (p == 4) {
				t.Errorf("the alert of pool-%d fires: %v", p, fires)
			}
		}
		wantAlertUntil(r, true, ends)
		r.wantPages(5, 5, 8*time.Minute)
	})
}

// A firewall rule is mended, and the stuck claims are deleted as the runbook says, while no controller runs.
// Their replacements get another zone and type from the same lists, and join. Nothing else asks for a node.
func TestReplacementsThatJoinElsewhereWhileWeAreDownEndTheAlert(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		stuck := r.launchMany(3, func(int) order {
			return order{pool: "pool", zone: "zone-0", instanceType: "type-0", image: "image", machine: noEgress}
		})
		for _, name := range stuck {
			edit(r, name, func(claim *karpv1.NodeClaim) {
				claim.Spec.Requirements = append(claim.Spec.Requirements, oneOf(corev1.LabelTopologyZone, threeZones...), oneOf(corev1.LabelInstanceTypeStable, firstTypes(3)...))
			})
			d.seek(12*time.Minute+10*time.Second, time.Hour, func(int) attempt {
				return attempt{zones: []string{"zone-1", "zone-0", "zone-2"}, types: []string{"type-1", "type-0", "type-2"}, course: works}
			})
		}
		r.until(8 * time.Minute)
		wantAlertUntil(r, true, 11*time.Minute)
		r.stop()
		r.until(12 * time.Minute)
		r.remove(stuck...)
		r.until(16 * time.Minute)
		r.start()
		r.until(45 * time.Minute)
		wantAlertUntil(r, false, 2*time.Hour)
		r.wantPages(1, 1, 8*time.Minute)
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

// A broken pool is replaced by a good one of the same name, while no controller runs. The alert ends.
// The new pool's first machine is a dud whose replacement joins, and the old pool's wait is not held against it.
func TestAPoolThatIsRecreatedWhileWeAreDownInheritsNoOutage(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const dud, ends = 80 * time.Minute, 150 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		for i := range 3 {
			d.seek(20*time.Minute, 45*time.Minute, always(attempt{zones: anyZoneFrom(i), course: course{machine: refused}}))
		}
		d.seek(dud, ends, func(try int) attempt {
			return attempt{zones: anyZoneFrom(try), course: []course{{machine: unknownCause}, works}[try]}
		})
		r.until(45 * time.Minute)
		wantAlertUntil(r, true, 51*time.Minute)
		r.stop()
		r.must(r.api.Delete(t.Context(), pool("pool")))
		removeEveryClaim(r)
		r.wait(3 * time.Minute)
		recreatePool(r)
		r.start()
		r.wait(2 * time.Minute)
		wantAlertUntil(r, false, dud)
		wantEveryRecordClosed(r)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 45*time.Minute)
	})
}
