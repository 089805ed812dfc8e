package simulation

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	lostRoleError   = "AuthorizationFailed: The client does not have authorization to perform action 'Microsoft.Compute/virtualMachines/write' over scope."
	fullSubnetError = "SubnetIsFull: Subnet nodes with address prefix 10.0.0.0/24 does not have enough capacity for 1 IP addresses."
)

// attempt is one claim for a pod. It is launched in the first of its zones and types.
type attempt struct {
	pool, version string
	zones, types  []string
	course
	soldOut bool
	// launchError lasts until faultEnds, a time from the start.
	launchError string
	// With unready, the node registers and shows that reason and message until faultEnds.
	unready, message string
	faultEnds        time.Duration
	// runs is how long the node stays once it has joined. Zero is for good.
	runs time.Duration
}

// anyZoneFrom allows every zone, and puts one first.
func anyZoneFrom(i int) []string { return slices.Concat(threeZones[i%3:], threeZones[:i%3]) }

// seek makes one attempt after another for a pod, until one joins or the pod gives up.
func (d *demand) seek(from, givesUp time.Duration, next func(try int) attempt) {
	d.Go(func() {
		time.Sleep(time.Until(d.began.Add(from)))
		for try := 0; d.elapsed() < givesUp && !d.playAttempt(next(try)); try++ {
			time.Sleep(10 * time.Second)
		}
	})
}

// seekHealthy brings pods at even intervals, whose nodes join in each of some zones in turn.
func (d *demand) seekHealthy(like attempt, n int, from, every time.Duration) {
	for i := range n {
		a := like
		if a.course, a.zones = works, anyZoneFrom(i); like.zones != nil {
			a.zones = []string{like.zones[i%len(like.zones)]}
		}
		at := from + time.Duration(i)*every
		d.seek(at, at+time.Minute, func(int) attempt { return a })
	}
}

func (d *demand) playAttempt(a attempt) (joined bool) {
	if a.types == nil {
		a.types = firstTypes(20)
	}
	claim := d.newClaim(order{pool: cmp.Or(a.pool, "pool")})
	delete(claim.Labels, corev1.LabelTopologyZone)
	delete(claim.Labels, corev1.LabelInstanceTypeStable)
	claim.Spec.Requirements = append(claim.Spec.Requirements, oneOf(corev1.LabelTopologyZone, a.zones...), oneOf(corev1.LabelInstanceTypeStable, a.types...))
	d.must(d.api.Create(d.t.Context(), claim))
	if a.soldOut {
		d.findNoCapacity(claim)
		return false
	}
	left := a.faultEnds - d.elapsed()
	if a.launchError != "" && left > 0 {
		d.update(claim.Name, func(claim *karpv1.NodeClaim) {
			set(claim, karpv1.ConditionTypeLaunched, metav1.ConditionUnknown, "LaunchFailed")
			claim.Status.Conditions[len(claim.Status.Conditions)-1].Message = a.launchError
		})
		if time.Sleep(min(left, launchTimeout)); left >= launchTimeout {
			d.remove(claim.Name)
			return false
		}
	}
	d.cloud.set(claim.Name, a.machine)
	edit(d.rig, claim.Name, func(claim *karpv1.NodeClaim) {
		claim.Labels[corev1.LabelTopologyZone], claim.Labels[corev1.LabelInstanceTypeStable] = a.zones[0], a.types[0]
	})
	d.markLaunched(claim.Name, "/galleries/aks/images/ubuntu/versions/"+cmp.Or(a.version, "1.0"))
	switch life := cmp.Or(a.deletedAfter, registrationTimeout); {
	case a.unready != "":
		time.Sleep(time.Minute)
		d.register(a.unready, a.message, claim.Name)
		time.Sleep(max(left-time.Minute, 0) + 30*time.Second)
	case a.joinsAfter == 0 || a.joinsAfter >= life:
		time.Sleep(life)
		d.remove(claim.Name)
		return false
	default:
		time.Sleep(a.joinsAfter)
	}
	if d.join(claim.Name); a.runs > 0 {
		time.Sleep(a.runs)
		d.remove(claim.Name)
	}
	return true
}

