package kubelet

import (
	"crypto/tls"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/utils/cpuset"
	netutils "k8s.io/utils/net"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/tables"
)

// valueRule says what a value must be, as in "must be from 0 to 100", or returns "" if kubelet takes it.
type valueRule func(option) string

var (
	notNegative = between(0, math.MaxInt32)
	effects     = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}
	signals     = []string{
		"memory.available", "allocatableMemory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
		"containerfs.available", "containerfs.inodesFree", "pid.available",
	}
	reservable = []string{"cpu", "memory", "ephemeral-storage", "pid"}
)

// valueRules holds what kubelet requires of each field at start, whatever its other settings and its host.
var valueRules = map[string]valueRule{
	"imageGCHighThresholdPercent": between(0, 100), "imageGCLowThresholdPercent": between(0, 100),
	"healthzPort": between(0, 65535), "port": between(0, 65535), "readOnlyPort": between(0, 65535),
	"iptablesDropBit": between(0, 31), "iptablesMasqueradeBit": between(0, 31), "oomScoreAdj": between(-1000, 1000),
	"maxPods": notNegative, "podsPerCore": notNegative, "eventRecordQPS": notNegative, "eventBurst": notNegative,
	"kubeAPIQPS": notNegative, "kubeAPIBurst": notNegative, "registryPullQPS": notNegative, "registryBurst": notNegative,
	"nodeLeaseDurationSeconds": notNegative, "maxOpenFiles": between(0, math.MaxInt64), "nodeStatusMaxImages": between(-1, math.MaxInt32),
	"containerLogMaxFiles": between(2, math.MaxInt32), "containerLogMaxWorkers": between(1, math.MaxInt32),
	"maxParallelImagePulls": between(1, math.MaxInt32), "tracing.samplingRatePerMillion": between(0, 1_000_000),
	"memoryThrottlingFactor": between(0, 1),

	"imageMaximumGCAge": lasting(0, 0), "containerLogMonitorInterval": lasting(3*time.Second, 0),
	"cpuCFSQuotaPeriod":                          lasting(time.Microsecond, time.Second),
	"crashLoopBackOff.maxContainerRestartPeriod": lasting(time.Second, 5*time.Minute),
	"shutdownGracePeriod":                        shutdownPeriod, "shutdownGracePeriodCriticalPods": shutdownPeriod,

	"authorization.mode":  oneOf("Webhook", "AlwaysAllow"),
	"cpuManagerPolicy":    oneOf("none", "static"),
	"hairpinMode":         oneOf("promiscuous-bridge", "hairpin-veth", "none"),
	"logging.format":      oneOf("text", "json"),
	"memoryManagerPolicy": oneOf("None", "Static"),
	"tlsMinVersion":       oneOf("VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"),
	"--cloud-provider":    oneOf("external"),

	"configMapAndSecretChangeDetectionStrategy": oneOf("Get", "Cache", "Watch"),
	"imagePullCredentialsVerificationPolicy":    oneOf("NeverVerify", "NeverVerifyPreloadedImages", "NeverVerifyAllowlistedImages", "AlwaysVerify"),
	"memorySwap.swapBehavior":                   oneOf("NoSwap", "LimitedSwap"),
	"topologyManagerPolicy":                     oneOf("none", "best-effort", "restricted", "single-numa-node"),
	"topologyManagerScope":                      oneOf("container", "pod"),
	"enforceNodeAllocatable":                    oneOf("none", "pods", "system-reserved", "kube-reserved", "system-reserved-compressible", "kube-reserved-compressible"),

	"evictionHard": keyed(signals, threshold), "evictionSoft": keyed(signals, threshold),
	"evictionSoftGracePeriod": keyed(signals, lasting(0, 0)), "evictionMinimumReclaim": keyed(signals, reclaim),
	"kubeReserved": keyed(reservable, quantity), "systemReserved": keyed(reservable, quantity),

	"containerLogMaxSize": must("be a quantity, such as 50Mi", func(text string) bool { _, err := resource.ParseQuantity(text); return err == nil }),
	"reservedSystemCPUs":  must("be a list of CPUs, such as 0-1,4", func(text string) bool { _, err := cpuset.Parse(text); return err == nil }),
	"tlsCipherSuites":     cipherSuite,
	"runOnce":             must("be false", func(text string) bool { on, _ := strconv.ParseBool(text); return !on }),
	"--node-ip":           must("be an IP address, or one of each family", isNodeIP),

	"--register-with-taints":      must("list taints as key=value:effect, with an effect of "+strings.Join(effects, ", "), isTaintList),
	"registerWithTaints[].effect": oneOf(effects...),
	"registerWithTaints[].key":    must("be a valid label key", func(text string) bool { return len(content.IsLabelKey(text)) == 0 }),
	"registerWithTaints[].value":  must("be a valid label value", func(text string) bool { return len(content.IsLabelValue(text)) == 0 }),
}

