// Package cloud_test runs the collectors, with the real SDKs, against the emulators.
package cloud_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

// witness keeps what a client logs, and what its limiter observes.
type witness struct {
	mu    sync.Mutex
	log   strings.Builder
	calls []cloud.Call
	// inTheClear is for a test whose node cannot encrypt.
	inTheClear bool
}

// wantUnreadable checks, once the test ends, that no reply which the emulator saw holds a word of a log.
func (w *witness) wantUnreadable(t testing.TB, emulator interface{ CheckUnreadable() error }) {
	t.Cleanup(func() {
		if err := emulator.CheckUnreadable(); err != nil && !w.inTheClear {
			t.Error(err)
		}
	})
}

func (w *witness) limiter() *cloud.Limiter {
	return cloud.NewLimiter(cloud.LimiterOptions{PerSecond: 1000, Observe: func(call cloud.Call) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.calls = append(w.calls, call)
	}})
}

func (w *witness) logger() logr.Logger {
	return funcr.New(func(_, line string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.log.WriteString(line + "\n")
	}, funcr.Options{Verbosity: 9})
}

func write(t testing.TB, node nodetree.Node) *nodetree.Tree {
	t.Helper()
	tree, err := node.Write(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// wantProblem checks that err is a short *cloud.Error of the problem, which says each of the texts.
// The empty problem stands for no error.
func wantProblem(t *testing.T, err error, problem cloud.Problem, texts ...string) cloud.Error {
	t.Helper()
	if err == nil && problem == "" {
		return cloud.Error{}
	}
	got, ok := errors.AsType[*cloud.Error](err)
	if !ok || got.Problem != problem {
		t.Fatalf("got error %#v, want problem %q", err, problem)
	}
	if len(got.Message) > 400 || strings.Contains(got.Message, "\n") {
		t.Errorf("the message is not one short line: %q", got.Message)
	}
	wantIn(t, got.Message, texts...)
	return *got
}

// collector is what the clients of all clouds are.
type collector interface {
	Inspect(context.Context, cloud.Target) (*evidence.Instance, error)
	Probe(context.Context, cloud.Target) (*evidence.Bundle, error)
	Console(context.Context, cloud.Target) (*evidence.Bundle, error)
	CheckAccess(context.Context) error
}

func wantOutOfScope(t *testing.T, client collector, target cloud.Target, texts ...string) {
	t.Helper()
	_, err := client.Inspect(t.Context(), target)
	wantProblem(t, err, cloud.OutOfScope, texts...)
	_, err = client.Probe(t.Context(), target)
	wantProblem(t, err, cloud.OutOfScope, texts...)
	_, err = client.Console(t.Context(), target)
	wantProblem(t, err, cloud.OutOfScope, texts...)
}

// onceStarted calls do, in the background, when the emulator has accepted a command.
func onceStarted(t *testing.T, emulator interface{ Commands(machine string) int }, do func()) {
	go func() {
		for emulator.Commands("") == 0 && t.Context().Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		do()
	}()
}

// changed returns options with the changes made. A nil change makes none.
func changed[T any](options T, changes ...func(*T)) T {
	for _, change := range changes {
		if change != nil {
			change(&options)
		}
	}
	return options
}

func wantIn(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func wantNotIn(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, secret := range unwanted {
		if strings.Contains(text, secret) {
			t.Errorf("%q is in:\n%s", secret, text)
		}
	}
}

func fileOf(bundle *evidence.Bundle, name string) evidence.File {
	for _, file := range bundle.Files {
		if file.Name == name {
			return file
		}
	}
	return evidence.File{}
}

func textOf(bundle *evidence.Bundle, name string) string {
	var text strings.Builder
	for _, line := range fileOf(bundle, name).Lines {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

// asJSON is the bundle as it would be shown or saved, which is redacted.
func asJSON(t *testing.T, bundle *evidence.Bundle) string {
	t.Helper()
	encoded, err := json.Marshal(bundle.Redacted())
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}