// wantPagesOf checks how often a pool has paged for a cause, and whether its alert fires now.
func wantPagesOf(r *rig, pool string, times int, firing bool) {
	r.t.Helper()
	pages := 0
	for _, page := range r.pages() {
		if page.Regarding.Name == pool && !strings.HasPrefix(page.Reason, "Brake") {
			pages++
		}
	}
	if fires := r.metric("actionable_incident_claims", "pool="+pool) > 0; pages != times || fires != firing {
		r.t.Errorf("at %v, %s has paged %d times and its alert fires: %v; want %d and %v; %s", r.elapsed(), pool, pages, fires, times, firing, r.pagesSoFar())
	}
}

func wantEveryRecordClosed(r *rig) {
	r.t.Helper()
	for _, record := range r.records() {
		if record.Status.ClosedAt == nil {
			r.t.Errorf("at %v, %s is still %s", r.elapsed(), record.Name, record.Status.State)
		}
	}
}

// reviseTemplate changes the preferred pool's template, and so its hash.
func reviseTemplate(r *rig, revision string) {
	edit(r, preferred, func(pool *karpv1.NodePool) {
		pool.Spec.Template.Labels = map[string]string{"example.com/revision": revision}
		pool.Annotations[karpv1.NodePoolHashAnnotationKey] = "hash-" + revision
	})
}

// A bad image arrives at night, and drift tries one replacement at a time, giving each ten minutes. The old image is pinned.
// That pages once, and the alert lasts until the morning's nodes join.
func TestANightlyImageUpdateThatDriftFindsPagesOnceUntilMorning(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const breaks, pinned, morning = 30 * time.Minute, 90 * time.Minute, 6 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		d.seek(breaks, pinned, func(try int) attempt {
			return attempt{version: "2.0", zones: anyZoneFrom(try), course: course{machine: unknownCause, deletedAfter: 10 * time.Minute}}
		})
		d.seekHealthy(attempt{}, 6, morning, 20*time.Second)
		// Each claim is late for eight minutes, so the third makes up the 20.
		r.until(58 * time.Minute)
		wantAlertUntil(r, true, 3*time.Hour)
		r.crash(time.Minute)
		r.wait(time.Minute)
		wantAlertUntil(r, true, morning)
		r.until(morning + 22*time.Minute)
		wantAlertUntil(r, false, morning+time.Hour)
		r.wantPages(1, 1, 58*time.Minute)
	})
}

// Karpenter loses its cloud role. Two busy pools page and are acknowledged, and a quiet one pages when it next needs a node.
// The role is restored, and all of it ends.
func TestALostCloudRolePagesEachPoolOnceAndEnds(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const mended, ends = 3 * time.Hour, 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		for name, from := range map[string]time.Duration{"web": 30 * time.Minute, "batch": 35 * time.Minute, "ci": 2 * time.Hour} {
			d.seekHealthy(attempt{pool: name}, 4, 0, time.Minute)
			for i := range 3 {
				d.seek(from+time.Duration(i)*time.Minute, ends, func(int) attempt {
					return attempt{pool: name, zones: anyZoneFrom(i), launchError: lostRoleError, faultEnds: mended, course: works}
				})
			}
		}
		// Each claim is late for at least three minutes in five.
		r.until(75 * time.Minute)
		wantPagesOf(r, "web", 1, true)
		wantPagesOf(r, "batch", 1, true)
		acknowledgeAll(r, "INC-4711")
		r.until(100 * time.Minute)
		r.crash(30 * time.Second)
		wantAlertUntil(r, false, 2*time.Hour)
		r.until(160 * time.Minute)
		wantPagesOf(r, "web", 1, false)
		wantPagesOf(r, "batch", 1, false)
		wantPagesOf(r, "ci", 1, true)
		r.until(mended + 22*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(3, 3, 70*time.Minute)
		wantEveryRecordClosed(r)
	})
}

