package read

import (
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Condition finds a condition of an object, which may be nil.
func Condition(o *evidence.Object, conditionType string) (evidence.Condition, bool) {
	if o != nil {
		for _, c := range o.Conditions {
			if c.Type == conditionType {
				return c, true
			}
		}
	}
	return evidence.Condition{}, false
}

// IsTrue is whether an object has a condition, and it is True.
func IsTrue(o *evidence.Object, conditionType string) bool {
	c, _ := Condition(o, conditionType)
	return c.Status == "True"
}

// HasCondition is whether an object has a condition of one of the types.
func HasCondition(o *evidence.Object, conditionTypes ...string) bool {
	return o != nil && slices.ContainsFunc(o.Conditions, func(c evidence.Condition) bool { return slices.Contains(conditionTypes, c.Type) })
}

// Predates is whether a Node is older than a claim, and so cannot be its own.
func Predates(node, claim *evidence.Object) bool {
	return claim != nil && !node.Created.IsZero() && node.Created.Before(claim.Created)
}

// Claim returns the node's NodeClaim or Machine, or nil. Of several, it is the first that is not finished.
func (n *Node) Claim() *evidence.Object {
	var finished *evidence.Object
	for i := range n.Objects {
		o := &n.Objects[i]
		if o.Kind != "NodeClaim" && o.Kind != "Machine" && (o.Kind != "" || !HasCondition(o, "Launched", "Registered", "Initialized")) {
			continue
		}
		if !IsTrue(o, "Initialized") {
			return o
		}
		finished = o
	}
	return finished
}

// Rebooting reports whether Karpenter is rebooting the node.
func (n *Node) Rebooting() bool {
	c, _ := Condition(n.Claim(), "Initialized")
	return c.Status != "True" && lifecycle.IsRebootReason(c.Reason)
}

// NeverLaunched reports whether the node's claim shows no try of Karpenter's at a launch.
func (n *Node) NeverLaunched() bool {
	claim := n.Claim()
	if claim == nil || claim.Kind != "NodeClaim" || claim.ProviderID != "" {
		return false
	}
	c, found := Condition(claim, "Launched")
	// A manifest that was never applied has no conditions either.
	return c.Reason == lifecycle.NotYetTried || !found && !claim.Created.IsZero()
}

// NodeObjects returns the Node objects.
func (n *Node) NodeObjects() []*evidence.Object {
	var nodes []*evidence.Object
	for i := range n.Objects {
		if o := &n.Objects[i]; o.Kind == "Node" || o.Kind == "" && HasCondition(o, "MemoryPressure", "DiskPressure", "PIDPressure") {
			nodes = append(nodes, o)
		}
	}
	return nodes
}

// Unit returns the state of a systemd unit, if the probe measured it.
func (n *Node) Unit(name string) (evidence.Unit, bool) {
	if n.Host != nil {
		for _, u := range n.Host.Units {
			if u.Name == name {
				return u, true
			}
		}
	}
	return evidence.Unit{}, false
}

// Provisioning returns the state of the scripts that set the node up. It is zero if the probe did not measure it.
func (n *Node) Provisioning() evidence.Provisioning {
	if n.Host == nil || n.Host.Provisioning == nil {
		return evidence.Provisioning{}
	}
	return *n.Host.Provisioning
}

// APIServerAnswers is whether the probe's own request got an answer.
func (n *Node) APIServerAnswers() bool {
	const serverError = 500
	return n.Host != nil && n.Host.APIServer != nil && n.Host.APIServer.CurlExit == 0 && n.Host.APIServer.HTTPStatus < serverError
}
