package diagnose

import (
	"strings"
	"testing"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

func TestAMeasurementOutranksALine(t *testing.T) {
	const denial = "An error occurred (AccessDenied) when calling the GetObject operation: " +
		"User: arn:aws:sts::111122223333:assumed-role/node/i-0a1 is not authorized to perform: s3:GetObject on resource: site/motd\n"
	const unresolved = `"Unable to register node with API server" err="Post \"https://api.example.com/api/v1/nodes\": dial tcp: lookup api.example.com: no such host"`
	shipper := func(message string) []evidence.File {
		return []evidence.File{file("journal/shipper", strings.Replace(at(200, message), "kubelet[812]", "sh[90]", 1))}
	}
	failed := []evidence.Unit{{Name: "shipper", Load: "loaded", Active: "failed"}}
	atWork := &evidence.Provisioning{Running: true, IdleSeconds: new(2)}
	for name, test := range map[string]struct {
		host  evidence.Host
		files []evidence.File
		want  api.Reason
		names string
	}{
		"a set-up that runs on has survived its error": {
			host: evidence.Host{Provisioning: atWork}, files: []evidence.File{file("/var/log/cloud-init-output.log", denial+"+ install agent /opt/bin\n")},
			want: api.ReasonUndetermined,
		},
		"a set-up does not wait for another unit": {
			host: evidence.Host{Provisioning: atWork, Units: failed}, files: shipper(denial), want: api.ReasonUndetermined,
		},
		"df has room": {
			host:  evidence.Host{Units: failed, Disks: []evidence.Disk{{Path: "/", UsedPercent: 20}}},
			files: shipper("write /buffer/41: no space left on device"), want: api.ReasonUndetermined,
		},
		"the name does not resolve, whatever another unit says": {
			host: evidence.Host{Units: failed, APIServer: &evidence.APIServer{Host: "api.example.com", CurlExit: 6}}, files: shipper(denial),
			want: api.ReasonAPIServerDNSFailed, names: "api.example.com",
		},
		"curl was killed while the resolver was silent": {
			host: evidence.Host{Lookup: &evidence.Lookup{Failed: true, TimedOut: true, Resolvers: []string{"192.0.2.53"}}},
			want: api.ReasonAPIServerDNSFailed, names: "192.0.2.53",
		},
		"the name resolves, though not for kubelet": {
			host:  evidence.Host{Lookup: &evidence.Lookup{Addresses: []string{"192.0.2.10"}}, APIServer: &evidence.APIServer{HTTPStatus: 401}},
			files: journal(at(200, unresolved), at(1, unresolved)), want: api.ReasonAPIServerDNSFailed, names: "own lookup gives 192.0.2.10",
		},
		"one lookup failed, and the server answers": {
			host: evidence.Host{Lookup: &evidence.Lookup{Failed: true}, APIServer: &evidence.APIServer{HTTPStatus: 401}}, want: api.ReasonUndetermined,
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.host.UptimeSeconds = 600
			f := builtin.Diagnose(live(evidence.Bundle{Host: &test.host, Files: test.files}))
			if f.Reason != test.want || !strings.Contains(f.Message, test.names) {
				t.Errorf("got %s (%s), want %s, naming %q", f.Reason, f.Message, test.want, test.names)
			}
		})
	}
}
