package karpenter

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/azureprovider"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
)

const (
	// The provider gives kubelet these thresholds where an AKSNodeClass sets none.
	defaultImageGCLow, defaultImageGCHigh = 80, 85
	// The CRD holds maxPods to this range.
	fewestPods, mostPods = 10, 250
)

// aksNodeClass judges what the Azure provider adds to kubelet's own rules, which package kubelet applies to spec.kubelet.
func (j Judge) aksNodeClass(subject string, spec *lenientyaml.Node) []Problem {
	config := spec.Get("kubelet")
	problems := imageGC(subject, config)
	// A cluster that admitted the object may run a provider with other limits and fields.
	if j.admitted {
		return problems
	}
	if n, err := strconv.Atoi(spec.Get("maxPods").JSON()); err == nil && (n < fewestPods || n > mostPods) {
		problems = append(problems, Problem{
			Line: spec.Get("maxPods").ValueLine(), Breaks: true, Replacement: "Correct the value.",
			Message: fmt.Sprintf("%s has a maxPods outside %d to %d, so the API server refuses it", subject, fewestPods, mostPods),
		})
	}
	for _, entry := range config.Entries() {
		if !slices.Contains(azureprovider.KubeletFields(), entry.Key) && !shell.HasPlaceholder(entry.Key) {
			problems = append(problems, Problem{
				Line:        entry.Line,
				Message:     fmt.Sprintf("%s sets kubelet.%s, which no known release of the provider has, so it is refused or dropped", subject, entry.Key),
				Replacement: "Check its spelling with kubectl explain aksnodeclass.spec.kubelet, or drop it.",
			})
		}
	}
	return problems
}

func imageGC(subject string, config *lenientyaml.Node) []Problem {
	const lowKey, highKey = "imageGCLowThresholdPercent", "imageGCHighThresholdPercent"
	percent := map[string]int{lowKey: defaultImageGCLow, highKey: defaultImageGCHigh}
	line := 0
	for _, key := range []string{highKey, lowKey} {
		value := config.Get(key)
		if value.JSON() == "null" {
			continue
		}
		n, err := strconv.Atoi(value.JSON())
		if shell.HasPlaceholder(value.Text()) {
			return []Problem{{Line: value.Line, Unknown: filledIn}}
		} else if err != nil || n < 0 || n > 100 {
			message := subject + " needs a whole number from 0 to 100 as " + key
			return []Problem{{Line: value.ValueLine(), Breaks: true, Message: message, Replacement: "Correct the value."}}
		}
		percent[key], line = n, value.ValueLine()
	}
	if percent[lowKey] < percent[highKey] {
		return nil
	}
	return []Problem{{
		Line: line, Breaks: true, Message: fmt.Sprintf("%s needs %s to be less than %s", subject, lowKey, highKey),
		Replacement: fmt.Sprintf("Correct one of them. Where they are not set, they are %d and %d.", defaultImageGCLow, defaultImageGCHigh),
	}}
}
