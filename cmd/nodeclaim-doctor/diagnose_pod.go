package main

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/live"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/render"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// pod diagnoses the claim that a pod waits for, or says why there is none.
func (d *diagnoseRun) pod(name string) error {
	config, namespace, err := d.live.cluster()
	if err != nil {
		return err
	}
	c, err := live.NewClient(config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(d.command.Context(), d.live.timeout)
	defer cancel()
	pod, err := live.FollowPod(ctx, c, client.ObjectKey{Namespace: namespace, Name: name})
	if err != nil {
		return err
	}
	if pod.NodeClaim == "" {
		pod.NoClaim.Message = evidence.Redact(pod.NoClaim.Message)
		for i := range pod.NoClaim.Evidence {
			pod.NoClaim.Evidence[i].Text = evidence.Redact(pod.NoClaim.Evidence[i].Text)
		}
		return d.finish(render.Answer{Finding: pod.NoClaim, Pod: pod}, nil, errors.New("the pod has no claim, so there is no evidence"))
	}
	return d.machine(nodeClaimKind, pod.NodeClaim, pod)
}
