package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/azureemulator"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

func TestFromThePageToTheFirstJoin(t *testing.T) {
	s := setUp(t, world.Options{Values: []string{"controller.neverPage={KubeletFlagUnknown}"}})
	doctor := s.doctor(patient)
	broken := azureemulator.VM{Node: s.tree(nodetree.TwoRemovedFlags())}
	s.launch(s.pool("muted"), "muted-0", broken)
	s.launch(s.pool("loud", annotate(v1alpha1.AnnotationNeverPage, "")), "loud-0", broken)

	s.wantEvents("loud", "Warning KubeletFlagUnknown")
	s.await("the record to name its outage", func() bool { return s.record("loud", 1).Status.Outage != "" })
	record := s.record("loud", 1)
	s.wantMetric(doctor, fmt.Sprintf(
		`nodeclaim_doctor_actionable_incident_claims{changed="",diagnosis="%s/%s",outage=%q,pool="loud",reason="KubeletFlagUnknown"}`,
		record.Namespace, record.Name, record.Status.Outage,
	), 1)
	selected, err := s.Kubectl("get", "diagnoses", "--all-namespaces", "--output=jsonpath={.items[*].metadata.name}",
		"--selector=nodeclaim-doctor.io/pool=loud,nodeclaim-doctor.io/reason=KubeletFlagUnknown,nodeclaim-doctor.io/state=Ongoing,nodeclaim-doctor.io/outage="+record.Status.Outage)
	if err != nil || selected != record.Name {
		t.Errorf("the selector gives %q and the error %v, want %s", selected, err, record.Name)
	}

	_, err = s.Kubectl("annotate", "diagnosis", record.Name, "--namespace", record.Namespace, v1alpha1.AnnotationAcknowledged+"=alice")
	must(t, err)
	s.wantMetric(doctor, `nodeclaim_doctor_open_incidents{actionable="false",pool="loud",reason="KubeletFlagUnknown"}`, 1)

	s.join("loud-0", karpenter.NodeOptions{})
	s.wantEvents("loud", "Warning KubeletFlagUnknown", "Normal NodeJoinedAgain")
	s.await("the record to say so", func() bool {
		status := s.record("loud", 1).Status
		return status.AcknowledgedBy == "alice" && status.JoinedAgain != nil && status.JoinedAgain.Claim == "loud-0"
	})

	s.wantEvents("muted-0", "Normal KubeletFlagUnknown")
	s.wantEvents("muted")
	_, err = s.Kubectl("delete", "nodeclaim/muted-0", "nodepool/muted", "--wait=false")
	must(t, err)
	s.await("the incident of a deleted pool to close", func() bool { return s.record("muted", 1).Status.State == v1alpha1.StateInactive })
}

func TestAMachineDeploymentsAnnotations(t *testing.T) {
	s := setUp(t, world.Options{ClusterAPI: "v1beta2"})
	doctor := s.doctor()
	group := world.MachineGroup{Name: "workers", Version: "v1.35.5"}
	must(t, s.ApplyGroup(group))
	_, err := s.Kubectl("annotate", "machinedeployment", group.Name, "nodeclaim-doctor.io/page_after=5m", v1alpha1.AnnotationAutoBrake+"=true")
	must(t, err)
	vm := azureemulator.VM{Name: "workers-0", Node: s.tree(nodetree.TwoRemovedFlags()), Tags: azureemulator.ClusterAPITags(world.WorkloadCluster)}
	must(t, s.ApplyMachine(world.Machine{Group: group, Name: vm.Name, ProviderID: s.Azure.Add(vm)}))
	s.wantEvents(group.Name, "Normal AnnotationIgnored", "Normal AnnotationIgnored", "Warning KubeletFlagUnknown")

	_, err = s.Kubectl("annotate", "machinedeployment", group.Name, v1alpha1.AnnotationNeverPage+"=KubeletFlagUnknown")
	must(t, err)
	s.wantMetric(doctor, `nodeclaim_doctor_open_incidents{actionable="false",pool="default/workers",reason="KubeletFlagUnknown"}`, 1)
	_, err = s.Kubectl("annotate", "machinedeployment", group.Name, v1alpha1.AnnotationIgnore+"=true")
	must(t, err)
	s.await("the incident to close", func() bool { return s.record(group.Name, 1).Status.State == v1alpha1.StateInactive })
	if events := s.events(group.Name); slices.Contains(events, "Normal IncidentResolved") {
		t.Errorf("the events are %q", events)
	}
}
