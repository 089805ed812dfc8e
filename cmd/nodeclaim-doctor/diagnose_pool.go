package main

import (
	"context"
	"errors"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/live"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// defaultUninitializedAfter is the default of the controller's --uninitialized-after.
const defaultUninitializedAfter = 10 * time.Minute

// pool lists a NodePool's stuck claims. It makes no call to a cloud.
func (d *diagnoseRun) pool(name string) error {
	if d.savePath != "" || d.logs || d.explain {
		return errors.New("--save, --logs and --explain are about one node: name one of the pool's claims, as nodeclaim/NAME")
	}
	config, _, err := d.live.cluster()
	if err != nil {
		return err
	}
	c, err := live.NewClient(config)
	if err != nil {
		return err
	}
	reader := live.PoolReader{
		Client: c, Namespace: *d.live.kube.Namespace, UninitializedAfter: defaultUninitializedAfter,
		Examine: func(ctx context.Context, claim string) (diagnose.Finding, error) {
			bundle, err := controllers.Collect(ctx, config, controllers.CollectOptions{
				Kind: nodeClaimKind.Kind, Name: claim, Catalog: d.catalog,
				Connect: func(string) (controllers.Cloud, error) { return noCloud{}, nil },
			})
			if err != nil {
				return diagnose.Finding{}, err
			}
			return d.catalog.Diagnose(bundle), nil
		},
	}
	ctx, cancel := context.WithTimeout(d.command.Context(), d.live.timeout)
	defer cancel()
	pool, err := reader.Read(ctx, name)
	if err != nil {
		return err
	}
	return d.printer.Pool(pool)
}

// noCloud reads no machine, which leaves what the cluster's objects show.
type noCloud struct{}

func (noCloud) CheckAccess(context.Context) error {
	return &cloud.Error{Problem: cloud.Unsupported, Message: "no machine is read for a whole pool"}
}

func (n noCloud) Inspect(ctx context.Context, _ cloud.Target) (*evidence.Instance, error) {
	return nil, n.CheckAccess(ctx)
}

func (n noCloud) Probe(ctx context.Context, _ cloud.Target) (*evidence.Bundle, error) {
	return nil, n.CheckAccess(ctx)
}

func (n noCloud) Console(ctx context.Context, _ cloud.Target) (*evidence.Bundle, error) {
	return nil, n.CheckAccess(ctx)
}
