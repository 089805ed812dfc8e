package brake

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/karpenter"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

// The clusters that tests share. A test that stalls Karpenter, or changes the installation, has one of its own.
var (
	// enabled has the chart with brake.enabled, and byDefault has it without.
	enabled, byDefault = &site{brakeEnabled: true}, &site{}
	// drifting is apart, since a drift also launches nodes for the Pending pods of other tests.
	drifting = &site{}
	// crashing is where the controller is killed.
	crashing = &site{brakeEnabled: true}
)

// onCallRights are those that docs/brake.md asks of a person.
const onCallRights = `apiVersion: v1
kind: ServiceAccount
metadata: {name: on-call, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: on-call}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [get, list, patch]}
- {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [get, list, delete]}
- {apiGroups: [nodeclaim-doctor.io], resources: [diagnoses], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: on-call}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: on-call}
subjects: [{kind: ServiceAccount, name: on-call, namespace: default}]
`

// site is a cluster with a running controller, which refuses labels on Nodes as AKS Automatic does. It starts with its first test, and stops with its last.
type site struct {
	brakeEnabled bool

	*world.World
	// broken is the files of a VM whose kubelet does not start.
	broken *nodetree.Tree
	// Every write of the controller and of the command line passes through one of these.
	controllerProxy, cliProxy *cluster.Proxy
	// audits holds an *audit for each pool's name.
	audits sync.Map

	mu      sync.Mutex
	users   int
	doctors []*world.Doctor
}

func (s *site) enter(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users++
	t.Cleanup(func() { must(t, s.leave()) })
	if s.users == 1 {
		must(t, s.start())
	}
	if len(s.doctors) == 0 {
		t.Fatal("the shared cluster did not start")
	}
}

func (s *site) start() (err error) {
	s.World, err = world.Start(world.Options{Binary: binary, Provisioning: true, Values: []string{
		fmt.Sprint("brake.enabled=", s.brakeEnabled), "controller.stuckAfter=2s", "controller.maxCommandsPerHour=1000",
		// The brake's waits are then a fifteenth of those in the docs: the first canary goes after 20 s.
		"controller.registrationTimeout=1m",
	}})
	if err != nil {
		return err
	}
	if err := s.Apply(onCallRights, cluster.AKSNodeEdits, world.AKSNodeClass(karpenter.KubeletVersion[1:])); err != nil {
		return err
	}
	if s.broken, err = s.Tree(nodetree.TwoRemovedFlags()); err != nil {
		return err
	}
	onCall, err := s.ServiceAccountKubeconfig("default", "on-call")
	if err != nil {
		return err
	}
	if s.cliProxy, err = s.Proxy(onCall, s.route); err != nil {
		return err
	}
	if s.controllerProxy, err = s.Proxy(s.DoctorKubeconfig(), s.route); err != nil {
		return err
	}
	return s.startDoctor()
}

func (s *site) leave() error {
	s.mu.Lock()
	if s.users--; s.users > 0 || s.World == nil {
		s.mu.Unlock()
		return nil
	}
	defer s.mu.Unlock()
	s.doctors = nil
	for _, proxy := range []*cluster.Proxy{s.controllerProxy, s.cliProxy} {
		if proxy != nil {
			// Close waits for interceptors, and one may be waiting for the lock.
			go proxy.Close()
		}
	}
	return s.Stop()
}

// route gives a write to the audit of the pool that it is about. Claims and Nodes are named after their pool.
func (s *site) route(write cluster.Write, send func() int) {
	about := write.Path
	if strings.HasSuffix(about, "/nodeclaims") {
		about = write.Body
	}
	var found *audit
	s.audits.Range(func(pool, a any) bool {
		if strings.Contains(about, "/"+pool.(string)) || strings.Contains(about, `"`+pool.(string)) {
			found = a.(*audit)
		}
		return found == nil
	})
	toFleet := strings.HasPrefix(write.Path, "/apis/karpenter.sh/") || strings.HasPrefix(write.Path, "/api/v1/nodes/")
	if found == nil || !toFleet {
		send()
		return
	}
	found.pass(write, send)
}

// startDoctor needs the lock. There is no lease, since a successor would wait 30 s for it.
func (s *site) startDoctor() error {
	doctor, err := s.StartDoctor(context.Background(), "--kubeconfig="+s.controllerProxy.Kubeconfig, "--leader-elect=false")
	if err == nil {
		s.doctors = append(s.doctors, doctor)
	}
	return err
}

func (s *site) doctor() *world.Doctor {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.doctors[len(s.doctors)-1]
}

// crash kills the controller, runs whileDown, and starts the next one.
func (s *site) crash(whileDown func() error) error {
	return s.crashIf(func() bool { return true }, whileDown)
}

// crashIf takes a step, and crashes if that returns true. Tests share the controller, so no other's crash may come between:
// it could cut off the step's answer, or start a controller that takes the next step.
func (s *site) crashIf(step func() bool, whileDown func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.doctors) == 0 || !step() {
		return nil
	}
	s.doctors[len(s.doctors)-1].Kill()
	return errors.Join(whileDown(), s.startDoctor())
}

// log is the lines of every controller's log that mention something.
func (s *site) log(mention string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all strings.Builder
	for _, doctor := range s.doctors {
		all.WriteString(grep(doctor.Log(), mention))
	}
	return all.String()
}

func grep(text, mention string) string {
	var found strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, mention) {
			found.WriteString(line)
		}
	}
	return found.String()
}
