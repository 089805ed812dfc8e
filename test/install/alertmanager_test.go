package install_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
)

// speedUp makes a minute of Alertmanager's waits take half a second.
const speedUp = 120

// alertmanagerConfig takes a webhook, the labels that its root groups by, and routes. The waits are Alertmanager's defaults.
const alertmanagerConfig = `
receivers:
- {name: others, webhook_configs: [{url: %[1]q}]}
- {name: on-call, webhook_configs: [{url: %[1]q}]}
route:
  receiver: others
  group_by: [%[2]s]
  group_wait: 30s
  group_interval: 5m
  routes:
  %[3]s
`

// alertLabels are those of one alert.
type alertLabels struct {
	Alertname string `json:"alertname"`
	Cluster   string `json:"cluster,omitempty"`
	Pool      string `json:"pool,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Outage    string `json:"outage,omitempty"`
}

type firedAlert struct {
	Labels alertLabels `json:"labels"`
}

type notification struct {
	Receiver string       `json:"receiver"`
	Alerts   []firedAlert `json:"alerts"`
}

// alertmanager is the real one, with a webhook that keeps its notifications.
type alertmanager struct {
	t   *testing.T
	url string

	mu            sync.Mutex
	notifications []notification
}

func startAlertmanager(t *testing.T, groupBy, routes string) *alertmanager {
	program, err := cluster.Tool("prometheus-alertmanager")
	if err != nil {
		t.Skip(err)
	}
	a := &alertmanager{t: t}
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			return // Alertmanager was stopped meanwhile.
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.notifications = append(a.notifications, n)
	}))
	t.Cleanup(webhook.Close)

	dir := t.TempDir()
	config := fmt.Sprintf(alertmanagerConfig, webhook.URL, groupBy, strings.ReplaceAll(routes, "\n", "\n  "))
	write(t, filepath.Join(dir, "config.yaml"), regexp.MustCompile(`group_(wait|interval): \w+`).ReplaceAllStringFunc(config, func(line string) string {
		key, value, _ := strings.Cut(line, " ")
		wait, err := time.ParseDuration(value)
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("%s %dms", key, (wait / speedUp).Milliseconds())
	}))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	a.url, _ = "http://"+address, free.Close()

	server := exec.CommandContext(t.Context(), program,
		"--config.file="+filepath.Join(dir, "config.yaml"), "--storage.path="+dir, "--web.listen-address="+address, "--cluster.listen-address=",
		"--log.level=warn")
	server.Env, server.Stderr = []string{"PATH=" + os.Getenv("PATH")}, t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // It is killed as the test ends.
	a.await("Alertmanager to be ready", func() bool {
		response, err := http.Get(a.url + "/-/ready")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return a
}

// await is patient, but less so than the route's longest wait.
func (a *alertmanager) await(what string, holds func() bool) {
	a.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 30*time.Minute/speedUp {
			a.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (a *alertmanager) fire(labels alertLabels) {
	a.t.Helper()
	body, _ := json.Marshal([]firedAlert{{labels}}) // It is all strings.
	response, err := http.Post(a.url+"/api/v2/alerts", "application/json", bytes.NewReader(body))
	if err != nil {
		a.t.Fatal(err)
	}
	if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
		a.t.Fatal(response.Status)
	}
}

func (a *alertmanager) matching(match func(alertLabels) bool) []notification {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.notifications), func(n notification) bool {
		return !slices.ContainsFunc(n.Alerts, func(alert firedAlert) bool { return match(alert.Labels) })
	})
}

// tell fires an alert, and returns the receiver that is told of it.
func (a *alertmanager) tell(labels alertLabels) string {
	a.t.Helper()
	a.fire(labels)
	var told []notification
	a.await(fmt.Sprintf("a notification of %+v", labels), func() bool {
		told = a.matching(func(other alertLabels) bool { return other == labels })
		return len(told) > 0
	})
	return told[0].Receiver
}

// outageOf200Pools has one pool page every four seconds, and counts the notifications of the next six minutes too.
func (a *alertmanager) outageOf200Pools() int {
	began := time.Now()
	for i := range 200 {
		time.Sleep(time.Until(began.Add(time.Duration(i) * 4 * time.Second / speedUp)))
		a.fire(incidentOf(fmt.Sprint("pool-", i), "first"))
	}
	time.Sleep(6 * time.Minute / speedUp)
	return len(a.matching(func(labels alertLabels) bool { return labels.Outage == "first" }))
}

func incidentOf(pool, outage string) alertLabels {
	return alertLabels{Alertname: "NodeClaimDoctorIncident", Cluster: "prod", Pool: pool, Reason: "KubeletFlagUnknown", Outage: outage}
}

func TestOneFaultIn200PoolsIsOneNotification(t *testing.T) {
	t.Parallel()
	a := startAlertmanager(t, "alertname, pool", read(t, "../../charts/nodeclaim-doctor/files/alertmanager-route.yaml"))
	if sent := a.outageOf200Pools(); sent != 1 {
		t.Errorf("the outage took %d notifications", sent)
	}

	elsewhere := incidentOf("pool-0", "first")
	elsewhere.Cluster = "staging"
	for _, c := range []struct {
		name, receiver string
		labels         alertLabels
	}{
		{"a second outage in one of those pools", "on-call", incidentOf("pool-0", "second")},
		{"the same outage in another cluster", "on-call", elsewhere},
		{"a page with no outage", "on-call", incidentOf("old", "")},
		{"another page with no outage", "on-call", incidentOf("older", "")},
		{"a test page", "on-call", alertLabels{Alertname: "NodeClaimDoctorTestPage", Pool: "pool-0"}},
		{"an alert that only informs", "others", alertLabels{Alertname: "NodeClaimDoctorBrakeOn", Pool: "pool-0"}},
	} {
		if receiver := a.tell(c.labels); receiver != c.receiver {
			t.Errorf("%s went to %s, want %s", c.name, receiver, c.receiver)
		}
	}
}

func TestWithoutTheRouteOneFaultIsManyNotifications(t *testing.T) {
	for groupBy, least := range map[string]int{"alertname, pool": 200, "alertname": 3} {
		t.Run(groupBy, func(t *testing.T) {
			t.Parallel()
			if sent := startAlertmanager(t, groupBy, "").outageOf200Pools(); sent < least {
				t.Errorf("the outage took %d notifications, want at least %d", sent, least)
			} else {
				t.Log(sent, "notifications")
			}
		})
	}
}
