package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/collect"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/report"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// pageLasts outlasts Alertmanager's default group interval, so that a group which has just notified does so again.
	pageLasts      = 10 * time.Minute
	kubeletJournal = "journal/kubelet"
)

// passing is trouble after which a read may succeed.
var passing = []cloud.Problem{cloud.Transient, cloud.Throttled, cloud.Busy}

// patiently calls try again while it fails with one of the problems.
func patiently(ctx context.Context, problems []cloud.Problem, try func() error) (err error) {
	if !collect.Patiently(ctx, func() *cloud.Error {
		err = try()
		if refusal, ok := errors.AsType[*cloud.Error](err); ok && slices.Contains(problems, refusal.Problem) {
			return refusal
		}
		return nil
	}, nil) {
		return fmt.Errorf("%w; this may pass, so ask again later", err)
	}
	return err
}

// skipUnsupported tells a way of reading that is switched off, or that the platform lacks, from one that is broken.
func skipUnsupported(err error) error {
	if refusal, ok := errors.AsType[*cloud.Error](err); ok && refusal.Problem == cloud.Unsupported {
		return skipped{err}
	}
	return err
}

func (r *run) cloud() collect.Cloud { return r.Scheduler.CloudOf(r.subject.Target) }

func (r *run) chooseMachine(ctx context.Context) (_ string, err error) {
	if r.optedOut {
		return "", fmt.Errorf("%s %w", nameOf(r.target.ref), errOptedOut)
	}
	if r.subject, err = r.fleet.choose(ctx, r.target); err != nil {
		return "", err
	}
	r.bundle = r.fleet.source.Evidence(ctx, r.subject)
	if gaps := r.bundle.Gaps; len(gaps) > 0 {
		return "", fmt.Errorf("the controller cannot read the %s of %s (%s); check its RBAC", gaps[0].What, r.subject, gaps[0].Why)
	}
	return r.subject.String() + " has a node, and its objects were read", nil
}

func (r *run) signIn(ctx context.Context) (string, error) {
	signer, ok := r.cloud().(interface{ SignIn(context.Context) error })
	if !ok {
		return "", skipped{errors.New("there is no sign-in for this machine's cloud")}
	}
	return "the controller's own identity is signed in", patiently(ctx, passing, func() error { return signer.SignIn(ctx) })
}

// inspect reads the machine's state, which a cloud gives only once it has checked the scope and the tag.
func (r *run) inspect(ctx context.Context) (err error) {
	if r.bundle.Instance, err = r.cloud().Inspect(ctx, r.subject.Target); err == nil && r.bundle.Instance.Power == evidence.PowerMissing {
		return fmt.Errorf("this identity sees no machine %s; unless it was just deleted, check that both are in one account", r.bundle.Instance.Name)
	}
	return err
}

func (r *run) checkScope(ctx context.Context) (string, error) {
	if err := patiently(ctx, passing, func() error { return r.inspect(ctx) }); err != nil {
		return "", err
	}
	return r.bundle.Instance.Name + " is in scope, and carries this cluster's tag", nil
}

// checkState waits for a machine that is being updated, since the update would have to wait for a command.
func (r *run) checkState(ctx context.Context) (string, error) {
	fresh := true
	err := patiently(ctx, passing, func() error {
		if !fresh {
			if err := r.inspect(ctx); err != nil {
				return err
			}
		}
		if fresh = false; r.bundle.Instance.Busy {
			return &cloud.Error{Problem: cloud.Busy, Message: "the machine is being set up or updated, and a command would hold that up"}
		}
		return nil
	})
	if err == nil && r.bundle.Instance.Power != evidence.PowerRunning {
		err = fmt.Errorf("the machine's power state is %s; choose one that runs", cmp.Or(r.bundle.Instance.Power, "not given"))
	}
	return "the machine is running", err
}

func (r *run) command(ctx context.Context) (string, error) {
	if r.bundle.Instance.Agent == evidence.AgentNotReady {
		advice := "check that walinuxagent runs on it"
		if r.bundle.Instance.Cloud == "aws" {
			advice = "give the node role AmazonSSMManagedInstanceCore and a route to SSM or, where nodes have no SSM agent, set --aws-run-command=false"
		}
		return "", errors.New("the machine's agent is not ready, so no command can run on it; " + advice)
	}
	// After any other problem the command may have run, and one request gets one command.
	err := patiently(ctx, []cloud.Problem{cloud.Busy}, func() (err error) {
		r.reply, err = r.Scheduler.Probe(ctx, r.subject.Target)
		return err
	})
	return "the read-only script ran, and its reply came back whole", skipUnsupported(err)
}

