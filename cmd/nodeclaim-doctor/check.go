package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

// The exit codes of check, besides 0 and exitBadInput.
const (
	exitWouldBreak = 1
	exitIncomplete = 3
)

type checkFlags struct {
	version, output string
	cluster, strict bool
	ignore, exclude []string
	kube            *genericclioptions.ConfigFlags
}

func newCheckCommand() *cobra.Command {
	flags := checkFlags{kube: &genericclioptions.ConfigFlags{
		KubeConfig: new(string), Context: new(string), Impersonate: new(string), Timeout: new("20s"),
	}}
	command := &cobra.Command{
		Use:   "check --kubernetes-version VERSION [--cluster] [PATH...]",
		Short: "List what would stop a node of a given version from joining",
		Long: `List what would stop a node of a given Kubernetes version from joining: removed kubelet flags,
removed or locked feature gates, invalid settings, forbidden labels, NodePools that no machine
can satisfy, and traps in Karpenter's NodeClasses and Azure provider.

A PATH is a file, a folder, an archive, or - for standard input. What a file holds is told from its content.

Exit codes:
  0  nothing that was checked would break
  1  something would
  2  bad usage or unreadable input
  3  nothing was found, but nothing was checked or not everything could be seen`,
		Example: `  nodeclaim-doctor check --kubernetes-version 1.35 /etc/default/kubelet
  nodeclaim-doctor check --kubernetes-version 1.35 --strict --exclude examples -o sarif . > check.sarif
  helm template ./nodes | nodeclaim-doctor check --kubernetes-version 1.35 -
  nodeclaim-doctor check --kubernetes-version 1.35 --cluster -o json`,
		RunE: func(command *cobra.Command, paths []string) error { return runCheck(command, flags, paths) },
	}
	set := command.Flags()
	set.StringVar(&flags.version, "kubernetes-version", "", "the `VERSION` that new nodes will have, such as 1.35")
	set.BoolVar(&flags.cluster, "cluster", false, "check the cluster of the current context")
	set.StringSliceVar(&flags.ignore, "ignore", nil, "leave out the findings about `NAMES`: flags without their dashes, gates, fields, labels")
	set.StringVarP(&flags.output, "output", "o", "text", "output `format`: text, json or sarif")
	set.StringSliceVar(&flags.exclude, "exclude", nil, "leave out the files and folders that match `PATTERNS`, such as examples or '*.tpl'")
	set.BoolVar(&flags.strict, "strict", false, "also exit 3 for what the files cannot tell, such as the value of an unset variable")
	flags.kube.AddFlags(set)
	formats := cobra.FixedCompletions([]string{"text", "json", "sarif"}, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", formats))
	return command
}

func runCheck(command *cobra.Command, flags checkFlags, paths []string) error {
	write, ok := reportWriters[flags.output]
	if !ok {
		return fmt.Errorf("--output is %q: use text or json, or sarif for code scanning", flags.output)
	}
	options, err := flags.options(paths)
	if err != nil {
		return err
	}
	options.Stdin = command.InOrStdin()
	report, err := check.Run(command.Context(), options)
	if err != nil {
		return err
	}
	if err := write(command.OutOrStdout(), report); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	switch report.Verdict {
	case check.Failed:
		return &exitError{code: exitWouldBreak}
	case check.Incomplete:
		return &exitError{code: exitIncomplete}
	}
	return nil
}

func (f checkFlags) options(paths []string) (check.Options, error) {
	options := check.Options{Paths: paths, Ignore: f.ignore, Exclude: f.exclude, Strict: f.strict}
	switch {
	case f.version == "":
		return options, errors.New("give the version that new nodes will have, as in --kubernetes-version 1.35")
	case len(paths) == 0 && !f.cluster:
		return options, errors.New("name the files or folders to check, - for standard input, or --cluster")
	case !f.cluster && *f.kube.KubeConfig+*f.kube.Context+*f.kube.Impersonate != "":
		return options, errors.New("--kubeconfig, --context and --as need --cluster")
	}
	var err error
	if options.Version, err = kubelet.ParseVersion(f.version); err != nil {
		return options, fmt.Errorf("--kubernetes-version: %w", err)
	}
	if f.cluster {
		options.Cluster, err = f.clusterConfig()
	}
	return options, err
}

func (f checkFlags) clusterConfig() (*rest.Config, error) {
	kubeconfig, err := f.kube.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// With no context, the loader would fall back on localhost:8080.
	if kubeconfig.CurrentContext == "" && *f.kube.Context == "" && os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return nil, errors.New("no cluster is selected: give --kubeconfig or --context, or set KUBECONFIG")
	}
	return f.kube.ToRESTConfig()
}
