package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	lostRoleError    = "AuthorizationFailed: The client does not have authorization to perform action 'Microsoft.Compute/virtualMachines/write' over scope."
	fullSubnetError  = "SubnetIsFull: Subnet nodes with address prefix 10.0.0.0/24 does not have enough capacity for 1 IP addresses."
	familyQuotaError = "OperationNotAllowed: Operation could not be completed as it results in exceeding approved standardNCFamily Cores quota."
	cloudServerError = "InternalExecutionError: An internal execution error occurred. Please retry later."
)

var threeZones = []string{"zone-0", "zone-1", "zone-2"}

// anyZoneFrom allows every zone, and puts one first.
func anyZoneFrom(i int) []string { return slices.Concat(threeZones[i%3:], threeZones[:i%3]) }

// firstTypes lists type-0 and those after it.
func firstTypes(n int) (types []string) {
	for i := range n {
		types = append(types, fmt.Sprint("type-", i))
	}
	return types
}

// attempt is one claim for a pod. It is launched in the first of its zones and types.
type attempt struct {
	// pool is "pool" unless set. revision is the pool's hash, if that has changed.
	pool, revision string
	// version is that of a gallery image. With none, the image is "image", as in most orders.
	version string
	// types are the first twenty unless set. A claim that is never launched may have no zones, or anyType, and then lacks that requirement.
	zones, types []string
	anyType      bool
	course
	// A soldOut claim is deleted at once. The next comes three minutes later, unless the pod fallsBack to another type.
	soldOut, fallsBack bool
	// launchError lasts until faultEnds.
	launchError string
	// With unready, the node registers and shows that reason and message until faultEnds.
	unready, message string
	// faultEnds is a time from the start. A launchError with none lasts for good.
	faultEnds time.Duration
	// runs is how long the node stays once it has joined. Zero is for good.
	runs time.Duration
}

var inDeadZone = attempt{zones: threeZones[2:], types: firstTypes(80), course: course{machine: refused}}

func soldOutTypes(types ...string) attempt { return attempt{types: types, soldOut: true} }

func soldOutZones(zones ...string) attempt {
	return attempt{zones: zones, anyType: true, soldOut: true}
}

func always(a attempt) func(int) attempt { return func(int) attempt { return a } }

// seek makes one attempt after another for a pod, until one joins or the pod gives up.
func (d *demand) seek(from, givesUp time.Duration, next func(try int) attempt) {
	d.Go(func() {
		time.Sleep(time.Until(d.began.Add(from)))
		for try := 0; d.elapsed() < givesUp; try++ {
			switch a := next(try); {
			case d.playAttempt(a):
				return
			case a.soldOut && !a.fallsBack:
				time.Sleep(3 * time.Minute)
			default:
				time.Sleep(10 * time.Second)
			}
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
		d.seek(at, at+time.Minute, always(a))
	}
}

// seekSteadily brings a pod every five minutes, whose node joins.
func (d *demand) seekSteadily(zones, types []string, from, to time.Duration) {
	for ; from < to; from += 5 * time.Minute {
		d.seek(from, to, always(attempt{zones: zones, types: types, course: works}))
	}
}

func (d *demand) playAttempt(a attempt) (joined bool) {
	if a.types == nil && !a.anyType {
		a.types = firstTypes(20)
	}
	claim := d.createClaim(a)
	if a.soldOut {
		d.findNoCapacity(claim)
		return false
	}
	left := a.faultEnds - d.elapsed()
	if a.launchError != "" && a.faultEnds == 0 {
		left = launchTimeout
	}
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
	o := order{zone: a.zones[0], instanceType: a.types[0], image: "image", machine: a.machine}
	if a.version != "" {
		o.image = "/galleries/aks/images/ubuntu/versions/" + a.version
	}
	d.launchClaimAs(claim.Name, o)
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

// createClaim makes a claim that has no zone or type yet, and allows those that the attempt lists.
func (r *rig) createClaim(a attempt) *karpv1.NodeClaim {
	claim := r.newClaim(order{pool: cmp.Or(a.pool, "pool")})
	delete(claim.Labels, corev1.LabelTopologyZone)
	delete(claim.Labels, corev1.LabelInstanceTypeStable)
	if a.revision != "" {
		claim.Annotations[karpv1.NodePoolHashAnnotationKey] = a.revision
	}
	if a.zones != nil {
		claim.Spec.Requirements = append(claim.Spec.Requirements, oneOf(corev1.LabelTopologyZone, a.zones...))
	}
	if a.types != nil {
		claim.Spec.Requirements = append(claim.Spec.Requirements, oneOf(corev1.LabelInstanceTypeStable, a.types...))
	}
	r.must(r.api.Create(r.t.Context(), claim))
	return claim
}

// launchClaimAs gives a waiting claim the order's zone, type, image and machine.
func (r *rig) launchClaimAs(name string, o order) {
	r.cloud.set(name, o.machine)
	edit(r, name, func(claim *karpv1.NodeClaim) {
		claim.Labels[corev1.LabelTopologyZone], claim.Labels[corev1.LabelInstanceTypeStable] = o.zone, o.instanceType
	})
	r.markLaunched(name, o.image)
}
