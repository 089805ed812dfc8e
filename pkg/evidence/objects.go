package evidence

import "time"

// Object is what matters of a Kubernetes object: the stuck NodeClaim or Machine, and the
// Nodes, CertificateSigningRequests, NodeClass or infrastructure object that belong to it.
type Object struct {
	// Kind is empty for a fragment that does not say what it is part of.
	Kind string `json:"kind,omitempty"`
	Name string `json:"name,omitempty"`
	// Source and Line locate an object that was read from a file.
	Source string `json:"source,omitempty"`
	Line   int    `json:"line,omitempty"`

	Created    time.Time   `json:"created,omitzero"`
	ProviderID string      `json:"providerID,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
	// Taints are a Node's taints, or a NodeClaim's startup taints, as key[=value]:effect.
	Taints []string `json:"taints,omitempty"`
	// Version is a Node's kubelet version, or the Kubernetes version that a claim asked for.
	Version string `json:"version,omitempty"`

	Request   *SigningRequest `json:"request,omitempty"`
	Bootstrap *Bootstrap      `json:"bootstrap,omitempty"`
}

// Condition is one status condition of an Object.
type Condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Line    int       `json:"line,omitempty"`
}

// SigningRequest is the detail of a CertificateSigningRequest.
// Approval and denial are in the Object's conditions.
type SigningRequest struct {
	Signer    string `json:"signer,omitempty"`
	Requestor string `json:"requestor,omitempty"`
	Issued    bool   `json:"issued,omitempty"`
}

// Bootstrap is how an EC2NodeClass starts its nodes.
// The user data itself is left out, since it may hold secrets.
type Bootstrap struct {
	// Family is the AMI family, as set or as the AMI alias implies.
	Family string `json:"family,omitempty"`
	// CallsScript is whether the user data runs the EKS bootstrap script itself.
	CallsScript bool `json:"callsScript,omitempty"`
	// SetsUnregisteredTaint is whether the user data registers the node with karpenter.sh/unregistered.
	SetsUnregisteredTaint bool `json:"setsUnregisteredTaint,omitempty"`
}

// Event is a Kubernetes event about the stuck object.
type Event struct {
	Type    string    `json:"type,omitempty"`
	Reason  string    `json:"reason"`
	Message string    `json:"message,omitempty"`
	At      time.Time `json:"at,omitzero"`
	Source  string    `json:"source,omitempty"`
	Line    int       `json:"line,omitempty"`

	// Regarding names the Node, claim or Machine of an event that was read from a file, if that says.
	Regarding string `json:"regarding,omitempty"`
	// AgeSeconds stands in for At in kubectl's tables, and compares only within one.
	AgeSeconds int `json:"ageSeconds,omitempty"`
}
