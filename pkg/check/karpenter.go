package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/install"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/live"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/document"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
)

// object is a NodePool or a NodeClass. It is judged last, since any other input may show which release of Karpenter it is for.
type object struct {
	file string
	karpenter.Object
}

var (
	// aboutKarpenter spares other files the parser. A Flux repository and a chart's values need not name Karpenter.
	aboutKarpenter  = []string{"karpenter", "NodeClass", "NodePool", "HelmRepository", "PROVISION_MODE", "BestEffort"}
	karpenterKind   = regexp.MustCompile(`(?m)^[^#\n]*?\bkind["']? *[:=] *["']?(?:NodePool|EC2NodeClass|AKSNodeClass)\b`)
	karpenterGroup  = regexp.MustCompile(`(?m)^[^#\n]*?\bapiVersion["']? *[:=] *["']?karpenter\.`)
	minValuesPolicy = regexp.MustCompile(`(?i)min[_-]?values[_-]?policy\W+(?:value\W+)?BestEffort`)
	pinsChart       = regexp.MustCompile(`(?m)^[ \t{-]*"?chart"?: *["']?karpenter["']?\s*$`)
)

// findKarpenter keeps the Karpenter objects in a text, and what it says of the installed release.
func (c *checker) findKarpenter(name string, texts []string, admitted bool) {
	if install.IsTerraform(name, texts) {
		c.finder.AddTerraform(name, numbered.Lines(texts))
	}
	mentions := func(line string) bool {
		return slices.ContainsFunc(aboutKarpenter, func(word string) bool { return strings.Contains(line, word) })
	}
	if !slices.ContainsFunc(texts, mentions) && (len(texts) == 0 || !document.MayBePacked(texts[0])) {
		return
	}
	lines := numbered.Lines(texts)
	c.finder.AddCommands(name, lines)
	c.relaxesMinValues = c.relaxesMinValues || slices.ContainsFunc(texts, func(line string) bool { return strings.Contains(line, "BestEffort") }) &&
		minValuesPolicy.MatchString(numbered.Join(lines))
	for _, part := range document.Split(lines) {
		c.finder.AddDocument(name, part.Root)
		c.findObjects(name, part, admitted)
	}
}

// findObjects also looks in the strings of a document, which are shorter than it is.
func (c *checker) findObjects(name string, part document.Part, admitted bool) {
	if part.Root == nil {
		text := numbered.Join(part.Lines)
		switch holdsObject := karpenterKind.MatchString(text); {
		case part.Err != nil && (holdsObject || karpenterGroup.MatchString(text) || pinsChart.MatchString(text)):
			c.gap(name, part.Err.Error())
		case holdsObject && karpenterGroup.MatchString(text):
			c.gap(name, "it holds a NodePool or a NodeClass in text that is not valid YAML or JSON; check the rendered form")
		}
		return
	}
	objects, texts := karpenter.Objects(part.Root)
	if len(objects)+len(texts) == 0 {
		return
	}
	line := part.TemplateLine()
	templated := line > 0 || part.HasBranches()
	for _, root := range objects {
		c.objects = append(c.objects, object{name, karpenter.Object{Node: root, Admitted: admitted, Templated: templated}})
	}
	if line > 0 && len(objects) > 0 {
		c.unchecked("%s:%d is filled in by a template", plain(name), line)
	}
	for _, text := range texts {
		for _, inner := range document.Split(text.Lines()) {
			c.findObjects(name, inner, false)
		}
	}
}

// judgeKarpenter judges the objects and the installs that were found, and those that run in the cluster.
func (c *checker) judgeKarpenter() {
	clouds := map[install.Cloud]bool{}
	classes := karpenter.Classes{}
	for _, o := range c.objects {
		clouds[o.Cloud()] = true
		classes.Add(o.Object)
	}
	installs := slices.Concat(c.running, c.finder.Installs())
	for at := range installs {
		if installs[at].Cloud == install.Unknown && clouds[install.Azure] != clouds[install.AWS] {
			installs[at].Assume(map[bool]install.Cloud{true: install.Azure, false: install.AWS}[clouds[install.Azure]])
		}
	}
	for _, o := range c.objects {
		judge := karpenter.Judge{Target: c.Version, Installs: installs, Classes: classes, RelaxesMinValues: c.relaxesMinValues}
		if o.Admitted {
			judge.Installs = installs[:len(c.running)]
		} else {
			c.report.Checked.Objects++
		}
		c.addProblems(o.file, judge.Object(o.Object))
	}

	pinned, unseen := false, false
	for _, i := range installs {
		switch i.Cloud {
		case install.Azure:
			pinned, unseen = true, !c.judgeProvider(i) || unseen
		case install.Unknown:
			c.judgeUnknownCloud(i)
		}
	}
	if (unseen || clouds[install.Azure] && !pinned) && !c.ignores(karpenter.AzureProvider) {
		c.unchecked("the Azure provider's version was not seen, and it decides the kubelet flags of AKS pools")
		if !pinned && !slices.ContainsFunc(c.report.Gaps, func(gap evidence.Gap) bool { return gap.What == live.ProviderVersion }) {
			c.gap(live.ProviderVersion, "give the files that install Karpenter too; if AKS runs it for you, pass --ignore "+karpenter.AzureProvider)
		}
	}
}

// judgeUnknownCloud accounts for an install that may be the Azure provider.
func (c *checker) judgeUnknownCloud(i install.Install) {
	const why = "installs Karpenter from an address that does not tell for which cloud; give a NodeClass too"
	i.Assume(install.Azure)
	breaks := func(problem karpenter.Problem) bool { return problem.Message != "" }
	if slices.ContainsFunc(karpenter.Judge{Target: c.Version}.Provider(i), breaks) && !c.ignores(karpenter.AzureProvider) {
		c.gap(fmt.Sprintf("%s:%d", i.File, i.Line), "it "+why)
	} else {
		c.note("%s:%d %s", plain(i.File), i.Line, why)
	}
}

// judgeProvider reports whether enough is known of an Azure provider to judge it.
func (c *checker) judgeProvider(provider install.Install) bool {
	_, known := karpenter.Release(provider)
	switch {
	case !provider.WritesFlags():
		c.note("%s runs in mode %s, in which AKS writes kubelet's flags for each version", plain(provider.File), provider.Mode)
		known = true
	case !known && provider.FromChart:
		c.addProblems(fmt.Sprintf("%s:%d", provider.File, provider.Line), []karpenter.Problem{{
			Name: karpenter.AzureProvider, Unseen: "it gives the Azure provider's chart a version that cannot be told from the files; check the rendered form",
		}})
		return false
	}
	c.report.Checked.Objects++
	c.addProblems(provider.File, karpenter.Judge{Target: c.Version}.Provider(provider))
	return known
}

func (c *checker) addProblems(file string, problems []karpenter.Problem) {
	for _, problem := range problems {
		if c.ignores(problem.Name) {
			continue
		}
		if problem.Unseen != "" {
			c.gap(file, problem.Unseen)
		}
		if problem.Unknown != "" {
			c.unchecked("%s:%d %s", plain(file), problem.Line, problem.Unknown)
		}
		if problem.Message == "" {
			continue
		}
		severity := Warning
		if problem.Breaks {
			severity = Breaks
		}
		c.report.Findings = append(c.report.Findings, Finding{
			Severity: severity, Kind: problem.Kind, Name: evidence.Redact(problem.Name), File: file, Line: problem.Line,
			RemovedIn: problem.RemovedIn.String(), Message: evidence.Redact(problem.Message), Replacement: problem.Replacement,
		})
	}
}
