package machine

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// ObserveJoin is the jointime.Observer of Machines. No object records when a VM was made or when its node came,
// so only a Machine that this leader saw without either counts. That leaves out one that was moved or restored.
func (s *Source) ObserveJoin(was, is client.Object) (join jointime.Join, isNew, ok bool) {
	if _, seen := s.vmless.Get(is.GetUID()); !seen || was == nil {
		return join, false, false
	}
	before, errBefore := decode[machine](was.(*unstructured.Unstructured))
	m, err := decode[machine](is.(*unstructured.Unstructured))
	owner := s.ownerOf(&m)
	if errBefore != nil || err != nil || before.Status.NodeRef != nil || m.Status.NodeRef == nil || !subject.IsPool(owner) {
		return join, false, false
	}
	now := time.Now()
	return jointime.Join{
		Pool: subject.PoolLabel(owner), UID: m.UID, Launched: s.launched(&m), Registered: now, Ready: now,
		Diagnosed: meta.IsStatusConditionTrue(before.Status.Conditions, v1alpha1.ConditionDiagnosed),
	}, true, true
}
