package inspect

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/progress"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	clientSigner = "kubernetes.io/kube-apiserver-client-kubelet"
	cloudTaint   = "node.cloudprovider.kubernetes.io/uninitialized"
)

// requestNotIssued looks at the node's newest request for a client certificate.
func requestNotIssued(i *Inspector, o *match.Observation) bool {
	var newest *evidence.Object
	for at := range i.Objects {
		request := &i.Objects[at]
		if request.Request != nil && request.Request.Signer == clientSigner && (newest == nil || !request.Created.Before(newest.Created)) {
			newest = request
		}
	}
	if newest == nil || newest.Request.Issued {
		return false
	}
	o.Lasted = i.HeldSince(newest.Created)
	state := "is pending"
	if read.IsTrue(newest, "Approved") {
		state = "is approved, but has not been signed"
	}
	for _, refusal := range []struct{ conditionType, state string }{{"Denied", "was denied"}, {"Failed", "failed to be signed"}} {
		if found, ok := read.Condition(newest, refusal.conditionType); ok {
			state, o.Lasted, o.Proofs = refusal.state, true, match.Stated(read.SourceOf(*newest), found.Line, read.ConditionText(found))
		}
	}
	o.Says = fmt.Sprintf("Certificate request %s, from %s, %s.", newest.Name, newest.Request.Requestor, state)
	return true
}

// unmatchedClaim returns the claim if it has a provider ID and waits for its Node.
func (i *Inspector) unmatchedClaim() *evidence.Object {
	if claim := i.Claim(); claim != nil && claim.ProviderID != "" && !read.IsTrue(claim, "Registered") && !read.IsTrue(claim, "NodeHealthy") {
		return claim
	}
	return nil
}

func duplicateNodes(i *Inspector, o *match.Observation) bool {
	claim := i.unmatchedClaim()
	if claim == nil {
		return false
	}
	var matching []string
	var stale *evidence.Object
	for _, node := range i.NodeObjects() {
		if node.ProviderID == claim.ProviderID {
			matching = append(matching, node.Name)
		} else if read.Predates(node, claim) {
			stale = node
		}
	}
	switch {
	case len(matching) > 1:
		o.Says = fmt.Sprintf("Nodes %s all have the claim's provider ID %s.", strings.Join(matching, ", "), claim.ProviderID)
	// Only the collector picks Nodes by the machine's name. A saved list holds any.
	case len(matching) == 0 && stale != nil && i.Live():
		o.Says = fmt.Sprintf("Node %s is older than the claim and holds its machine's name, with provider ID %q.", stale.Name, stale.ProviderID)
	}
	return o.Says != ""
}

func providerIDDiffers(i *Inspector, o *match.Observation) bool {
	claim := i.unmatchedClaim()
	if claim == nil {
		return false
	}
	for _, node := range i.NodeObjects() {
		switch {
		case node.ProviderID == claim.ProviderID:
			return false
		case read.Predates(node, claim):
		case node.ProviderID == "":
			o.Says, o.Lasted = fmt.Sprintf("Node %s joined with no provider ID, where the claim has %s.", node.Name, claim.ProviderID), i.HeldSince(node.Created)
		default:
			o.Says, o.Lasted = fmt.Sprintf("Node %s joined with another provider ID than the claim's %s.", node.Name, claim.ProviderID), true
			o.Proofs = match.Stated(read.SourceOf(*node), node.Line, "providerID: "+node.ProviderID)
			if strings.EqualFold(node.ProviderID, claim.ProviderID) {
				o.Says += " They differ only in case."
			}
		}
	}
	return o.Says != ""
}

func nodeLacksProviderID(i *Inspector, o *match.Observation) bool {
	for _, node := range i.NodeObjects() {
		if node.Kind == "Node" && node.ProviderID == "" {
			o.Says = fmt.Sprintf("Node %s has no provider ID, and the cloud controller passes over it since it registered without the taint %s.", node.Name, cloudTaint)
			o.Proofs, o.Lasted = []match.Proof{match.ProofOf(i.Sightings(rules.CloudSkipped)[0])}, true
		}
	}
	return o.Says != ""
}

