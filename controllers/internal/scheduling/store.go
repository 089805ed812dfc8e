package scheduling

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	storeName = "nodeclaim-doctor-commands"
	// storeTimeout is the longest that an API server which hangs can hold up a command.
	storeTimeout = 5 * time.Second
	// storeTries is how often a write is tried while another always comes first.
	storeTries = 3
)

// store is the ConfigMap of commands. Each leader has a key of its own, so a write whose reply is lost can be made again.
// Its value is a line for each command, with the latest time that it may have been sent, in RFC 3339.
type store struct {
	client client.Client
	object client.ObjectKey
	key    string
}

func newStore(c client.Client, namespace string) store {
	return store{client: c, object: client.ObjectKey{Namespace: namespace, Name: storeName}, key: "leader-" + strings.ToLower(rand.Text()[:10])}
}

// exchange stores this leader's commands, and returns those of the others that still count. They may be read though the write fails.
func (s store) exchange(ctx context.Context, own []time.Time) (others []time.Time, wasRead bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// client-go's retry package would report a time-out as success.
	for range storeTries {
		stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.object.Namespace, Name: s.object.Name}}
		if err = client.IgnoreNotFound(s.client.Get(ctx, s.object, stored)); err != nil {
			break
		}
		wasRead = true
		if others, err = s.replace(ctx, stored, own); !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			break
		}
	}
	if err != nil {
		err = fmt.Errorf("updating ConfigMap %s: %w", s.object, err)
	}
	return others, wasRead, err
}

// replace writes this leader's key, and drops those that no longer count.
func (s store) replace(ctx context.Context, stored *corev1.ConfigMap, own []time.Time) (others []time.Time, err error) {
	data := map[string]string{}
	for key, text := range stored.Data {
		if sent := parseTimes(text, time.Now()); key != s.key && len(sent) > 0 {
			data[key], others = text, append(others, sent...)
		}
	}
	if len(own) > 0 {
		data[s.key] = formatTimes(own)
	}
	if maps.Equal(data, stored.Data) {
		return others, nil
	}
	if stored.Data = data; stored.ResourceVersion == "" {
		return others, s.client.Create(ctx, stored)
	}
	return others, s.client.Update(ctx, stored)
}

// parseTimes returns the times that count now. One that is over an hour ahead is from a wrong clock, and would hold its command for too long.
func parseTimes(text string, now time.Time) (sent []time.Time) {
	for field := range strings.FieldsSeq(text) {
		if at, err := time.Parse(time.RFC3339, field); err == nil && counts(at, now) && at.Sub(now) < time.Hour {
			sent = append(sent, at)
		}
	}
	return sent
}

// formatTimes rounds up, so that no command stops counting early.
func formatTimes(sent []time.Time) string {
	var text strings.Builder
	for _, at := range sent {
		text.WriteString(at.Add(time.Second-1).UTC().Format(time.RFC3339) + "\n")
	}
	return text.String()
}
