package world

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Doctor is a running controller.
type Doctor struct {
	process         *os.Process
	logPath         string
	metrics, health string
	exited          chan struct{}
	exit            error
}

// StartDoctor runs the controller as the chart's pod would, with only the chart's RBAC, and waits until it is ready.
func (w *World) StartDoctor(ctx context.Context, flags ...string) (*Doctor, error) {
	d, err := w.startDoctor(ctx, flags)
	// Another test's connection may take a free port before the controller does.
	if err != nil && strings.Contains(err.Error(), "address already in use") {
		return w.startDoctor(ctx, flags)
	}
	return d, err
}

func (w *World) startDoctor(ctx context.Context, flags []string) (*Doctor, error) {
	log, err := os.CreateTemp(w.dir, "doctor-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	d := &Doctor{logPath: log.Name(), exited: make(chan struct{})}
	if d.metrics, d.health, err = freeAddresses(); err != nil {
		return nil, err
	}
	cloudFlags, cloudEnv := w.cloudAccess()
	command := exec.Command(w.options.Binary, slices.Concat(
		// A list flag adds to what came before, so the chart's own is left out.
		slices.DeleteFunc(slices.Clone(w.installation.Args), func(arg string) bool { return strings.HasPrefix(arg, "--azure-resource-groups=") }),
		cloudFlags,
		[]string{"--kubeconfig=" + w.installation.Kubeconfig, "--metrics-bind-address=" + d.metrics, "--health-probe-bind-address=" + d.health},
		flags,
	)...)
	command.Env = slices.Concat(w.installation.Env, cloudEnv)
	command.Stdout, command.Stderr = log, log
	dieWithParent(command)
	if err := command.Start(); err != nil {
		return nil, err
	}
	d.process = command.Process
	go func() {
		d.exit = command.Wait()
		close(d.exited)
	}()
	w.mu.Lock()
	w.doctors = append(w.doctors, d)
	w.mu.Unlock()

	return d, Await(ctx, "the controller to be ready", func() (bool, error) {
		if !d.Running() {
			return false, fmt.Errorf("the controller exited: %w\n%s", d.exit, d.Log())
		}
		_, err := get(ctx, "http://"+d.health+"/readyz")
		return err == nil, nil
	})
}

// DoctorKubeconfig is the path of the kubeconfig that the controller runs with.
func (w *World) DoctorKubeconfig() string { return w.installation.Kubeconfig }

func (w *World) cloudAccess() (flags, env []string) {
	if w.AWS != nil {
		return w.AWS.Flags(), w.AWS.Env()
	}
	return w.Azure.Flags(), w.Azure.Env()
}

// Diagnose runs the diagnose command as a user would, with access to the emulated cloud.
func (w *World) Diagnose(ctx context.Context, args ...string) (stdout, stderr string, err error) {
	cloudFlags, cloudEnv := w.cloudAccess()
	command := exec.CommandContext(ctx, w.options.Binary, slices.Concat([]string{"diagnose"}, cloudFlags, args)...)
	command.Env = append([]string{"KUBECONFIG=" + w.Kubeconfig, "HOME=" + w.dir}, cloudEnv...)
	var out, errOut bytes.Buffer
	command.Stdout, command.Stderr = &out, &errOut
	err = command.Run()
	return out.String(), errOut.String(), err
}

// Running is whether the process has not ended.
func (d *Doctor) Running() bool {
	select {
	case <-d.exited:
		return false
	default:
		return true
	}
}

// Kill ends the process with no chance to clean up.
func (d *Doctor) Kill() {
	_ = d.process.Kill() // It may have ended already.
	<-d.exited
}

// Terminate asks the process to end, and returns how it did.
func (d *Doctor) Terminate() error {
	if err := d.process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	<-d.exited
	return d.exit
}

// PID is the ID of the process.
func (d *Doctor) PID() int { return d.process.Pid }

// Log is all that the process has printed.
func (d *Doctor) Log() string {
	text, err := os.ReadFile(d.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Metrics is the page that Prometheus would scrape.
func (d *Doctor) Metrics(ctx context.Context) (string, error) {
	return get(ctx, "http://"+d.metrics+"/metrics")
}

// Metric is the value of one series, written as on the page. It is false when there is none.
func (d *Doctor) Metric(ctx context.Context, series string) (float64, bool) {
	page, _ := d.Metrics(ctx)
	for line := range strings.Lines(page) {
		if text, found := strings.CutPrefix(line, series+" "); found {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			return value, err == nil
		}
	}
	return 0, false
}

func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status)
	}
	return string(body), err
}

func freeAddresses() (string, string, error) {
	var addresses [2]string
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", "", err
		}
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses[0], addresses[1], nil
}

// awaitTimeout is generous, since it is reached only when something is wrong.
const awaitTimeout = 4 * time.Minute

// Await waits until something holds.
func Await(ctx context.Context, what string, holds func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	for {
		if done, err := holds(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		case <-time.After(100 * time.Millisecond):
		}
	}
}
