package progress

import (
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

// platformOf tells the platform from what is not a line.
func platformOf(n *read.Node) rules.Marks {
	var shown rules.Marks
	if n.Instance != nil {
		shown |= cloudOf(n.Instance.Cloud)
	}
	if n.Provisioning().ExitCode != nil {
		shown |= rules.OnAKS
	}
	for _, o := range n.Objects {
		scheme, _, _ := strings.Cut(o.ProviderID, ":")
		shown |= cloudOf(scheme)
		switch {
		case o.Kind == "NodeClaim":
			shown |= rules.OnKarpenter
		case o.Kind == "AKSNodeClass":
			shown |= rules.OnAKS
		case o.Kind == "KubeadmConfig" || o.Kind == "AzureMachine":
			shown |= rules.OnKubeadm
		case o.Bootstrap != nil && strings.EqualFold(o.Bootstrap.Family, "Bottlerocket"):
			shown |= rules.OnBottlerocket | rules.OnEKS
		case o.Kind == "EC2NodeClass":
			shown |= rules.OnEKS
		case o.Kind == "NodeClass":
			shown |= rules.OnEKSAutoMode
		}
	}
	// Karpenter's Azure provider makes only AKS nodes.
	if shown&rules.OnKarpenter != 0 && shown&rules.OnAzure != 0 {
		shown |= rules.OnAKS
	}
	for i, l := range n.Lines {
		if i == 0 || n.Lines[i-1].Source != l.Source {
			shown |= platformOfPath(l.Source.Path)
		}
	}
	return shown
}

func cloudOf(name string) rules.Marks {
	switch name {
	case "azure":
		return rules.OnAzure
	case "aws":
		return rules.OnAWS
	}
	return 0
}

func platformOfPath(name string) rules.Marks {
	switch {
	case strings.Contains(name, "cluster-provision"):
		return rules.OnAKS
	case strings.Contains(name, "etc/eks/") || strings.Contains(name, "journal/nodeadm"):
		return rules.OnEKS
	case strings.HasSuffix(name, "kubeadm-flags.env") || strings.HasSuffix(name, "10-kubeadm.conf"):
		return rules.OnKubeadm
	}
	return 0
}
