// Package check finds, in files and in a live cluster, what would stop a node of a given Kubernetes version from joining.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/install"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

// Options says what to check. It needs Paths, Cluster or both.
type Options struct {
	// Version is the version that new nodes will have.
	Version kubelet.Version
	// Paths are files, folders, archives, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Cluster is read with get and list only.
	Cluster *rest.Config
	// Ignore holds the names of findings to leave out. A flag's dashes are optional.
	Ignore []string
	// Exclude holds patterns of the paths to leave out, such as "examples" or "**/*.tpl".
	Exclude []string
	// Strict makes the verdict Incomplete when Report.Unchecked is not empty.
	Strict bool
}

// Run checks everything in the options. It returns an error for bad input, and for a cluster that it cannot reach at all.
func Run(ctx context.Context, options Options) (*Report, error) {
	if len(options.Paths) == 0 && options.Cluster == nil {
		return nil, errors.New("there is nothing to check")
	}
	if options.Version.Compare(kubelet.Oldest()) < 0 {
		return nil, fmt.Errorf("version %s is older than the kubelet tables, which start at %s", options.Version, kubelet.Oldest())
	}
	c := checker{Options: options, report: &Report{
		KubernetesVersion: options.Version.String(), Findings: []Finding{}, Gaps: []evidence.Gap{}, Notes: []string{}, Unchecked: []string{},
	}}
	c.said = map[string]bool{}
	covered := c.checkVersion()
	if len(options.Paths) > 0 {
		if err := c.checkFiles(ctx); err != nil {
			return nil, err
		}
	}
	if options.Cluster != nil {
		if err := c.checkCluster(ctx); err != nil {
			return nil, err
		}
	}
	c.judgeKarpenter()
	c.report.finish(covered, options.Strict)
	return c.report, nil
}

type checker struct {
	Options
	report  *Report
	objects []object
	finder  install.Finder
	// running are the Karpenter controllers in the cluster.
	running []install.Install
	// relaxesMinValues is whether some input may set Karpenter's policy for minValues to BestEffort.
	relaxesMinValues bool
	// said holds the gaps, notes and reasons that the report has.
	said map[string]bool
}

// checkVersion reports whether the tables know the target version as it was released.
func (c *checker) checkVersion() bool {
	newest, name := kubelet.Newest(), "Kubernetes "+c.Version.String()
	switch release := kubelet.PreRelease(c.Version); {
	case c.Version.Compare(newest) > 0:
		c.gap(name, fmt.Sprintf("it is newer than this release's tables, so it was checked as %s; upgrade nodeclaim-doctor to see what else it removes",
			cmp.Or(kubelet.PreRelease(newest), newest.String())))
	case release != "":
		c.gap(name, "the tables know it only up to the pre-release "+release+"; upgrade nodeclaim-doctor to see what else it removes")
	default:
		return true
	}
	return false
}

// gap records input that was not seen, and that could change the answer.
func (c *checker) gap(what, why string) { c.gapf(what, "%s", why) }

func (c *checker) gapf(what, format string, args ...any) {
	if what, why := evidence.RedactNamed(what), redacted(format, args...); c.isNew("gap", what, why) {
		c.report.Gaps = append(c.report.Gaps, evidence.Gap{What: what, Why: why})
	}
}

// unchecked records what could change the answer, and what the input cannot tell.
func (c *checker) unchecked(format string, args ...any) {
	if reason := redacted(format, args...); c.isNew("unchecked", reason) {
		c.report.Unchecked = append(c.report.Unchecked, reason)
	}
}

// note records what cannot change the answer, or what the user chose to leave out.
func (c *checker) note(format string, args ...any) {
	if note := redacted(format, args...); c.isNew("note", note) {
		c.report.Notes = append(c.report.Notes, note)
	}
}

func (c *checker) isNew(texts ...string) bool {
	key := strings.Join(texts, "\x00")
	defer func() { c.said[key] = true }()
	return !c.said[key]
}

// ignores is whether the user asked to hear nothing of a name. The report says what was left out.
func (c *checker) ignores(name string) bool {
	same := func(ignored string) bool { return strings.TrimLeft(ignored, "-") == strings.TrimLeft(name, "-") }
	if name == "" || !slices.ContainsFunc(c.Ignore, same) {
		return false
	}
	c.note("ignored what was found about %s", plain(name))
	return true
}
