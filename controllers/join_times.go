package controllers

import (
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
)

// LateAfter is how long after its launch a claim is late to register, and to initialize, going by these claims of its pool.
// Each is zero if too few of them have got that far.
func LateAfter(claims []karpv1.NodeClaim) (register, initialize time.Duration) {
	var joins []jointime.Join
	for i := range claims {
		if join, ok := nodeclaim.JoinOf(&claims[i]); ok {
			joins = append(joins, join)
		}
	}
	usual := jointime.UsualOf(joins)
	return usual.Late(), usual.LateReady()
}
