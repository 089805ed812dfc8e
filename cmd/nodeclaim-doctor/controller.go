package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

// exitFailed is the controller's exit code when it cannot start or go on, though its flags are in order.
const exitFailed = 1

var reasonSyntax = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)

type controllerFlags struct {
	options    controllers.Options
	clouds     cloudFlags
	sources    []string
	cloudNames []string
	rules      []string
	neverPage  []string
	kubeconfig string
	logLevel   string
}

func newControllerCommand() *cobra.Command {
	var flags controllerFlags
	command := &cobra.Command{
		Use:   "controller",
		Short: "Watch for nodes that do not join, and write the cause on their claims",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return flags.run(command) },
	}
	flags.bind(command.Flags())
	return command
}

func (f *controllerFlags) bind(flags *pflag.FlagSet) {
	o := &f.options
	flags.StringSliceVar(&f.sources, "source", []string{"karpenter"}, "what to watch: karpenter, cluster-api or both")
	flags.StringSliceVar(&f.cloudNames, "cloud", []string{"azure"}, "where machines may be read: azure, aws or both")
	flags.StringVar(&o.Namespace, "namespace", "", "the controller's own namespace, for its lease and its records (default $POD_NAMESPACE)")
	flags.StringVar(&o.KarpenterNamespace, "karpenter-namespace", "kube-system",
		"namespace of Karpenter's Deployment, which tells the provider's version; - reads none")
	flags.DurationVar(&o.StuckAfter, "stuck-after", 0,
		"how long a launched machine may go without a node before it is looked at (default: until it is clearly later than is usual in its pool)")
	flags.DurationVar(&o.UninitializedAfter, "uninitialized-after", defaultUninitializedAfter, "how long a registered claim may go without being initialized")
	flags.DurationVar(&o.RegistrationTimeout, "registration-timeout", lifecycle.RegistrationTimeout,
		"how long Karpenter waits for a node before it deletes the claim")
	flags.DurationVar(&o.Retention, "retention", 7*24*time.Hour, "how long a Diagnosis is kept after its incident closes")
	flags.DurationVar(&o.PageAfter, "page-after", 0, "how long a pool must fail before it pages, up to 1h (default: by the kind of cause)")
	flags.StringSliceVar(&f.neverPage, "never-page", nil, "reasons that never page, such as InsufficientCapacity")
	flags.BoolVar(&o.Brake, "brake", false, "stop the launches of a NodePool whose nodes do not join, if its annotation opts in")
	flags.IntVar(&o.MaxDiagnoses, "max-diagnoses", 200, "most Diagnosis objects to keep")
	flags.IntVar(&o.MaxConcurrentCommands, "max-concurrent-commands", 25, "most machines to read at once")
	flags.IntVar(&o.MaxCommandsPerHour, "max-commands-per-hour", 120, "most commands to run on machines in any hour")
	flags.Float64Var(&o.CloudCallsPerSecond, "cloud-calls-per-second", 10, "steady rate of all requests to clouds together")
	flags.StringArrayVar(&f.rules, "rules", nil, "path of your own rules, to use beside the built-in ones; may be repeated")
	flags.BoolVar(&o.LeaderElect, "leader-elect", true, "act only while holding the lease")
	flags.StringVar(&o.MetricsBindAddress, "metrics-bind-address", ":8080", "address of /metrics, or 0 for none")
	flags.StringVar(&o.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz, or 0 for none")
	flags.StringVar(&f.logLevel, "log-level", "info", "debug, info or error")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "path of a kubeconfig, when running outside the cluster")
	f.clouds.bind(flags)
}

func (f *controllerFlags) run(command *cobra.Command) error {
	if err := f.complete(command.Flags()); err != nil {
		return err
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(f.logLevel)); err != nil {
		return fmt.Errorf("--log-level is %q; use debug, info or error", f.logLevel)
	}
	catalog, err := loadRules(f.rules)
	if err != nil {
		return err
	}
	log := newLog(command.ErrOrStderr(), level, catalog.Spare())
	logf.SetLogger(log)
	klog.SetLogger(log)

	config, err := f.restConfig()
	if err != nil {
		return err
	}
	options := f.options
	options.Log, options.Version, options.Catalog = log, version(), catalog
	var misconfigured error
	options.Connect = func(limiter *cloud.Limiter) (map[string]controllers.Cloud, error) {
		clouds := map[string]controllers.Cloud{}
		for _, name := range f.cloudNames {
			if clouds[name], misconfigured = f.clouds.connect(name, limiter, log); misconfigured != nil {
				return nil, misconfigured
			}
		}
		return clouds, nil
	}
	if err := controllers.Run(command.Context(), config, options); misconfigured != nil {
		return misconfigured
	} else if err != nil {
		return &exitError{code: exitFailed, err: err}
	}
	return nil
}

