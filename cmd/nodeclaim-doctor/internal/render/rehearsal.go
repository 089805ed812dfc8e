package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Rehearsal writes the result of a rehearsal.
func (p Printer) Rehearsal(stored *v1alpha1.Rehearsal) error {
	result := new(*stored)
	result.Message, result.Steps = evidence.Redact(result.Message), slices.Clone(result.Steps)
	for i, step := range result.Steps {
		result.Steps[i].Message = evidence.Redact(step.Message)
	}
	return p.print(result, func(page page) error {
		colour := yellow
		switch result.Outcome {
		case v1alpha1.RehearsalPassed:
			colour = green
		case v1alpha1.RehearsalFailed:
			colour = red
		}
		page.begin("Rehearsal report")
		page.verdict(colour, string(result.Outcome), strings.ToLower(result.Target.Kind)+"/"+result.Target.Name)
		page.paragraph(result.Message)
		var rows [][]string
		for _, step := range result.Steps {
			took := fmt.Sprintf("%.1f s", step.Seconds)
			if step.Outcome == v1alpha1.RehearsalSkipped {
				took = "-"
			}
			rows = append(rows, []string{string(step.Name), string(step.Outcome), took, step.Message})
		}
		if len(rows) > 0 {
			page.heading("Steps")
			page.quote(table(rows))
		}
		return nil
	})
}
