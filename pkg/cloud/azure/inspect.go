package azure

import (
	"cmp"
	"context"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/internal/failure"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/azurevm"
)

// longestStatus has room for the 4 KB of output in an extension's message.
const longestStatus = 6000

// Inspect returns what Azure says about the machine. A missing machine is an answer, not an error.
func (c *Client) Inspect(ctx context.Context, target cloud.Target) (*evidence.Instance, error) {
	m, err := c.verified(ctx, target)
	if err == nil {
		return m.instance(), nil
	}
	if failure.Of(err).Problem == cloud.Gone {
		at, _ := parse(target.ProviderID)
		return &evidence.Instance{Cloud: "azure", Name: at.String(), Power: evidence.PowerMissing}, nil
	}
	return nil, failure.Final(ctx, err)
}

func (m *machine) instance() *evidence.Instance {
	view := azurevm.View{ProvisioningState: m.state, Statuses: statuses(m.statuses), Agent: statuses(m.agent.Statuses)}
	for _, extension := range m.extensions {
		p := value(value(extension).Properties)
		view.Extensions = append(view.Extensions, azurevm.Extension{Type: value(p.Type), ProvisioningState: value(p.ProvisioningState)})
	}
	for _, report := range m.extensionViews {
		r := value(report)
		view.Extensions = append(view.Extensions, azurevm.Extension{Name: value(r.Name), Type: value(r.Type), Statuses: statuses(r.Statuses)})
	}
	state := view.State()
	instance := &evidence.Instance{
		Cloud: "azure", Name: m.String(), Power: evidence.Power(state.Power), Agent: evidence.Agent(state.Agent), Busy: state.Busy,
		Windows: m.windows(), Spot: m.spot, Image: imageName(value(m.storage.ImageReference)), Created: m.created,
	}
	for _, status := range state.Statuses {
		instance.Statuses = append(instance.Statuses, shorten(status))
	}
	return instance
}

func statuses(all []*armcompute.InstanceViewStatus) []azurevm.Status {
	converted := make([]azurevm.Status, len(all))
	for i, status := range all {
		s := value(status)
		converted[i] = azurevm.Status{Code: value(s.Code), Level: string(value(s.Level)), DisplayStatus: value(s.DisplayStatus), Message: value(s.Message)}
	}
	return converted
}

func shorten(status azurevm.Described) evidence.Status {
	short := evidence.Status{Of: failure.Shorten(status.Of, longestQuote), Code: failure.Shorten(status.Code, longestQuote), Failed: status.Failed}
	// The output of an extension that succeeded explains nothing, and may hold anything.
	if status.Failed || !strings.HasPrefix(status.Of, "extension/") {
		short.Message = evidence.Shorten(status.Message, longestStatus)
	}
	return short
}

// imageName gives a gallery image as "<image>/<version>", and a marketplace image as its URN.
func imageName(image armcompute.ImageReference) string {
	id := cmp.Or(value(image.ID), value(image.CommunityGalleryImageID), value(image.SharedGalleryImageID))
	if id == "" {
		version := cmp.Or(value(image.ExactVersion), value(image.Version))
		return strings.Trim(strings.Join([]string{value(image.Publisher), value(image.Offer), value(image.SKU), version}, ":"), ":")
	}
	parts := strings.Split(id, "/")
	if n := len(parts); n >= 3 && strings.EqualFold(parts[n-2], "versions") {
		return parts[n-3] + "/" + cmp.Or(value(image.ExactVersion), parts[n-1])
	}
	return parts[len(parts)-1]
}
