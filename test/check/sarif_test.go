package check

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSARIF(t *testing.T) {
	type message struct{ Text string }
	var log struct {
		Version string
		Runs    []struct {
			Tool struct {
				Driver struct{ Rules []struct{ ID string } }
			}
			Invocations []struct{ ToolExecutionNotifications []struct{ Message message } }
			Results     []struct {
				RuleID, Level string
				Message       message
				Locations     []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine int }
					}
				}
			}
		}
	}
	r := run(t, files{
		"my nodes/#1": environmentFile, "broken": "kind: KubeletConfiguration\nmaxPods: [",
		"pool": nodePool("p", "EC2NodeClass", "karpenter.sh/[a](//example.com){0}"),
	}, "--kubernetes-version=1.34", "-o", "sarif", "./")
	must(t, json.Unmarshal([]byte(r.stdout), &log))
	if r.code != 1 || log.Version != "2.1.0" || len(log.Runs) != 1 {
		t.Fatalf("got %+v", r)
	}
	var got []string
	for _, rule := range log.Runs[0].Tool.Driver.Rules {
		got = append(got, "rule "+rule.ID)
	}
	for _, result := range log.Runs[0].Results {
		at := result.Locations[0].PhysicalLocation
		sentence, _, _ := strings.Cut(result.Message.Text, ". ")
		got = append(got, fmt.Sprintf("%s %s %s:%d %s", result.Level, result.RuleID, at.ArtifactLocation.URI, at.Region.StartLine, sentence))
	}
	for _, notification := range log.Runs[0].Invocations[0].ToolExecutionNotifications {
		got = append(got, notification.Message.Text[:16])
	}
	want := []string{
		"rule flag", "rule requirement",
		"error flag my%20nodes/%231:2 --cloud-config was removed in 1.34",
		"error requirement pool:10 requirement karpenter.sh/[a] (//example.com){{0}} is restricted by Karpenter",
		"warning flag my%20nodes/%231:2 --pod-infra-container-image still works, and is removed in 1.35",
		"Not seen: broken", "A 1.34 node woul",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	// An empty list tells the code host that earlier findings are mended.
	if r := run(t, files{"f": "KUBELET_ARGS=--v=2"}, "--kubernetes-version=1.34", "-osarif", "f"); r.code != 0 || !strings.Contains(r.stdout, `"results": []`) {
		t.Errorf("with no finding, got %+v", r)
	}
}

func TestANameCannotStartALine(t *testing.T) {
	if r := run(t, files{"a\n::error::b": environmentFile}, "--kubernetes-version=1.35", "."); r.code != 1 || strings.Contains(r.stdout, "\n::") {
		t.Errorf("got %+v", r)
	}
}

func TestSARIFSaysThatACheckIsIncomplete(t *testing.T) {
	r := run(t, files{"f": "kind: ConfigMap"}, "--kubernetes-version=1.35", "-osarif", "f")
	if r.code != 3 || !strings.Contains(r.stdout, "Not seen: anything to check") || !strings.Contains(r.stdout, "Cannot tell: nothing could be checked") {
		t.Errorf("got %+v", r)
	}
}
