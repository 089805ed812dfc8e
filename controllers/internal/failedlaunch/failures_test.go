package failedlaunch

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func TestMergeKeepsGapsAndOnlyTheFailuresOfAState(t *testing.T) {
	failed := evidence.Status{Of: "extension/cse", Message: "exit status=50", Failed: true}
	event := &evidence.Bundle{Subject: "nodeclaim/a", Events: []evidence.Event{{Reason: "AsyncProvisioningError"}}}
	state := &evidence.Bundle{Instance: &evidence.Instance{Name: "a", Power: evidence.PowerStopped, Statuses: []evidence.Status{{Of: "instance"}, failed}}}
	logs := &evidence.Bundle{Host: &evidence.Host{}, Files: []evidence.File{{Name: "log"}}, Gaps: []evidence.Gap{{What: "journal/kubelet"}}}
	want := &evidence.Bundle{
		Subject: event.Subject, Events: event.Events, Instance: &evidence.Instance{Name: "a", Statuses: []evidence.Status{failed}},
		Host: logs.Host, Files: logs.Files, Gaps: logs.Gaps,
	}
	if diff := cmp.Diff(want, merge(merge(event, state), logs), cmpopts.IgnoreFields(evidence.Bundle{}, "CollectedAt")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