// complete checks the flags, and fills in the options that follow from them.
func (f *controllerFlags) complete(given *pflag.FlagSet) error {
	o := &f.options
	o.Namespace = cmp.Or(o.Namespace, os.Getenv("POD_NAMESPACE"))
	o.Karpenter, o.ClusterAPI = slices.Contains(f.sources, "karpenter"), slices.Contains(f.sources, "cluster-api")
	f.clouds.azure.options.ScaleSets = o.ClusterAPI
	onAzure := slices.Contains(f.cloudNames, "azure")

	for _, reason := range f.neverPage {
		if reason = strings.TrimSpace(reason); !reasonSyntax.MatchString(reason) {
			return fmt.Errorf("--never-page holds %q; use reasons such as InsufficientCapacity, separated by commas", reason)
		}
		o.NeverPage = append(o.NeverPage, v1alpha1.Reason(reason))
	}

	require := func(holds bool, problem string) error {
		if holds {
			return nil
		}
		return errors.New(problem)
	}
	return cmp.Or(
		someOf("--source", f.sources, "karpenter", "cluster-api"),
		someOf("--cloud", f.cloudNames, cloudNames()...),
		require(o.Namespace != "", "--namespace is required where $POD_NAMESPACE is not set"),
		require(!o.ClusterAPI || onAzure, "--source=cluster-api needs --cloud=azure"),
		require(!o.Brake || o.Karpenter, "--brake needs --source=karpenter"),
		require(o.StuckAfter > 0 || !given.Changed("stuck-after"), "--stuck-after must be positive; leave it out to go by each pool's usual join time"),
		require(o.RegistrationTimeout > 0, "--registration-timeout must be positive"),
		require(o.RegistrationTimeout > o.StuckAfter, "--registration-timeout must be longer than --stuck-after"),
		require(o.UninitializedAfter > 0, "--uninitialized-after must be positive"),
		require(o.Retention > 0, "--retention must be positive"),
		require(o.PageAfter >= 0 && o.PageAfter <= time.Hour, "--page-after must be between 0 and 1h"),
		require(o.MaxDiagnoses > 0, "--max-diagnoses must be positive"),
		require(o.MaxConcurrentCommands > 0, "--max-concurrent-commands must be positive"),
		require(o.MaxCommandsPerHour > 0, "--max-commands-per-hour must be positive"),
		require(o.CloudCallsPerSecond > 0, "--cloud-calls-per-second must be positive"),
		require(!o.Karpenter || !onAzure || f.clouds.azure.options.ClusterName != "" || (o.ClusterAPI && len(f.cloudNames) > 1),
			"--azure-cluster-name is required: only VMs that carry this cluster's tag are read"),
	)
}

func someOf(flag string, given []string, allowed ...string) error {
	if len(given) == 0 || slices.ContainsFunc(given, func(value string) bool { return !slices.Contains(allowed, value) }) {
		return fmt.Errorf("%s is %q; use %s, or both", flag, strings.Join(given, ","), strings.Join(allowed, " or "))
	}
	return nil
}

// restConfig never falls back on the user's own kubeconfig, so that the controller is not run on a cluster by accident.
func (f *controllerFlags) restConfig() (*rest.Config, error) {
	config, err := rest.InClusterConfig()
	if f.kubeconfig != "" {
		if config, err = clientcmd.BuildConfigFromFlags("", f.kubeconfig); err != nil {
			return nil, fmt.Errorf("--kubeconfig: %w", err)
		}
	} else if err != nil {
		return nil, fmt.Errorf("--kubeconfig is required outside a pod: %w", err)
	}
	// The API server's priority and fairness, and our few workers, bound the load.
	config.QPS, config.UserAgent = -1, "nodeclaim-doctor/"+version()
	return config, nil
}
