package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"time"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/choose"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/word"
)

// chooseNode answers for the node that fails, and so is Healthy only if every node is.
func chooseNode(matcher *match.Matcher, all read.Evidence) answer {
	chosen, bystanders := mostUrgent(matcher, all)
	if chosen.reason() != api.ReasonHealthy {
		return chosen
	}
	// Evidence that names no node may have cleared the first of several.
	others := slices.Concat(chosen.others, bystanders)
	if i := slices.IndexFunc(others, func(a *analysis) bool { return a.reason() != api.ReasonHealthy }); i >= 0 {
		return answer{analysis: others[i], others: append([]*analysis{chosen.analysis}, slices.Delete(slices.Clone(others), i, i+1)...)}
	}
	chosen.foreign = foreignFiles(chosen.analysis, all)
	return chosen
}

// foreignFiles returns the files that were read and not understood. They may hold bad news in a form that no rule knows.
func foreignFiles(a *analysis, all read.Evidence) []string {
	understood := map[string]bool{}
	for _, l := range a.Sightings(^rules.Platforms) {
		understood[l.Source.Name] = true
	}
	for _, node := range append([]*read.Node{all.Machine, all.Cluster}, all.Named...) {
		for _, l := range node.Lines {
			understood[l.Source.Name] = understood[l.Source.Name] || l.Writer != read.Unknown || l.Level == read.Setting
		}
	}
	maps.DeleteFunc(understood, func(_ string, is bool) bool { return is })
	return slices.Sorted(maps.Keys(understood))
}

// mostUrgent analyses each node that the evidence shows, and weighs the evidence that names no node with the one that fails.
// The bystanders are hosts that may be nodes which got nowhere. They matter only if all else is healthy.
func mostUrgent(matcher *match.Matcher, all read.Evidence) (chosen answer, bystanders []*analysis) {
	if len(all.Named) == 0 {
		return withUnnamed(matcher, all, all.Machine, nil), nil
	}
	if len(all.Named) == 1 && all.Named[0].IsMachine() {
		return withUnnamed(matcher, all, all.Named[0], nil), nil
	}
	var nodes []*analysis
	for _, node := range all.Named {
		// A claim that a provisioner only mentions in passing, or a host that only logs, is no node.
		a := analyse(matcher, node)
		if a.choice.Root != nil || a.Has(rules.Milestones) || len(a.Objects) > 0 || a.Writers&read.Kubelet != 0 || a.Instance != nil {
			nodes = append(nodes, a)
		} else if a.IsMachine() || a.Has(rules.NotReady|rules.Doubt) || slices.ContainsFunc(a.Lines, (*read.Line).HasHost) ||
			word.HasUnexplained(a.Inspector, a.explained()) {
			bystanders = append(bystanders, a)
		}
	}
	if len(nodes) == 0 && len(all.Machine.Lines) == 0 {
		nodes, bystanders = bystanders, nil
	}
	if !slices.ContainsFunc(nodes, (*analysis).IsMachine) && (all.Machine.Writers&read.OnMachine != 0 || len(nodes) == 0) {
		nodes = append(nodes, analyse(matcher, all.Machine))
	}
	slices.SortStableFunc(nodes, func(a, b *analysis) int { return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), compareRoots(a, b)) })
	node, others := pairClaim(nodes)
	return withUnnamed(matcher, all, node, others), bystanders
}

// urgency orders nodes. Someone who brings a machine's logs asks about that machine, whatever a provisioner says of other claims.
func (a *analysis) urgency() int {
	onMachine := a.hasMachineLogs()
	switch reason := a.reason(); {
	case reason == api.ReasonHealthy && onMachine:
		return 5
	case reason == api.ReasonHealthy:
		return 6
	case a.choice.Root != nil && a.IsMachine():
		return 0
	case a.choice.Root != nil && a.choice.Root.Cause.Stage != api.StageLaunch:
		return 1
	case onMachine:
		return 2
	case a.choice.Root != nil:
		return 3
	}
	return 4
}

// compareRoots prefers a cause that a replacement would not mend, then the more specific, then the later.
func compareRoots(a, b *analysis) int {
	mine, theirs := a.choice.Root, b.choice.Root
	if mine == nil || theirs == nil {
		return 0
	}
	order := cmp.Or(cmp.Compare(mine.Traits&rules.Replaceable, theirs.Traits&rules.Replaceable), cmp.Compare(mine.Strength, theirs.Strength))
	if order != 0 || mine.Last() == nil || theirs.Last() == nil {
		return order
	}
	return theirs.Last().Time.Compare(mine.Last().Time)
}