// Each hour the cloud takes back every spot node, the controller's too. Replacements find their type sold out, and a few of the next are evicted
// as they boot. Every pod has a node within five minutes, so nobody is paged.
func TestHourlySpotReclaimsThatTakeTheControllerTooPageNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{runs: 58 * time.Minute}, 18, 0, time.Second)
		for storm := 1; storm <= 3; storm++ {
			from := time.Duration(storm) * time.Hour
			for i := range 18 {
				d.seek(from+time.Duration(i)*2*time.Second, from+time.Hour, func(try int) attempt {
					a := attempt{zones: anyZoneFrom(i), types: firstTypes(20)[storm-1+try:], course: works, soldOut: try == 0, runs: 55 * time.Minute}
					if try == 1 && i%5 == 0 {
						a.course = course{machine: machine{evicted: true}, deletedAfter: 150 * time.Second}
					}
					return a
				})
			}
		}
		for storm := 1; storm <= 3; storm++ {
			wantAlertUntil(r, false, time.Duration(storm)*time.Hour)
			r.wait(21 * time.Second)
			r.crash(2 * time.Minute)
		}
		wantAlertUntil(r, false, 4*time.Hour)
		r.wantPages(0, 0, 0)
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

// A cluster upgrade takes the control plane away for four minutes, then rolls every node to an image that is ten seconds slower.
// One machine is a dud and the controller is moved twice. Nobody is paged.
func TestAnOrdinaryClusterUpgradePagesNobody(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const begins, rolls, ends = 30 * time.Minute, 35 * time.Minute, 2 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{runs: 50 * time.Minute}, 20, 0, time.Minute)
		for i := range 4 {
			d.seek(begins, ends, func(int) attempt {
				return attempt{zones: anyZoneFrom(i), course: r.refusedUntil(begins + 4*time.Minute)()}
			})
		}
		for i := range 24 {
			d.seek(rolls+time.Duration(i/2)*4*time.Minute, ends, func(try int) attempt {
				a := attempt{version: "2.0", zones: anyZoneFrom(i + try), course: course{machine: slow, joinsAfter: 100 * time.Second}}
				if i == 1 && try == 0 {
					a.course = course{machine: unknownCause}
				}
				return a
			})
		}
		wantAlertUntil(r, false, begins+3*time.Minute)
		r.crash(time.Minute)
		wantAlertUntil(r, false, 48*time.Minute)
		r.restart()
		wantAlertUntil(r, false, ends)
		r.wantPages(0, 0, 0)
	})
}

// A bad image is acknowledged, and its hotfix fails in another way, which pages again. The rollback works, while the hotfix's
// claims are left to time out. Those are no third page.
func TestAFailedHotfixPagesAgainAndItsLeftoversAfterTheRollbackDoNot(t *testing.T) {
	simulate(t, defaults, func(r *rig) {
		const breaks, hotfix, rollback, ends = 20 * time.Minute, 40 * time.Minute, 85 * time.Minute, 140 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		for i := range 4 {
			d.seek(breaks, ends, func(try int) attempt {
				switch zones := anyZoneFrom(i + try); {
				case r.elapsed() < hotfix:
					return attempt{version: "2.0", zones: zones, course: course{machine: badFlag}}
				case r.elapsed() < rollback:
					return attempt{version: "2.1", zones: zones, course: course{machine: unknownCause}}
				default:
					return attempt{zones: zones, course: works}
				}
			})
		}
		d.seekHealthy(attempt{}, 2, rollback+time.Minute, 3*time.Minute)
		r.until(26 * time.Minute)
		wantPagesOf(r, "pool", 1, true)
		acknowledgeAll(r, "alice")
		r.wait(time.Minute)
		wantAlertUntil(r, false, 50*time.Minute)
		// The hotfix's first claims come at 50 minutes, and its second make up the 20.
		r.until(76 * time.Minute)
		wantPagesOf(r, "pool", 2, true)
		acknowledgeAll(r, "bob")
		r.wait(time.Minute)
		wantAlertUntil(r, false, 91*time.Minute)
		r.restart()
		wantAlertUntil(r, false, ends)
		r.wantPages(2, 2, 26*time.Minute)
		wantEveryRecordClosed(r)
	})
}

