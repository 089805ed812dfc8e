package check

import (
	"context"
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check/internal/live"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/azureprovider"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

func (c *checker) checkCluster(ctx context.Context) error {
	cluster, err := live.Read(ctx, c.Cluster)
	if err != nil {
		return err
	}
	for _, gap := range cluster.Gaps {
		c.gap(gap.What, gap.Why)
	}

	c.running = cluster.Installs
	for _, object := range cluster.Objects {
		c.report.Checked.Objects++
		c.report.Findings = append(c.report.Findings, c.judgeSettings(kubelet.Scan(object.Name, object.Lines), nil)...)
		c.findKarpenter(object.Name, object.Lines, true)
	}
	for _, node := range cluster.Nodes {
		c.checkNode(node)
	}
	if c.report.Checked.Objects+len(cluster.Nodes)+len(cluster.Installs) == 0 && len(cluster.Gaps) == 0 {
		c.gap("the cluster", "it has no nodes, NodePools, NodeClasses or bootstrap templates; is this the right context?")
	}
	return nil
}

// writtenByImage are settings that kubeadm, nodeadm and the EKS script write only for the versions that take them.
var writtenByImage = []string{"--pod-infra-container-image", "--container-runtime", "KubeletCredentialProviders", "DynamicResourceAllocation"}

// checkNode judges a running kubelet's settings as if the next node got the same, except where something rewrites them by version.
func (c *checker) checkNode(node live.Node) {
	c.report.Checked.Nodes++
	name := "node/" + node.Name
	if node.FlagsUnseen != "" {
		if node.Maker == live.AzureProvider || node.Maker == live.ManagedService {
			c.note("%s does not show its flags, which its platform writes anew for each version", name)
		} else {
			c.gap("the flags of "+name+" ("+node.Pool+")", node.FlagsUnseen)
		}
	}
	var seen []Finding
	for _, finding := range c.judgeSettings(node.Settings, nil) {
		finding.Line = 0
		// /configz prints every field, set or not. And a gate shows both there and among the flags.
		if finding.Kind == string(kubelet.Field) && finding.Severity != Breaks || slices.Contains(seen, finding) {
			continue
		}
		seen = append(seen, finding)
		switch {
		case node.Maker == live.AzureProvider && azureprovider.WritesByVersion(finding.Name):
			continue
		case node.Maker == live.ManagedService, node.Maker == live.Image && slices.Contains(writtenByImage, finding.Name):
			finding.Severity = Warning
			finding.Replacement = "The node's platform or image writes this anew for each version. If you set it yourself: " + finding.Replacement
		}
		c.report.Findings = append(c.report.Findings, finding)
	}
}