// pairClaim joins the first node with its other half. Names often cannot link a machine, its Node and its claim, as on AWS.
// With one machine and one claim that waits, they are taken to belong together.
func pairClaim(nodes []*analysis) (*read.Node, []*analysis) {
	chosen, others := nodes[0].Node, nodes[1:]
	for _, isHalf := range []func(*read.Node) bool{(*read.Node).IsMachine, hasWaitingClaim, hasNodeObject} {
		halves := slices.DeleteFunc(slices.Clone(others), func(a *analysis) bool { return !isHalf(a.Node) })
		if isHalf(chosen) || len(halves) != 1 || overlap(chosen, halves[0].Node) {
			continue
		}
		// A node that works may be the one that a claim waits for in vain, but it must not disprove a fault.
		if halves[0].reason() == api.ReasonHealthy && (!hasWaitingClaim(chosen) || nodes[0].choice.Root != nil) {
			continue
		}
		chosen = chosen.With(halves[0].Node)
		others = slices.DeleteFunc(slices.Clone(others), func(a *analysis) bool { return a == halves[0] })
	}
	return chosen, others
}

func hasWaitingClaim(n *read.Node) bool {
	claim := n.Claim()
	launched, _ := read.Condition(claim, "Launched")
	return claim != nil && !read.IsTrue(claim, "Initialized") && (launched.Status == "True" || launched.Status == "")
}

func hasNodeObject(n *read.Node) bool { return len(n.NodeObjects()) > 0 }

// overlap is whether two nodes each have a part that a node has only once, or each name a different host.
func overlap(a, b *read.Node) bool {
	hasHost := func(n *read.Node) bool { return n.Name != "" && (n.Writers&read.Kubelet != 0 || hasNodeObject(n)) }
	return a.Claim() != nil && b.Claim() != nil || hasHost(a) && hasHost(b)
}

// withUnnamed weighs the evidence that names no node with the chosen one, unless it shows a fault that is not that node's.
func withUnnamed(matcher *match.Matcher, all read.Evidence, node *read.Node, others []*analysis) answer {
	rest := all.Cluster
	if !holds(node, all.Machine) {
		rest = rest.With(all.Machine)
	}
	if len(all.Named) == 0 || len(rest.Lines)+len(rest.Objects) == 0 && rest.Instance == nil {
		return answer{analysis: analyse(matcher, node.With(rest)), others: others}
	}
	// What a provisioner says of no claim is about the pool, and any claim's later launch can end it.
	unnamed := analyse(matcher, rest.With(launches(all.Named)))
	if root := unnamed.choice.Root; root != nil {
		if alone := analyse(matcher, node); alone.choice.Root == nil && isAnothers(root, alone) {
			unnamed.choice.Certain = false
			return answer{analysis: unnamed, others: append([]*analysis{alone}, others...)}
		}
	}
	merged := analyse(matcher, node.With(rest))
	if root := merged.choice.Root; root != nil && unnamed.choice.Root == nil && root.Cause.Stage == api.StageLaunch && slices.Contains(rest.Lines, root.Last()) {
		return answer{analysis: analyse(matcher, node), others: others}
	}
	return answer{analysis: merged, others: others}
}

// holds is whether a node already has some evidence.
func holds(node, part *read.Node) bool {
	return node == part || len(part.Lines) > 0 && slices.Contains(node.Lines, part.Lines[0])
}

// isAnothers is whether a fault that names no node must be kept from a node that has none, lest that one's progress be taken to disprove it.
func isAnothers(fault *choose.Candidate, node *analysis) bool {
	last := fault.Last()
	switch {
	case fault.Cause.Stage == api.StageSteady:
		return true
	case fault.Cause.Stage == api.StageLaunch:
		return node.Has(rules.Registered) || !node.hasMachineLogs()
	case !node.Has(rules.Registered) || node.Live():
		return false
	case last == nil:
		return true
	// A command that a script was still retrying is what a node that joins gets past.
	case last.Writer != read.Cluster && fault.Strength >= rules.Command && fault.Unsettled:
		return false
	case slices.ContainsFunc(node.Lines, func(l *read.Line) bool { return l.Source == last.Source && l.Writer&read.OnMachine != 0 }):
		return false
	// One node has one log of kubelet's.
	case last.Writer == read.Kubelet && node.Writers&read.Kubelet != 0:
		return true
	}
	const sameBoot = 15 * time.Minute
	return !slices.ContainsFunc(node.Sightings(rules.Registered), func(join *read.Line) bool {
		wait, dated := read.Between(last, join)
		return dated && wait >= 0 && wait < sameBoot
	})
}

func (a *analysis) hasMachineLogs() bool {
	return a.Writers&(read.Kubelet|read.Scripts) != 0 || a.Host != nil
}

// launches returns what provisioners log of all claims, but for their errors.
func launches(nodes []*read.Node) *read.Node {
	var all read.Node
	for _, node := range nodes {
		for _, l := range node.Lines {
			if l.Writer == read.Provisioner && l.Level <= read.Info {
				all.Lines = append(all.Lines, l)
			}
		}
	}
	return &all
}
