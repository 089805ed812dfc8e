package probe

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

const (
	// mostFacts bounds the records that make up a Host. The script sends a few dozen.
	mostFacts   = 200
	longestFact = 400
	// longestProxyFact has room for NO_PROXY.
	longestProxyFact = 2100
)

var kubeletVersion = regexp.MustCompile(`^Kubernetes (v\d+\.\d+\.\d+\S*)$`)

// provisioningUnits set a node up, and are "activating" while they do.
var provisioningUnits = []string{"nodeadm-config", "nodeadm-run", "aks-node-controller"}

// hostReader puts a Host together from the records that are not about files.
type hostReader struct {
	facts        int
	host         evidence.Host
	provisioning evidence.Provisioning
	lastWritten  time.Time
	path         pathReader
	processes    processTree
	// blocking names the units whose jobs kubelet waits for, and required those that it cannot start without.
	blocking, required []string
}

func (r *hostReader) read(kind, value string) {
	if r.facts++; r.facts > mostFacts {
		return
	}
	longest := longestFact
	if kind == "proxy" {
		longest = longestProxyFact
	}
	value = strings.TrimSpace(printable(value[:min(len(value), longest)]))
	switch kind {
	case "clock":
		r.host.Clock = unixTime(value)
	case "uptime":
		r.host.UptimeSeconds = number(value)
	case "kubelet":
		r.readKubelet(value)
	case "unit":
		r.readUnit(strings.Fields(value))
	case "blocks-kubelet":
		r.blocking = append(r.blocking, strings.TrimSuffix(value, ".service"))
	case "kubelet-requires":
		r.required = append(r.required, strings.TrimSuffix(value, ".service"))
	case "process":
		r.processes.read(value)
	case "space", "inodes":
		r.readDisk(kind, value)
	case "noexec":
		r.host.NoExec = append(r.host.NoExec, value)
	case "aks":
		if value == "running" {
			r.provisioning.Running = true
		} else if code, err := strconv.Atoi(value); err == nil {
			r.provisioning.ExitCode = &code
		}
	case "cloud-init":
		r.provisioning.CloudInit = value
		r.provisioning.Running = r.provisioning.Running || value == "running"
	case "user-data-ran":
		r.provisioning.UserDataRan = unixTime(value)
	case "written":
		if at := unixTime(value); at.After(r.lastWritten) {
			r.lastWritten = at
		}
	case "api":
		r.path.readAPIServer(value)
	case "lookup":
		r.path.readLookup(value)
	case "proxy":
		r.path.readProxy(value)
	}
}

func (r *hostReader) readUnit(fields []string) {
	if len(fields) != 7 {
		return
	}
	unit := evidence.Unit{
		Name: strings.TrimSuffix(fields[0], ".service"),
		Load: fields[1], Active: fields[2], Sub: fields[3], Result: strings.TrimPrefix(fields[4], "-"),
		Restarts: number(fields[5]), Skipped: fields[6] == "1",
	}
	r.host.Units = append(r.host.Units, unit)
	if slices.Contains(provisioningUnits, unit.Name) && unit.Active == "activating" && unit.Sub != "auto-restart" {
		r.provisioning.Running = true
	}
}

func (r *hostReader) readDisk(kind, value string) {
	percent, paths, _ := strings.Cut(value, " ")
	path, _, _ := strings.Cut(paths, " ")
	i := slices.IndexFunc(r.host.Disks, func(disk evidence.Disk) bool { return disk.Path == path })
	if i < 0 {
		i = len(r.host.Disks)
		r.host.Disks = append(r.host.Disks, evidence.Disk{Path: path})
	}
	if kind == "space" {
		r.host.Disks[i].UsedPercent = number(percent)
	} else {
		r.host.Disks[i].InodesPercent = number(percent)
	}
}

func (r *hostReader) readKubelet(line string) {
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "missing":
		r.host.KubeletMissing = true
	case "unrunnable":
		r.host.KubeletUnrunnable = rest
	case "absent":
		r.host.EnvironmentFileMissing = rest
	case "kubeconfig":
		r.host.Kubeconfig = rest
	case "provider":
		r.host.CredentialProviderMissing = rest
	case "port":
		r.host.PortHolder = rest
	case "unregistered":
		r.host.RegistrationOff = rest
	default:
		if found := kubeletVersion.FindStringSubmatch(line); found != nil {
			r.host.KubeletVersion = found[1]
		}
	}
}

func (r *hostReader) finish(bundle *evidence.Bundle) {
	gap := func(what, why string) { bundle.Gaps = append(bundle.Gaps, evidence.Gap{What: what, Why: why}) }
	if !r.lastWritten.IsZero() && !r.host.Clock.IsZero() {
		r.provisioning.IdleSeconds = new(max(0, int(r.host.Clock.Sub(r.lastWritten).Seconds())))
	}
	r.provisioning.Script, r.provisioning.Commands = r.processes.step()
	if !reflect.ValueOf(r.provisioning).IsZero() {
		r.host.Provisioning = &r.provisioning
	}
	if why := r.path.finish(&r.host); why != "" {
		gap("the API server's answer", why)
	}
	for i, unit := range r.host.Units {
		r.host.Units[i].BlocksKubelet = slices.Contains(r.blocking, unit.Name)
		r.host.Units[i].Required = slices.Contains(r.required, unit.Name)
	}
	if len(r.host.Units) == 0 {
		gap("unit states", "systemctl failed or did not answer in time")
	}
	if len(r.host.Disks) == 0 {
		gap("disk usage", "df failed or did not answer in time")
	}
	if r.host.KubeletVersion == "" && !r.host.KubeletMissing && r.host.KubeletUnrunnable == "" {
		gap("kubelet's version", "the binary failed or did not answer in time")
	}
	bundle.Host = &r.host
}

// unixTime reads seconds since 1970. What JSON could not hold is the zero time.
func unixTime(text string) time.Time {
	seconds, err := strconv.ParseUint(text, 10, 36)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}
