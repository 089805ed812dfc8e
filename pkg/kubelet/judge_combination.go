package kubelet

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// combinationRule says what a value needs of the other settings, as in "needs cgroupRoot", or returns "" if they suit it.
type combinationRule func(option, *view) string

// combinationRules holds what kubelet requires at start of one field, given the others.
var combinationRules = map[string]combinationRule{
	"evictionSoft": func(o option, v *view) string {
		// Kubelet drops these two thresholds.
		return when(o.key != "" && o.value != "0%" && o.value != "100%" && v.entry("evictionSoftGracePeriod", o.key) == "",
			"needs a grace period for "+o.key+" in evictionSoftGracePeriod")
	},
	"imageGCLowThresholdPercent": func(o option, v *view) string {
		high := number(v.value("imageGCHighThresholdPercent"), 85)
		return when(number(o.value, 0) >= high, "must be less than imageGCHighThresholdPercent, which is "+strconv.Itoa(high))
	},
	"imageGCHighThresholdPercent": func(o option, v *view) string {
		// Where one group sets both, the rule above reports them.
		low := number(v.value("imageGCLowThresholdPercent"), 80)
		return when(v.layers[0].fields["imageGCLowThresholdPercent"] == nil && number(o.value, 100) <= low,
			"must be more than imageGCLowThresholdPercent, which is "+strconv.Itoa(low))
	},
	"imageMaximumGCAge": func(o option, v *view) string {
		age := duration(o.value, 0)
		return when(age > 0 && age <= duration(v.value("imageMinimumGCAge"), 2*time.Minute), "must be more than imageMinimumGCAge, which is 2m unless set")
	},
	"shutdownGracePeriodCriticalPods": func(o option, v *view) string {
		return when(duration(o.value, 0) > duration(v.value("shutdownGracePeriod"), 0), "must not be more than shutdownGracePeriod")
	},
	"shutdownGracePeriod": func(o option, v *view) string {
		if duration(o.value, 0) == 0 {
			return ""
		}
		return cmp.Or(v.needsGate("GracefulNodeShutdown"),
			when(len(v.values("shutdownGracePeriodByPodPriority")) > 0, "cannot be set with shutdownGracePeriodByPodPriority"))
	},
	"maxParallelImagePulls": func(o option, v *view) string {
		return when(number(o.value, 0) > 1 && v.value("serializeImagePulls") == "true", "must be 1 while serializeImagePulls is true")
	},
	"systemCgroups": func(o option, v *view) string {
		return when(o.value != "" && v.value("cgroupRoot") == "", "needs cgroupRoot")
	},
	"reservedSystemCPUs": func(o option, v *view) string {
		return when(o.value != "" && v.value("systemReservedCgroup")+v.value("kubeReservedCgroup") != "", "cannot be set with systemReservedCgroup or kubeReservedCgroup")
	},
	"cgroupsPerQOS": func(o option, v *view) string {
		enforced := slices.ContainsFunc(v.values("enforceNodeAllocatable"), func(what string) bool { return what != "none" && what != "" })
		return when(o.value == "false" && (enforced || !v.isSet("enforceNodeAllocatable")), "must be true unless enforceNodeAllocatable is set and empty")
	},
	"enforceNodeAllocatable": func(o option, v *view) string {
		if owner, _, ok := strings.Cut(o.value, "-reserved"); ok {
			return when(v.value(owner+"ReservedCgroup") == "", "needs "+owner+"ReservedCgroup")
		}
		return when(o.value == "none" && len(v.values("enforceNodeAllocatable")) > 1, "cannot list none with anything else")
	},
	"cpuManagerPolicy": func(o option, v *view) string {
		return when(o.value == "static" && v.value("reservedSystemCPUs")+v.entry("kubeReserved", "cpu")+v.entry("systemReserved", "cpu") == "",
			"is static, and then needs CPU in kubeReserved, systemReserved or reservedSystemCPUs")
	},
	"memoryManagerPolicy": func(o option, v *view) string {
		return when(o.value == "Static" && !v.isSet("reservedMemory") && !v.isSet("--reserved-memory"), "is Static, and then needs reservedMemory")
	},

	"cpuCFSQuotaPeriod":    gated("CustomCPUCFSQuotaPeriod", func(text string) bool { return duration(text, 0) != 100*time.Millisecond }),
	"enableSystemLogQuery": gated("NodeLogQuery", isTrue),
	"serverTLSBootstrap":   gated("RotateKubeletServerCertificate", isTrue),

	"crashLoopBackOff.maxContainerRestartPeriod": gated("KubeletCrashLoopBackOffMax", isAnything),
	"imagePullCredentialsVerificationPolicy":     gated("KubeletEnsureSecretPulledImages", isAnything),
	"memorySwap.swapBehavior":                    gated("NodeSwap", isAnything),
}

// platformSupplies lists the fields whose needs provisioners meet of their own accord: they reserve CPU, and name cgroups.
var platformSupplies = []string{"cpuManagerPolicy", "enforceNodeAllocatable", "systemCgroups", "cgroupsPerQOS"}

func gated(gate string, needsIt func(value string) bool) combinationRule {
	return func(o option, v *view) string {
		if o.value == "" || !needsIt(o.value) {
			return ""
		}
		return v.needsGate(gate)
	}
}

func isTrue(text string) bool { return text == "true" }
func isAnything(string) bool  { return true }

func when(broken bool, message string) string {
	if broken {
		return message
	}
	return ""
}

func number(text string, otherwise int) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return otherwise
}

func duration(text string, otherwise time.Duration) time.Duration {
	if d, err := time.ParseDuration(text); err == nil {
		return d
	}
	return otherwise
}

// combine judges an option with the rest of its group. Another group may be for the same node, so it gets the benefit of the doubt.
func (j judge) combine(o option) Problem {
	rule := combinationRules[o.field]
	supplied := o.group.origin == running || o.group.origin == platform && slices.Contains(platformSupplies, o.field)
	if rule == nil || supplied || !isLiteral(o.key) || !isLiteral(o.value) {
		return Problem{}
	}
	own := view{judge: j, file: o.File, layers: []*config{j.configs.of(o.Setting)}}
	message := rule(o, &own)
	if own.unsure {
		return Problem{}
	}
	if message == "" {
		return j.clash(o, rule, &own)
	}
	problem := Problem{Severity: Breaks, Message: message, Replacement: correctEither}
	if j.configs.mayLackPart(o) {
		problem.Severity = Doubtful
	}
	for _, other := range j.configs.setting(own.missing) {
		both := view{judge: j, file: o.File, layers: []*config{own.layers[0], other}}
		if other.fields[o.field] != nil || rule(o, &both) != "" && !both.unsure {
			continue
		}
		if !own.layers[0].isWhole || !other.isWhole {
			return Problem{}
		}
		problem.Severity = Doubtful
	}
	return problem
}

const correctEither = "Correct it, or the setting that it depends on."

// clash is for an option that suits its own group, and not another that may be for the same node.
func (j judge) clash(o option, rule combinationRule, own *view) Problem {
	for _, other := range j.configs.setting(own.missing) {
		both := view{judge: j, file: o.File, layers: []*config{own.layers[0], other}}
		if message := rule(o, &both); message != "" && !both.unsure && other.fields[o.field] == nil && (!own.layers[0].isWhole || !other.isWhole) {
			return Problem{Severity: Clashes, Message: message, Replacement: correctEither}
		}
	}
	return Problem{}
}