// joinedUnmatched finds kubelet registered while Karpenter finds no Node for the claim.
func joinedUnmatched(i *Inspector, o *match.Observation) bool {
	c, _ := read.Condition(i.Claim(), "Registered")
	joins := slices.DeleteFunc(i.Sightings(rules.Registered), func(l *read.Line) bool { return l.Writer&(read.Kubelet|read.Unknown) == 0 })
	if c.Reason != "NodeNotFound" || len(joins) == 0 || len(i.NodeObjects()) > 0 {
		return false
	}
	join := joins[0]
	o.Proofs, o.Lasted = []match.Proof{match.ProofOf(join)}, true
	// The claim was read before the log, so a node that has only just joined looks the same. A saved log may be a neighbour's.
	if i.Live() {
		return join.HasDate() && i.Clock().Sub(join.Time) >= progress.BootAllowance
	}
	return isMachineOf(i.Claim(), join.Node)
}

// isMachineOf is whether a host has the name in the claim's provider ID, or the claim's own, to which a provider may add a prefix.
func isMachineOf(claim *evidence.Object, host string) bool {
	return host != "" && (strings.EqualFold(path.Base(claim.ProviderID), host) || strings.HasSuffix("-"+host, "-"+claim.Name))
}

func (i *Inspector) nodeTainted(o *match.Observation, wanted func(key string) bool) bool {
	for _, node := range i.NodeObjects() {
		for _, taint := range node.Taints {
			if wanted(keyOf(taint)) {
				o.Says, o.Lasted = fmt.Sprintf("Node %s still has the taint %s.", node.Name, taint), i.HeldSince(node.Created)
				return true
			}
		}
	}
	return false
}

func cloudTaintStays(i *Inspector, o *match.Observation) bool {
	return i.nodeTainted(o, func(key string) bool { return key == cloudTaint })
}

// startupTaintStays finds a taint that the claim lists, or that some agent is meant to lift.
func startupTaintStays(i *Inspector, o *match.Observation) bool {
	claim := i.Claim()
	return i.nodeTainted(o, func(key string) bool {
		return strings.HasSuffix(key, "/agent-not-ready") || claim != nil && slices.ContainsFunc(claim.Taints, func(taint string) bool { return keyOf(taint) == key })
	})
}

func clusterAPITaintStays(i *Inspector, o *match.Observation) bool {
	return i.nodeTainted(o, func(key string) bool { return key == "node.cluster.x-k8s.io/uninitialized" })
}

func keyOf(taint string) string {
	if end := strings.IndexAny(taint, "=:"); end >= 0 {
		return taint[:end]
	}
	return taint
}

// userData says why the unregistered taint is missing, where the EC2NodeClass tells.
func userData(i *Inspector, o *match.Observation) {
	for _, class := range i.Objects {
		switch b := class.Bootstrap; {
		case b == nil || b.SetsUnregisteredTaint:
		case strings.EqualFold(b.Family, "Custom"):
			o.Says = o.Sentence() + fmt.Sprintf(" EC2NodeClass %s has the Custom AMI family, for which Karpenter adds nothing to the user data.", class.Name)
			o.Fix = rules.Fix{rules.Default: "Add the taint in the user data: --register-with-taints=karpenter.sh/unregistered:NoExecute in kubelet's flags " +
				"(bootstrap.sh's --kubelet-extra-args, or spec.kubelet.flags of a NodeConfig)."}
			return
		case b.CallsScript:
			o.Says = o.Sentence() + fmt.Sprintf(" The user data of EC2NodeClass %s calls the bootstrap script itself under the managed %s family, "+
				"so kubelet starts before Karpenter's own call can pass the taint.", class.Name, b.Family)
			o.Fix = rules.Fix{rules.Default: "Either remove the bootstrap.sh call from userData and let Karpenter make it, or set amiFamily: Custom and add " +
				"--register-with-taints=karpenter.sh/unregistered:NoExecute to --kubelet-extra-args."}
			return
		}
	}
}
