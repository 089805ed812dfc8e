package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/machine"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/nodeclaim"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// CollectOptions configures Collect.
type CollectOptions struct {
	// Kind is "NodeClaim" or "Machine". Only a Machine has a Namespace.
	Kind, Namespace, Name string
	// Connect returns the cloud of a provider ID. It is called only if the machine has to be read.
	Connect func(providerID string) (Cloud, error)
	// Progress, if set, is told what is being waited for.
	Progress func(step string)
	// Catalog holds the rules that tell when enough has been read. Nil means the built-in ones.
	Catalog *diagnose.Catalog
}

// Collect gathers the redacted evidence on one live object, and writes nothing to the cluster.
// A machine that cannot be read is a gap in the evidence, not an error.
func Collect(ctx context.Context, config *rest.Config, options CollectOptions) (*evidence.Bundle, error) {
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	options.Progress("reading the cluster's objects")
	source, s, err := find(ctx, config, options)
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the cluster at %s has no CRD for %s", config.Host, options.Kind)
	} else if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", options.Kind, options.Name, err)
	}
	bundle := source.Evidence(ctx, s)
	if s.Phase == subject.Registering && !collect.Conclusive(options.Catalog.Diagnose(bundle)) {
		reader, err := options.Connect(s.Target.ProviderID)
		if err != nil {
			return nil, err
		}
		collection := collect.Collection{
			Cloud: reader, Catalog: options.Catalog, Target: s.Target, Cluster: bundle, Progress: options.Progress,
			Last: !time.Now().Before(s.LastLook()),
		}
		bundle = collection.RunPatiently(ctx).Evidence
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, errors.New("interrupted")
	}
	return options.Catalog.Redacted(bundle), nil
}

func find(ctx context.Context, config *rest.Config, options CollectOptions) (subject.Source, *subject.Subject, error) {
	scheme, err := newScheme()
	if err != nil {
		return nil, nil, err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, nil, err
	}
	var source subject.Source
	switch options.Kind {
	case "NodeClaim":
		source = nodeclaim.NewSource(nodeclaim.Options{Client: c, RegistrationTimeout: lifecycle.RegistrationTimeout})
	case "Machine":
		if source, err = machine.NewSource(machine.Options{Client: c, Cache: c}); err != nil {
			return nil, nil, err
		}
	default:
		return nil, nil, errors.New("only a NodeClaim or a Machine can be read")
	}
	s, err := source.Get(ctx, client.ObjectKey{Namespace: options.Namespace, Name: options.Name})
	return source, s, err
}