func (r *run) checkReply(context.Context) (string, error) {
	if r.reply == nil {
		return "", skipped{errors.New("no command ran")}
	}
	r.bundle.Merge(r.reply)
	if r.reply.Host != nil && r.reply.Host.TextWithheld {
		return "", errors.New("the machine could not encrypt its reply, so it sent measurements and no logs, and most faults would not be seen; " +
			"install the openssl package in its image, and check that `openssl version` works")
	}
	i := slices.IndexFunc(r.reply.Files, func(file evidence.File) bool { return file.Name == kubeletJournal && len(file.Lines) > 0 })
	if i < 0 {
		return "", errors.New("the reply holds nothing of kubelet's log, so kubelet's faults would not be seen; " +
			"check that `journalctl -b -u kubelet` prints it on this machine")
	}
	return fmt.Sprintf("it holds %d logs and files, with %d lines of kubelet's journal", len(r.reply.Files), len(r.reply.Files[i].Lines)), nil
}

func (r *run) console(ctx context.Context) (string, error) {
	var found *evidence.Bundle
	if err := patiently(ctx, passing, func() (err error) {
		found, err = r.cloud().Console(ctx, r.subject.Target)
		return err
	}); err != nil {
		return "", skipUnsupported(err)
	}
	if !slices.ContainsFunc(found.Files, func(file evidence.File) bool { return len(file.Lines) > 0 }) {
		return "", skipped{errors.New("the console may be read, but holds nothing")}
	}
	r.bundle.Files, r.consoleRead = found.Files, true
	return "the end of the console was read", nil
}

// verdict also judges the machine's evidence alone, since objects that show a join outweigh nearly any error in a log.
func (r *run) verdict(context.Context) (string, error) {
	r.bundle.CollectedAt = time.Now()
	machine := *r.bundle
	machine.Objects, machine.Events = nil, nil
	finding, alone := r.Catalog.Diagnose(r.bundle), r.Catalog.Diagnose(&machine)
	stopped := func(unit evidence.Unit) bool { return unit.Name == "kubelet" && unit.Active != "active" }
	switch {
	case machine.Host != nil && slices.ContainsFunc(machine.Host.Units, stopped):
		return "", fmt.Errorf("kubelet has stopped since this node joined, and its logs give %s; choose another machine. %s", alone.Reason, worded(alone))
	case !finding.Outlook.Joined:
		return "", fmt.Errorf("the verdict is %s, so this node is not healthy or a rule is wrong. %s", finding.Reason, worded(finding))
	}
	saw := "Healthy, from " + r.basis()
	if finding.Reason != v1alpha1.ReasonHealthy {
		// A long-running node's logs seldom fit in a reply.
		var unread []string
		for _, gap := range r.bundle.Gaps {
			unread = append(unread, gap.What)
		}
		saw = "the node has joined and is Ready, but these were not read in full: " + strings.Join(unread, ", ")
	}
	if collect.Conclusive(alone) {
		// The log of an old node may have lost the join that shows such an error to be harmless, so this is no failure.
		return fmt.Sprintf("%s; had it not joined, it would get %s. %s", saw, alone.Reason, alone.Message), nil
	}
	return saw, nil
}

func worded(finding diagnose.Finding) report.Message {
	return report.Message{Cause: finding.Message, Fix: finding.Fix, Redacted: true}
}

// page goes the two ways that an incident's page does, under a reason and a metric of its own.
func (r *run) page(ctx context.Context) (string, error) {
	id := r.request.id(r.pool)
	r.Metrics.TestPage.Set(id, 1, subject.PoolLabel(r.pool))
	time.AfterFunc(pageLasts, func() { r.Metrics.TestPage.Remove(id) })
	err := r.Events.Publish(ctx, report.Event{
		Regarding: subject.OwnerRef(r.pool), Reason: v1alpha1.EventTestPage, Occasion: id, Warning: true,
		Note: "TEST: this is no incident, and nobody needs to act. Rehearsal " + r.request.name + " sent it to see whether a page about this pool reaches you.",
	})
	return fmt.Sprintf("%s got a Warning, and NodeClaimDoctorTestPage is set to fire for %.0f minutes; check that the page arrives",
		nameOf(r.pool), pageLasts.Minutes()), err
}
