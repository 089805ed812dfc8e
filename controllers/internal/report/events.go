package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/metrics"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Controller is the reporting controller of our events.
const Controller = "nodeclaim-doctor.io/controller"

const (
	// eventTimeout keeps events that hang from holding up the other outputs.
	eventTimeout = 5 * time.Second
	// eventLasts is how long an API server keeps an event by default.
	eventLasts = time.Hour
)

// Event is something to tell of an object, once.
type Event struct {
	Regarding corev1.ObjectReference
	Reason    string
	// Occasion tells apart events that may share an object and a reason.
	Occasion string
	Warning  bool
	Note     string
}

// Events publishes events. It stands in for client-go's recorder, which names
// events by the time, so that a restart repeats them, and drops them under load.
type Events struct {
	client   client.Client
	instance string
	metrics  *metrics.Metrics
	// reported holds the events of BadAnnotation and Tell that went out lately.
	reported *cache.Expiring
}

// NewEvents returns the Events of one replica. The client must not read events from a cache.
func NewEvents(c client.Client, instance string, m *metrics.Metrics) Events {
	return Events{client: c, instance: instance, metrics: m, reported: cache.NewExpiring()}
}

// Publish creates the event, unless it has been created before.
func (e Events) Publish(ctx context.Context, event Event) error {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	key := event.key()
	eventType := corev1.EventTypeNormal
	if event.Warning {
		eventType = corev1.EventTypeWarning
	}
	err := e.client.Create(ctx, &eventsv1.Event{
		ObjectMeta:          metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		EventTime:           metav1.NowMicro(),
		ReportingController: Controller,
		ReportingInstance:   clip.End(e.instance, 128),
		Action:              "Diagnose",
		Regarding:           event.Regarding,
		Reason:              event.Reason,
		Type:                eventType,
		Note:                clip.End(event.Note, maxMessage),
	})
	if client.IgnoreAlreadyExists(err) != nil {
		return e.metrics.Observe(metrics.Event, fmt.Errorf("publishing event %s: %w", event.Reason, err))
	}
	return nil
}

// BadAnnotation tells the author of an annotation that it has no effect. It is no Warning, since nobody should be paged for it.
func (e Events) BadAnnotation(ctx context.Context, on corev1.ObjectReference, problem string) error {
	event := Event{Regarding: on, Reason: v1alpha1.EventAnnotationIgnored, Occasion: problem, Note: clean(evidence.Redact(problem))}
	if _, reported := e.reported.Get(event.key()); reported {
		return nil
	}
	logf.FromContext(ctx).Info("ignoring an annotation", "kind", on.Kind, "name", on.Name, "problem", event.Note)
	if err := e.Publish(ctx, event); err != nil {
		return err
	}
	e.reported.Set(event.key(), nil, eventLasts)
	return nil
}

// Tell publishes and logs an event, which may be asked for at every review while its occasion lasts. A failure is only logged.
func (e Events) Tell(ctx context.Context, event Event) {
	if _, told := e.reported.Get(event.key()); !told {
		event.Note = Message{Cause: event.Note}.String()
		log := logf.FromContext(ctx).WithValues("reason", event.Reason, "message", event.Note)
		if err := e.Publish(ctx, event); err != nil {
			log.Error(err, "cannot write an event")
			return
		}
		log.Info("wrote an event")
	}
	e.reported.Set(event.key(), nil, eventLasts)
}

// WasWarning is whether the event was published as a Warning, and has not expired since.
func (e Events) WasWarning(ctx context.Context, event Event) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	var stored eventsv1.Event
	if err := e.client.Get(ctx, event.key(), &stored); client.IgnoreNotFound(err) != nil {
		return false, e.metrics.Observe(metrics.Event, fmt.Errorf("reading event %s: %w", event.Reason, err))
	}
	return stored.Type == corev1.EventTypeWarning, nil
}

func (e Event) key() client.ObjectKey {
	sum := sha256.Sum256([]byte(string(e.Regarding.UID) + "/" + e.Reason + "/" + e.Occasion))
	return client.ObjectKey{
		Namespace: cmp.Or(e.Regarding.Namespace, metav1.NamespaceDefault),
		Name:      fmt.Sprintf("%s.%x", clip.Name(e.Regarding.Name, 200), sum[:8]),
	}
}
