package kubelet

import (
	"strconv"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/tables"
)

// option is one value of a flag or a field, in the terms of the config file, so that one rule serves both.
type option struct {
	Setting
	// field is a path such as "evictionSoft" or "registerWithTaints[].effect", or a flag that has no field.
	field string
	// key is that of a map's entry or a list's item. It is empty for the map or the list itself.
	key, value string
	// malformed is whether a flag's entry lacks the sign between its key and its value.
	malformed bool
}

// flagFields holds the field of each flag that a rule is about.
var flagFields = map[string]string{
	"authorization-mode": "authorization.mode", "cgroup-root": "cgroupRoot", "cgroups-per-qos": "cgroupsPerQOS",
	"container-log-max-files": "containerLogMaxFiles", "container-log-max-size": "containerLogMaxSize",
	"cpu-cfs-quota-period": "cpuCFSQuotaPeriod", "cpu-manager-policy": "cpuManagerPolicy", "enforce-node-allocatable": "enforceNodeAllocatable",
	"event-burst": "eventBurst", "event-qps": "eventRecordQPS", "eviction-hard": "evictionHard", "eviction-minimum-reclaim": "evictionMinimumReclaim",
	"eviction-soft": "evictionSoft", "eviction-soft-grace-period": "evictionSoftGracePeriod", "hairpin-mode": "hairpinMode",
	"healthz-port": "healthzPort", "image-gc-high-threshold": "imageGCHighThresholdPercent", "image-gc-low-threshold": "imageGCLowThresholdPercent",
	"kube-api-burst": "kubeAPIBurst", "kube-api-qps": "kubeAPIQPS", "kube-reserved": "kubeReserved", "kube-reserved-cgroup": "kubeReservedCgroup",
	"logging-format": "logging.format", "max-open-files": "maxOpenFiles", "max-pods": "maxPods", "memory-manager-policy": "memoryManagerPolicy",
	"minimum-image-ttl-duration": "imageMinimumGCAge", "node-status-max-images": "nodeStatusMaxImages", "oom-score-adj": "oomScoreAdj",
	"pods-per-core": "podsPerCore", "port": "port", "read-only-port": "readOnlyPort", "registry-burst": "registryBurst", "registry-qps": "registryPullQPS",
	"reserved-cpus": "reservedSystemCPUs", "rotate-server-certificates": "serverTLSBootstrap", "runonce": "runOnce",
	"serialize-image-pulls": "serializeImagePulls", "system-cgroups": "systemCgroups", "system-reserved": "systemReserved",
	"system-reserved-cgroup": "systemReservedCgroup", "tls-cipher-suites": "tlsCipherSuites", "tls-min-version": "tlsMinVersion",
	"topology-manager-policy": "topologyManagerPolicy", "topology-manager-scope": "topologyManagerScope",
}

func optionsOf(s Setting) []option {
	switch {
	case s.Kind == Flag:
		return flagOptions(s)
	case s.Kind != Field:
		return nil
	case s.Value == "null" && (s.group.origin != standalone || !strings.HasSuffix(s.Name, "]")):
		// A field without a value is not set. An entry without one is empty, unless a provisioner merges it away.
		return nil
	}
	o := option{Setting: s, field: fieldIndex.ReplaceAllString(s.Name, "[]"), value: plainValue(s)}
	if field, ok := strings.CutSuffix(o.field, "[]"); ok {
		o.field, o.key = field, s.Name[strings.LastIndexByte(s.Name, '[')+1:len(s.Name)-1]
	}
	if s.Value == "[]" || s.Value == "{}" || s.Value == "null" {
		o.value = ""
	}
	return []option{o}
}

func flagOptions(s Setting) []option {
	whole := option{Setting: s, field: flagFields[flagKey(s.Name)], value: strings.Trim(s.Value, `"'`)}
	if whole.field == "" {
		whole.field = s.Name
	}
	fieldType := typeOf(Field, whole.field)
	if whole.value == "" && fieldType == tables.Bool {
		whole.value = "true"
	}
	if fieldType != tables.Map && fieldType != tables.List {
		return []option{whole}
	}
	items := strings.NewReplacer(`\<`, "<", `"`, "", "'", "").Replace(whole.value)
	if s.group.origin == running {
		items = strings.Trim(items, "[]")
	}
	if !isLiteral(strings.ReplaceAll(items, "<", "=")) {
		return []option{whole}
	}
	sign := "="
	if whole.field == "evictionHard" || whole.field == "evictionSoft" {
		sign = "<"
	}
	whole.value = ""
	options := []option{whole}
	for i, item := range strings.FieldsFunc(items, func(r rune) bool { return r == ',' }) {
		o := option{Setting: s, field: whole.field, key: strconv.Itoa(i), value: item}
		if fieldType == tables.Map {
			key, value, found := strings.Cut(item, sign)
			o.key, o.value, o.malformed = strings.TrimSpace(key), strings.TrimSpace(value), !found
		}
		options = append(options, o)
	}
	return options
}

// typeOf returns the type that a flag or a field last had, or "".
func typeOf(kind Kind, name string) tables.Type {
	h := history(kind, name)
	return h[h.Last()].Type
}

// isValidated is whether some value of a flag or a field is known to stop kubelet.
func isValidated(kind Kind, name string) bool {
	if t := typeOf(kind, name); t != tables.String && t != tables.Any && t != "" {
		return true
	}
	field := optionsOf(Setting{Kind: kind, Name: name})[0].field
	return valueRules[field] != nil || combinationRules[field] != nil
}