// validatedFrom holds the first minor that is known to apply a rule, for the rules that older ones lack or may lack.
var validatedFrom = map[string]int{
	"--cloud-provider": 31, "--node-ip": 31, "memorySwap.swapBehavior": 31, "registerWithTaints[].effect": 31, "registerWithTaints[].key": 31,
	"registerWithTaints[].value": 31, "runOnce": 32, "containerLogMonitorInterval": 31, "containerLogMaxWorkers": 31,
}

func (j judge) validate(o option) Problem {
	rule, isCollection := valueRules[o.field], slices.Contains([]tables.Type{tables.List, tables.Map}, typeOf(Field, o.field))
	if rule == nil || j.minor < validatedFrom[o.field] || o.key == "" && (o.value == "" || isCollection) || !isLiteral(o.key) {
		return Problem{}
	}
	if o.malformed {
		return Problem{Severity: Breaks, Message: "has an entry without its value", Replacement: "Write thresholds as signal<value, and others as key=value."}
	}
	if message := rule(o); message != "" {
		return Problem{Severity: Breaks, Message: message, Replacement: "Correct the value."}
	}
	return Problem{}
}

// must passes a value that is not written out.
func must(what string, valid func(string) bool) valueRule {
	return func(o option) string {
		if !isLiteral(o.value) || valid(o.value) {
			return ""
		}
		return "must " + what
	}
}

func between(least, most int64) valueRule {
	return must(fmt.Sprintf("be from %d to %d", least, most), func(text string) bool {
		n, err := strconv.ParseFloat(text, 64)
		return err != nil || n >= float64(least) && n <= float64(most)
	})
}

// lasting takes 0 for no upper bound.
func lasting(least, most time.Duration) valueRule {
	what := "be a duration of at least " + least.String()
	if most > 0 {
		what += " and at most " + most.String()
	}
	return must(what, func(text string) bool {
		d, err := time.ParseDuration(text)
		return err == nil && d >= least && (most == 0 || d <= most)
	})
}

func oneOf(choices ...string) valueRule {
	return must("be one of "+strings.Join(choices, ", "), func(text string) bool { return text == "" || slices.Contains(choices, text) })
}

func keyed(keys []string, rule valueRule) valueRule {
	return func(o option) string {
		if !slices.Contains(keys, o.key) {
			return "may name only " + strings.Join(keys, ", ")
		}
		return rule(o)
	}
}

var (
	shutdownPeriod = must("be 0 or at least 1s", func(text string) bool {
		d, _ := time.ParseDuration(text) // Its type was checked.
		return d == 0 || d >= time.Second
	})
	quantity = must("have quantities that are not negative, such as 500Mi", func(text string) bool {
		q, err := resource.ParseQuantity(text)
		return err == nil && q.Sign() >= 0
	})
	threshold = must("have thresholds that are a quantity above 0, such as 500Mi, or a percentage up to 100%", func(text string) bool {
		amount, isPercent, ok := parseAmount(text)
		return ok && (isPercent && amount >= 0 && amount <= 100 || !isPercent && amount > 0)
	})
	reclaim = must("have amounts that are a quantity, such as 500Mi, or a percentage above 0%", func(text string) bool {
		amount, isPercent, ok := parseAmount(text)
		return ok && (amount > 0 || amount == 0 && !isPercent)
	})
)

func parseAmount(text string) (amount float64, isPercent, ok bool) {
	if strings.HasSuffix(text, "%") {
		amount, err := strconv.ParseFloat(strings.TrimRight(text, "%"), 32)
		return amount, true, err == nil
	}
	q, err := resource.ParseQuantity(text)
	return q.AsApproximateFloat64(), false, err == nil
}

// cipherSuite names the one at fault, since the list is long.
func cipherSuite(o option) string {
	return must(fmt.Sprintf("name Go's suites, not %.50q", o.value), isCipherSuite)(o)
}

func isCipherSuite(name string) bool {
	// Kubelet also takes the names that the ChaCha20 suites once had.
	return slices.ContainsFunc(append(tls.CipherSuites(), tls.InsecureCipherSuites()...), func(suite *tls.CipherSuite) bool {
		return suite.Name == name || strings.HasSuffix(name, "CHACHA20_POLY1305") && suite.Name == name+"_SHA256"
	})
}

// isNodeIP knows that kubelet passes over an address that does not parse, unless it is left with none.
func isNodeIP(list string) bool {
	var addresses []net.IP
	for text := range strings.SplitSeq(list, ",") {
		if address := netutils.ParseIPSloppy(strings.TrimSpace(text)); address != nil {
			addresses = append(addresses, address)
		}
	}
	return len(addresses) < 2 || len(addresses) == 2 && netutils.IsIPv6(addresses[0]) != netutils.IsIPv6(addresses[1])
}

func isTaintList(list string) bool {
	for taint := range strings.SplitSeq(list, ",") {
		pair, effect, _ := strings.Cut(taint, ":")
		key, value, _ := strings.Cut(pair, "=")
		if !slices.Contains(effects, effect) || len(content.IsLabelKey(key))+len(content.IsLabelValue(value)) > 0 {
			return false
		}
	}
	return true
}
