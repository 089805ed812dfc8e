// Command nodeclaim-doctor says why a Kubernetes node never joined its cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"
)

// exitBadInput is the exit code for bad usage and unreadable input.
const exitBadInput = 2

// exitError ends the program with its own exit code. It is silent when err is nil.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.err.Error()
}

func main() {
	// Most of the heap is rules and cached objects, which stay. Collecting twice as often as Go would costs little, and lowers the peak.
	// Where a limit bounds the peak, as the chart's does, the time is worth more.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(50)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	code := execute(ctx, newRootCommand(os.Args[0]))
	stop()
	os.Exit(code)
}

func execute(ctx context.Context, root *cobra.Command) int {
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit := &exitError{code: exitBadInput, err: err}
	errors.As(err, &exit)
	if exit.err != nil {
		root.PrintErrln("error:", strings.Join(strings.FieldsFunc(err.Error(), isBlank), " "))
	}
	return exit.code
}

// isBlank covers control characters too, since an error may quote a file or a server.
func isBlank(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }

func newRootCommand(program string) *cobra.Command {
	root := &cobra.Command{
		Use:           "nodeclaim-doctor",
		Short:         "Say why a Kubernetes node never joined its cluster",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl nodeclaim-doctor"}
	}
	root.AddCommand(newDiagnoseCommand())
	root.AddCommand(newControllerCommand())
	root.AddCommand(newCheckCommand())
	root.AddCommand(newRehearseCommand())
	root.AddCommand(newBrakeCommand(), newReleaseCommand())
	root.AddCommand(newVersionCommand())
	return root
}