// A firewall change cuts off every zone, and is acknowledged. While the network team is awaited, somebody deletes stuck claims,
// the morning brings thirty more pods of the same kinds, and the leader changes. None of that is news.
func TestTheMorningRushInAnAcknowledgedFirewallOutageIsNoNews(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const breaks, morning, mended, ends = 20 * time.Minute, 2 * time.Hour, 3 * time.Hour, 4 * time.Hour
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 6, 0, time.Minute)
		for i := range 36 {
			from := breaks
			if i >= 6 {
				from = morning + time.Duration(i-6)*40*time.Second
			}
			d.seek(from, ends, func(try int) attempt {
				a := attempt{zones: anyZoneFrom(i + try), types: firstTypes(20)[i%2:], course: course{machine: noEgress}}
				if now := r.elapsed(); now >= mended {
					a.course = works
				} else if now > 45*time.Minute && now < 80*time.Minute {
					a.deletedAfter = 5 * time.Minute
				}
				return a
			})
		}
		r.until(45 * time.Minute)
		wantPagesOf(r, "pool", 1, true)
		acknowledgeAll(r, "waiting for the network team")
		r.wait(time.Minute)
		wantAlertUntil(r, false, morning+10*time.Minute)
		r.crash(time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, 45*time.Minute)
		wantEveryRecordClosed(r)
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

// The NAT gateway is short of ports for two hours, so two launches in three fail, in any zone. Nobody acknowledges.
// The nodes that get through do not make it many outages.
func TestAFaultThatLetsOneNodeInThreeThroughPagesOnceAndEnds(t *testing.T) {
	skipIfShort(t)
	simulate(t, defaults, func(r *rig) {
		const breaks, mended, ends = 30 * time.Minute, 150 * time.Minute, 230 * time.Minute
		d := &demand{rig: r}
		defer d.Wait()
		d.seekHealthy(attempt{}, 10, 0, 2*time.Minute)
		for burst := range 15 {
			for i := range 6 {
				d.seek(breaks+time.Duration(burst)*10*time.Minute, ends, func(try int) attempt {
					a := attempt{zones: anyZoneFrom(i/2 + burst + try), course: works, runs: 30 * time.Minute}
					if r.elapsed() < mended && (i+try)%3 != 0 {
						a.course = course{machine: noEgress}
					}
					return a
				})
			}
		}
		r.until(95 * time.Minute)
		r.restart()
		r.until(mended + 50*time.Minute)
		wantAlertUntil(r, false, ends)
		r.wantPages(1, 1, breaks+32*time.Minute)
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

// A braked pool is acknowledged, and the first fix of its template is wrong. That pages again, and the brake stays on.
// The second fix works, so the brake lets go within minutes and the alert ends.
func TestAWrongFixUnderTheBrakePagesAgainAndTheRightOneReleasesIt(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.untilBraked(5 * time.Minute)
		p.run(12 * time.Minute)
		acknowledgeAll(r, "alice")
		p.run(10 * time.Minute)
		wantPagesOf(r, preferred, 1, false)
		reviseTemplate(r, "wrong")
		p.run(25 * time.Minute)
		if wantPagesOf(r, preferred, 2, true); !p.braked() || !p.allBound() {
			t.Errorf("after the wrong fix, the pool is braked: %v, and every pod is bound: %v", p.braked(), p.allBound())
		}
		p.nowBoots(joins)
		reviseTemplate(r, "right")
		p.untilReleased(4 * time.Minute)
		p.addPods(2, pod{})
		p.run(35 * time.Minute)
		wantPagesOf(r, preferred, 2, false)
		r.wantNothingLeft()
	})
}

// A pool's route out is gone for 50 minutes and is mended outside the cluster. Meanwhile pods keep coming, running nodes of both pools
// are evicted, and the leader changes. The brake harms no pod, and lets go by itself.
func TestEvictionsAndNewPodsUnderALongBrakeDoNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(3, pod{})
		m.withNodes(3, pod{pool: fallback})
		m.boots[preferred] = brokenFor(50*time.Minute, boot{machine: noEgress})
		m.addPods(4, pod{})
		for i := range 18 {
			m.run(5 * time.Minute)
			m.addPods(1, pod{})
			switch i {
			case 3, 10:
				m.remove(m.provisioner.pods[i%2].claim, m.provisioner.pods[3+i%2].claim)
			case 6:
				m.crash(20 * time.Second)
			}
		}
		m.run(10 * time.Minute)
		if m.optedIn && (m.brakedFor == 0 || m.braked() || !m.allBound()) {
			m.t.Errorf("the pool was braked for %v, and still is: %v; every pod is bound: %v", m.brakedFor, m.braked(), m.allBound())
		}
	})
}

