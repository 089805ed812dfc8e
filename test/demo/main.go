// Command demo shows the controller diagnosing a node that never joins, with no cloud account.
// It checks what it shows, and exits with 1 if that is not so.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/traffic"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

type scenario struct {
	options world.Options
	play    func(context.Context, stage) error
}

const scenarios = "azure, managed-nap, cluster-api, aws or brake"

func main() {
	name := flag.String("scenario", "azure", scenarios)
	flag.Parse()
	chosen, known := map[string]scenario{
		"azure":       {world.Options{}, playAzure},
		"managed-nap": {world.Options{}, playManagedNAP},
		"cluster-api": {world.Options{ClusterAPI: "v1beta2"}, playClusterAPI},
		"aws":         {world.Options{AWS: true, Values: []string{"controller.pageAfter=5s"}}, playAWS},
		// The brake's waits shrink with the timeout: its first canary goes after 20 s.
		"brake": {world.Options{Provisioning: true, Values: []string{"brake.enabled=true", "controller.registrationTimeout=1m"}}, playBrake},
	}[*name]
	if !known {
		fmt.Fprintf(os.Stderr, "demo: there is no scenario %q; use %s\n", *name, scenarios)
		os.Exit(2)
	}
	if excuse := cluster.SchedulerExcuse(); excuse != "" && chosen.options.Provisioning {
		say("This demo is skipped, since " + excuse + ".")
		return
	}
	if err := run(chosen); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(chosen scenario) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "nodeclaim-doctor-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	say("Building nodeclaim-doctor.")
	if chosen.options.Binary, err = world.Build(ctx, dir); err != nil {
		return err
	}
	say("Starting etcd, kube-apiserver and a cloud emulator on loopback, and installing the chart.")
	chosen.options.Values = append(chosen.options.Values, "controller.stuckAfter=5s")
	w, err := world.Start(chosen.options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Stop()) }()

	say("Running the controller with only the chart's RBAC. It waits 5 s for a node here, and 2 min by default.")
	doctor, err := w.StartDoctor(ctx)
	if err != nil {
		return err
	}
	if err := chosen.play(ctx, stage{w}); err != nil {
		return fmt.Errorf("%w\nThe controller's log:\n%s", err, doctor.Log())
	}
	return errors.Join(stage{w}.unreadable(), doctor.Terminate())
}

func say(text string) { fmt.Println("#", text) }

type stage struct{ *world.World }

// show runs kubectl, prints what it prints, and checks that this matches each pattern.
func (s stage) show(command string, patterns ...string) error {
	output, err := s.Kubectl(strings.Fields(command)...)
	if err != nil {
		return err
	}
	fmt.Printf("\n$ kubectl %s\n%s\n", command, output)
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			return fmt.Errorf("kubectl %s shows nothing like %q", command, pattern)
		}
	}
	return nil
}

// showVerdict waits for a cause, and shows it as an operator would see it.
func (s stage) showVerdict(ctx context.Context, kind, name string, reason v1alpha1.Reason) error {
	if _, err := s.Verdict(ctx, name); err != nil {
		return err
	}
	if err := world.Await(ctx, "an event on "+name, func() (bool, error) {
		events, err := s.Events(ctx, name)
		return len(events) > 0, err
	}); err != nil {
		return err
	}
	return s.show("describe "+kind+" "+name, fmt.Sprintf(`Reason: +%s\s+Status: +True\s+Type: +Diagnosed`, reason), "Warning +"+string(reason))
}

// unreadable checks that the cloud saw no word of a node's logs.
func (s stage) unreadable() error {
	var cloud *traffic.Log
	if s.AWS != nil {
		cloud = &s.AWS.Log
	} else {
		cloud = &s.Azure.Log
	}
	if err := cloud.CheckUnreadable(); err != nil {
		return err
	}
	if replies := len(cloud.Runs()); replies > 0 {
		say(fmt.Sprintf("Replies from nodes: %d. Each was encrypted, and the cloud saw no word of a log.", replies))
	}
	return nil
}

// untouched checks that a healthy object cost nothing.
func (s stage) untouched(ctx context.Context, name string, cloudCalls int) error {
	condition, conditionErr := s.Diagnosed(ctx, name)
	events, eventsErr := s.Events(ctx, name)
	if err := errors.Join(conditionErr, eventsErr); err != nil {
		return err
	}
	if condition.Type != "" || len(events) > 0 || cloudCalls > 0 {
		return fmt.Errorf("the healthy %s has condition %q, %d events and %d cloud calls", name, condition.Reason, len(events), cloudCalls)
	}
	say("The healthy " + name + " beside it has no condition or event of ours, and cost no cloud call.")
	return nil
}
