package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/live"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/render"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// diagnoseRun is one run of the diagnose command.
type diagnoseRun struct {
	savePath      string
	rulePaths     []string
	logs, explain bool
	live          liveFlags

	command *cobra.Command
	catalog *diagnose.Catalog
	printer render.Printer
}

func newDiagnoseCommand() *cobra.Command {
	d := &diagnoseRun{printer: render.Printer{Format: render.Text, Version: version()}}
	command := &cobra.Command{
		Use:   "diagnose (PATH... | nodeclaim/NAME | machine/NAME | nodepool/NAME | pod/NAME | diagnosis/NAME)",
		Short: "Name the root cause of a failed join",
		Long: `Name the root cause of a failed join, with its proof and a fix.

A PATH is a file, a folder, a .tar.gz, .zip or .gz, a saved bundle or Diagnosis, or - for standard input.
Give everything you have about one node: kubelet's journal, its flags file, the console,
kubectl describe of the claim, Karpenter's log. What a file holds is told from its content.

nodeclaim/NAME and machine/NAME read a live machine, with your kubeconfig and your cloud login.
They run one read-only script on it, and write nothing to the cluster.
pod/NAME does the same for the claim that a Pending pod waits for.
nodepool/NAME lists a pool's stuck claims, with their causes and the time left. It reads no machine.
diagnosis/NAME prints an incident that the controller recorded.

The exit code is 0 for any answer, Undetermined included, and 2 for bad usage or unreadable input.`,
		Example: `  journalctl -u kubelet | nodeclaim-doctor diagnose -
  nodeclaim-doctor diagnose kubelet.log /etc/default/kubelet
  nodeclaim-doctor diagnose node-logs.tar.gz -o json --save redacted.json.gz
  nodeclaim-doctor diagnose nodeclaim/default-x7k2p --save evidence.json.gz
  nodeclaim-doctor diagnose machine/workers-9bq4d -n team-a
  nodeclaim-doctor diagnose nodepool/default
  nodeclaim-doctor diagnose diagnosis/NAME -o markdown --logs > report.md`,
		ValidArgsFunction: d.live.complete,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a file, a folder or an archive to diagnose, - for standard input, or nodeclaim/NAME")
			}
			return nil
		},
		RunE: d.run,
	}
	flags := command.Flags()
	flags.VarP(&d.printer.Format, "output", "o", "output format: text, json, yaml or markdown")
	flags.StringVar(&d.savePath, "save", "", "keep the redacted evidence in `FILE`, as a bundle that diagnose reads back")
	flags.StringArrayVar(&d.rulePaths, "rules", nil, "add the rules in `PATH`, a file or a folder of *.yaml files; may be repeated")
	flags.BoolVar(&d.logs, "logs", false, "also print the evidence that was kept, redacted")
	flags.BoolVar(&d.explain, "explain", false, "also say why each other cause that the evidence suggested lost")
	d.live.bind(flags)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(render.Formats(), cobra.ShellCompDirectiveNoFileComp)))
	cobra.CheckErr(command.MarkFlagFilename("save"))
	return command
}

func (d *diagnoseRun) run(command *cobra.Command, args []string) (err error) {
	d.command, d.printer.Out = command, command.OutOrStdout()
	if err := checkSavePath(d.savePath); err != nil {
		return err
	}
	if d.catalog, err = loadRules(d.rulePaths); err != nil {
		return err
	}
	d.printer.Spare = d.catalog.Spare()
	switch kind, name, isLive := parseLive(args[0]); {
	case !isLive:
		return d.files(args)
	case len(args) > 1 || name == "":
		return fmt.Errorf("name one object, as %s/NAME, and nothing else", kind.singular)
	case kind == diagnosisKind:
		return d.record(name)
	case kind == nodePoolKind:
		return d.pool(name)
	case kind == podKind:
		return d.pod(name)
	default:
		return d.machine(kind, name, nil)
	}
}

// machine diagnoses a live claim or Machine. The pod, if there is one, waits for it.
func (d *diagnoseRun) machine(kind liveKind, name string, pod *live.Pod) error {
	bundle, err := d.live.collect(d.command, d.catalog, kind, name)
	if err != nil {
		return err
	}
	answer, err := d.answer(bundle)
	if err != nil {
		return err
	}
	answer.Pod = pod
	return d.finish(answer, bundle, nil)
}

func (d *diagnoseRun) files(paths []string) error {
	stdin := d.command.InOrStdin()
	if slices.Contains(paths, "-") && isTerminal(stdin) {
		d.command.PrintErrln("Paste the evidence, then press Ctrl-D.")
	}
	var warnings []string
	bundle, err := evidence.Read(d.command.Context(), paths, evidence.ReadOptions{
		Stdin: stdin, Sieve: d.catalog.Sieve, Spare: d.catalog.Spare(),
		Warn: func(warning string) { warnings = append(warnings, warning) },
	})
	if err != nil {
		return err
	}
	answer, err := d.answer(bundle)
	if err != nil {
		return err
	}
	answer.Finding.Warnings = append(answer.Finding.Warnings, warnings...)
	return d.finish(answer, bundle, nil)
}

// answer diagnoses a bundle, and adds what the flags ask for.
// The rules cannot be cancelled, so they run aside, and a signal still ends the program.
func (d *diagnoseRun) answer(bundle *evidence.Bundle) (render.Answer, error) {
	done := make(chan render.Answer, 1)
	go func() {
		var answer render.Answer
		if d.explain {
			finding, rivals := d.catalog.Explain(bundle)
			answer.Finding, answer.Rivals = finding, append([]diagnose.Rival{}, rivals...)
		} else {
			answer.Finding = d.catalog.Diagnose(bundle)
		}
		if d.logs {
			answer.Logs = bundle
		}
		done <- answer
	}()
	select {
	case answer := <-done:
		return answer, nil
	case <-d.command.Context().Done():
		return render.Answer{}, errors.New("interrupted")
	}
}

// finish prints the answer and saves its evidence. Where there is none, absent says why.
func (d *diagnoseRun) finish(answer render.Answer, bundle *evidence.Bundle, absent error) error {
	// The answer comes first, so that a failure to save does not lose it.
	err := d.printer.Answer(answer)
	if absent != nil && d.savePath != "" {
		return errors.Join(err, fmt.Errorf("--save: %w", absent))
	}
	return errors.Join(err, saveBundle(d.savePath, bundle, d.catalog.Spare()))
}

func isTerminal(stream io.Reader) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