// An expired credential keeps the nodes of both pools out for 25 minutes, though only one pool needs any at first.
// There is nowhere better to go, so the brake must cost nothing and be off afterwards.
func TestAnExpiredCredentialThatStrikesBothPoolsDoesNoHarm(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(3, pod{})
		m.withNodes(3, pod{pool: fallback})
		refusal := refusedFor(25 * time.Minute)
		expired := func(o order) boot {
			b := refusal(o)
			if b.registers != joins.registers {
				b.machine = unauthorized
			}
			return b
		}
		m.boots[preferred], m.boots[fallback] = expired, expired
		m.addPods(5, pod{})
		m.run(4 * time.Minute)
		m.addPods(1, pod{pool: fallback})
		for range 10 {
			m.run(3 * time.Minute)
			m.addPods(1, pod{})
		}
		m.run(20 * time.Minute)
		if m.braked() || !m.allBound() {
			m.t.Errorf("the pool is braked: %v, and every pod is bound: %v", m.braked(), m.allBound())
		}
	})
}

// Somebody stops a braked pool with a limit of no CPUs, to be safe, and mends its template. No canary goes, under a new leader either.
// Once the limit is restored one does, and its node releases the brake.
func TestAPoolThatIsStoppedForItsRepairIsTestedOnlyOnceItIsStarted(t *testing.T) {
	simulate(t, withBrake, func(r *rig) {
		p := r.twoPools()
		p.breakPool()
		p.untilBraked(5 * time.Minute)
		p.run(3 * time.Minute)
		r.limit(preferred, corev1.ResourceCPU, "0")
		launched := p.vms[preferred]
		p.run(20 * time.Minute)
		p.nowBoots(joins)
		reviseTemplate(r, "mended")
		p.addPods(2, pod{})
		p.run(10 * time.Minute)
		r.restart()
		if p.run(30 * time.Minute); p.vms[preferred] != launched || !p.allBound() {
			t.Errorf("the stopped pool launched %d machines, and every pod is bound: %v", p.vms[preferred]-launched, p.allBound())
		}
		r.limit(preferred, corev1.ResourceCPU, "4k")
		p.untilReleased(33 * time.Minute)
		p.run(35 * time.Minute)
		wantPagesOf(r, preferred, 1, false)
		r.wantNothingLeft()
	})
}

// A job that names the broken pool runs every quarter of an hour, before and after the fix, among pods with and without volumes that can move.
// The brake comes and goes for it, and harms none of them.
func TestAScheduledJobThatNamesTheBrakedPoolIsNotHarmed(t *testing.T) {
	wantEachUnharmed(t, func(m *metered) {
		m.withNodes(3, pod{})
		m.withNodes(3, pod{pool: fallback})
		m.boots[preferred] = brokenFor(35*time.Minute, boot{machine: badFlag})
		m.addPods(4, pod{})
		for i := range 4 {
			m.run(6 * time.Minute)
			m.addPods(1, pod{volumeZone: threeZones[i%3]})
			m.run(5 * time.Minute)
			m.addPods(1, pod{pool: preferred})
			m.run(4 * time.Minute)
			m.addPods(2, pod{})
		}
		m.run(20 * time.Minute)
		if m.braked() || !m.allBound() {
			m.t.Errorf("the pool is braked: %v, and every pod is bound: %v", m.braked(), m.allBound())
		}
	})
}
