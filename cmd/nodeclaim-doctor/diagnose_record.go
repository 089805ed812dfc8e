package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/live"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/render"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// record prints a Diagnosis as it was recorded, with the proof that its evidence holds.
func (d *diagnoseRun) record(name string) error {
	ctx, cancel := context.WithTimeout(d.command.Context(), d.live.timeout)
	defer cancel()
	record, err := d.live.findRecord(ctx, name)
	if err != nil {
		return err
	}
	redactRecord(&record.Status, d.catalog.Spare())
	stored := record.Status.Finding
	finding := diagnose.Finding{
		Reason: record.Spec.Reason, Stage: stored.Stage, Confidence: diagnose.Confidence(stored.Confidence), Message: stored.Message, Fix: stored.Fix,
	}
	bundle, unreadable := evidenceOf(record, d.catalog.Spare())
	if unreadable != nil {
		finding.Warnings = []string{unreadable.Error()}
		return d.finish(render.Answer{Finding: finding, Record: record}, nil, unreadable)
	}

	answer, err := d.answer(bundle)
	if err != nil {
		return err
	}
	switch today := answer.Finding; {
	case today.Reason == finding.Reason, today.Reason == v1alpha1.ReasonUndetermined && finding.Reason == v1alpha1.ReasonEvidenceUnavailable:
		finding.Evidence, finding.Warnings, finding.AlsoFound = today.Evidence, today.Warnings, today.AlsoFound
	case today.Stage == "":
		finding.Warnings = []string{"These rules find no cause in the kept evidence, so no proof is shown. Add the controller's --rules, if it has any."}
	default:
		finding.Warnings = []string{fmt.Sprintf("With these rules, the kept evidence gives %s: %s Fix: %s", today.Reason, today.Message, today.Fix)}
	}
	answer.Finding, answer.Record = finding, record
	return d.finish(answer, bundle, nil)
}

// redactRecord masks what an earlier release may have let through.
func redactRecord(status *v1alpha1.DiagnosisStatus, spare []evidence.Pattern) {
	status.Finding.Message, status.Finding.Fix = evidence.Redact(status.Finding.Message, spare...), evidence.Redact(status.Finding.Fix, spare...)
	if status.Brake != nil {
		status.Brake.Message = evidence.Redact(status.Brake.Message, spare...)
	}
}

func evidenceOf(record *v1alpha1.Diagnosis, spare []evidence.Pattern) (*evidence.Bundle, error) {
	if len(record.Status.Evidence) == 0 {
		return nil, errors.New("this Diagnosis holds no evidence")
	}
	bundle, err := evidence.Load(bytes.NewReader(record.Status.Evidence), spare...)
	if err != nil {
		return nil, fmt.Errorf("the evidence of this Diagnosis cannot be read: %w", err)
	}
	return bundle, nil
}

// findRecord takes NAME, or NAMESPACE/NAME as a condition gives it. With no namespace, it looks in all.
func (f *liveFlags) findRecord(ctx context.Context, name string) (*v1alpha1.Diagnosis, error) {
	config, _, err := f.cluster()
	if err != nil {
		return nil, err
	}
	namespace := *f.kube.Namespace
	if before, after, qualified := strings.Cut(name, "/"); qualified {
		namespace, name = before, after
	}
	c, err := live.NewClient(config)
	if err != nil {
		return nil, err
	}
	var found v1alpha1.DiagnosisList
	switch err := c.List(ctx, &found, client.InNamespace(namespace), client.MatchingFields{"metadata.name": name}); {
	case meta.IsNoMatchError(err):
		return nil, fmt.Errorf("the cluster at %s has no CRD for Diagnosis: the controller is not installed", config.Host)
	case err != nil:
		return nil, fmt.Errorf("reading Diagnosis %s: %w", name, err)
	case len(found.Items) == 0:
		return nil, fmt.Errorf("there is no Diagnosis %q: see kubectl get diagnoses -A", name)
	case len(found.Items) > 1:
		return nil, fmt.Errorf("several namespaces have a Diagnosis %q: choose one with -n", name)
	}
	return &found.Items[0], nil
}
