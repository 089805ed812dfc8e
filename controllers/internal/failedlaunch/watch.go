package failedlaunch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/subject"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// watchEvery takes half of the 12 reads a minute that Azure allows for one VM.
const watchEvery = 10 * time.Second

// Watch reconciles the claims that come after a failure with a cut error. It watches one VM of each streak,
// to see its extension fail before the provider does, and ends a pool's streaks when one of its nodes joins.
type Watch struct{ *Failures }

// Matters is whether there is any streak, without which no claim needs a look.
func (r Watch) Matters(client.Object) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.streaks) > 0
}

// Reconcile looks at one claim's VM once.
func (r Watch) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	s, err := r.Source.Get(ctx, key)
	switch {
	case apierrors.IsNotFound(err):
		r.release(key)
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	case s.Phase > subject.Registering:
		r.joined(s)
		fallthrough
	case s.Phase != subject.Registering || s.Deleting || s.Ignored:
		r.release(key)
		return reconcile.Result{}, nil
	}

	st, watching := r.take(key, keyOf(s, r.Source.Traits(ctx, s)))
	if st == nil {
		return reconcile.Result{}, nil
	}
	if watching {
		r.look(ctx, key, s, st)
	}
	return reconcile.Result{RequeueAfter: s.Scaled(watchEvery)}, nil
}

// look reads a VM's state, and sends the command if the VM is doomed and the state does not say why.
func (r Watch) look(ctx context.Context, key types.NamespacedName, s *subject.Subject, st *streak) {
	instance := r.readState(ctx, s)
	if instance == nil {
		return
	}
	found := &evidence.Bundle{Instance: instance}
	if len(failedStatuses(instance)) > 0 {
		r.keep(ctx, key, s.Ref.UID, st, found)
	}
	if !r.book(s, st, instance) {
		return
	}
	logs, err := r.Scheduler.Probe(ctx, s.Target)
	if err != nil {
		logf.FromContext(ctx).Info("cannot read the machine", "subject", s.String(), "problem", err.Error())
		r.refund(st, err)
		return
	}
	r.keep(ctx, key, s.Ref.UID, st, logs)
}

// book decides on a command. The provider adds extensions one after another, and a command that came between could fail a launch.
// So one is sent only while an extension is running on a VM that is doomed.
func (r *Failures) book(s *subject.Subject, st *streak, instance *evidence.Instance) bool {
	provisioning := slices.ContainsFunc(instance.Statuses, func(status evidence.Status) bool {
		return strings.HasPrefix(status.Of, "extension/cse") && strings.EqualFold(status.Code, "ProvisioningState/transitioning")
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	ended := !slices.Contains(slices.Collect(maps.Values(r.streaks)), st)
	if ended || !provisioning || instance.Agent != evidence.AgentReady || !st.wantsLogs() || st.commanded == s.Ref.UID || !st.dooms(s, time.Now()) {
		return false
	}
	st.commanded = s.Ref.UID
	st.commands++
	return true
}

// refund gives a streak its try back if the command was only held back for now. The next VM gets it.
func (r *Failures) refund(st *streak, err error) {
	if refusal, ok := errors.AsType[*cloud.Error](err); ok && refusal.Problem == cloud.Throttled && !refusal.MayHaveRun() {
		r.mu.Lock()
		defer r.mu.Unlock()
		st.commands--
	}
}

// keep holds what was read for the claim's event, or uses it now if the event came first.
func (r *Failures) keep(ctx context.Context, key types.NamespacedName, uid types.UID, st *streak, found *evidence.Bundle) {
	r.mu.Lock()
	st.logsRead = st.logsRead || found.Host != nil
	f := r.followed[uid]
	if st.watched == key {
		if st.seen == nil {
			st.seen = &evidence.Bundle{}
		}
		st.seen = merge(st.seen, found)
	}
	r.mu.Unlock()
	if f != nil {
		r.explain(ctx, f, found)
	}
}

// take returns a claim's streak, if that wants a VM watched, and whether it is this claim's.
func (r *Failures) take(claim types.NamespacedName, key streakKey) (_ *streak, watching bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expire()
	st := r.streaks[key]
	if st == nil || !st.wantsWatch() {
		return nil, false
	}
	if st.watched != claim && (st.watched.Name == "" || (!st.released.IsZero() && time.Since(st.released) > freshFor)) {
		st.watched, st.seen, st.released = claim, nil, time.Time{}
	}
	return st, st.watched == claim
}

// release lets another claim be watched. What was read from this one stays a while, since its event may still be on its way.
func (r *Failures) release(claim types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, st := range r.streaks {
		switch {
		case st.watched != claim:
		case st.seen == nil:
			st.watched = types.NamespacedName{}
		case st.released.IsZero():
			st.released = time.Now()
		}
	}
}

func (r *Failures) joined(s *subject.Subject) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.streaks, func(key streakKey, st *streak) bool {
		return key.owner == subject.OwnerKey(s.Owner) && !s.Registered.Before(st.first)
	})
}
