package karpenter

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// This file says which labels a machine can have. It follows computeRequirements in each provider's pkg/providers/instancetype,
// and goes by the form of a value wherever a cloud may add new ones.

// domain is the values that a label can have.
type domain struct {
	// values lists them all. Without it, has tells and form describes them.
	values []string
	has    func(string) bool
	form   string
	// numeric labels are whole numbers from least.
	numeric bool
	least   int
	// always is whether every machine has the label.
	always bool
	// offered is whether one instance type comes with several values. Karpenter counts them all towards minValues.
	offered bool
}

func (d domain) allows(value string) bool {
	switch {
	case d.values != nil:
		return slices.Contains(d.values, value)
	case d.numeric:
		n, err := strconv.Atoi(value)
		return err == nil && n >= d.least && strconv.Itoa(n) == value
	}
	return d.has == nil || d.has(value)
}

func (d domain) String() string {
	if d.numeric {
		return "a whole number from " + strconv.Itoa(d.least)
	}
	return cmp.Or(d.form, strings.Join(d.values, " or "))
}

func (d domain) everywhere() domain { d.always = true; return d }
func (d domain) several() domain    { d.offered = true; return d }

func listed(values ...string) domain { return domain{values: values} }
func from(least int) domain          { return domain{numeric: true, least: least} }
func like(form, pattern string) domain {
	return domain{form: form, has: regexp.MustCompile(pattern).MatchString}
}

const (
	aws   = "karpenter.k8s.aws/"
	azure = "karpenter.azure.com/"
	aks   = "kubernetes.azure.com/"
)

var (
	boolean    = listed("true", "false")
	lowerCase  = like("in lower case", `^[^A-Z]*$`)
	twoArchs   = listed(karpv1.ArchitectureAmd64, karpv1.ArchitectureArm64).everywhere()
	twoSystems = listed("linux", "windows").everywhere()
	azureSize  = like("a size such as Standard_D4s_v5", `^(?:Standard|Basic)_[A-Z]`).everywhere()

	awsRegion = regexp.MustCompile(`^[a-z]+(?:-[a-z]+)+-\d+`)
)

// domains holds the labels of each kind of NodeClass. Those of "" hold for any other provider.
var domains = map[string]map[string]domain{
	"": {
		corev1.LabelArchStable: listed("amd64", "arm64", "arm", "386", "ppc64le", "s390x", "riscv64", "loong64").everywhere(),
		corev1.LabelOSStable:   twoSystems.several(),
		// Another provider may have types of its own, but not these in another spelling.
		karpv1.CapacityTypeLabelKey: domain{form: "spelled on-demand, spot or reserved", has: func(value string) bool {
			plain := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(value))
			return !slices.Contains([]string{"ondemand", "spot", "reserved"}, plain) || slices.Contains([]string{"on-demand", "spot", "reserved"}, value)
		}}.everywhere().several(),
	},
	"EC2NodeClass": {
		corev1.LabelArchStable: twoArchs, corev1.LabelOSStable: twoSystems,
		karpv1.CapacityTypeLabelKey:    listed("on-demand", "spot", "reserved").everywhere().several(),
		corev1.LabelInstanceTypeStable: like("a type such as m5.large", `^[a-z][a-z0-9-]*\.[a-z0-9-]+$`).everywhere(),
		corev1.LabelTopologyZone:       like("a zone such as us-east-1a", awsRegion.String()+`[a-z-]`).everywhere().several(),
		corev1.LabelTopologyRegion:     like("a region such as us-east-1", awsRegion.String()+`$`).everywhere(),

		aws + "instance-category": like("letters in lower case, such as m", `^[a-z]+$`),
		aws + "instance-family":   like("a family such as m5", `^[a-z][a-z-]*\d[a-z0-9-]*$|^mac-`).everywhere(),
		aws + "instance-size":     like("a size such as 2xlarge", `^[a-z0-9-]+$`).everywhere(),
		aws + "instance-cpu":      from(1).everywhere(), aws + "instance-memory": from(1).everywhere(), aws + "instance-generation": from(1),
		aws + "instance-gpu-count": from(0), aws + "instance-gpu-memory": from(0), aws + "instance-accelerator-count": from(0),
		aws + "instance-local-nvme": from(0), aws + "instance-ebs-bandwidth": from(0), aws + "instance-network-bandwidth": from(0),
		aws + "instance-cpu-sustained-clock-speed-mhz": from(0),
		aws + "instance-cpu-manufacturer":              lowerCase, aws + "instance-hypervisor": lowerCase,
		aws + "instance-gpu-name": lowerCase, aws + "instance-gpu-manufacturer": lowerCase,
		aws + "instance-accelerator-name": lowerCase, aws + "instance-accelerator-manufacturer": lowerCase,
		aws + "instance-capability-flex": boolean, aws + "instance-encryption-in-transit-supported": boolean,
		aws + "instance-tenancy": listed("default", "dedicated").several(),
	},
	"AKSNodeClass": {
		corev1.LabelArchStable: twoArchs, corev1.LabelOSStable: listed("linux").everywhere(),
		karpv1.CapacityTypeLabelKey:    listed("on-demand", "spot").everywhere().several(),
		corev1.LabelInstanceTypeStable: azureSize, azure + "sku-name": azureSize,
		corev1.LabelTopologyZone:   like("a zone such as westus2-1, or 0", `^(?:[a-z0-9]+-\d+|0|)$`).several(),
		corev1.LabelTopologyRegion: like("a region such as westus2", `^[^-]+$`),

		azure + "sku-family": like("one capital letter, such as D", `^[A-Z]$`).everywhere(),
		azure + "sku-cpu":    from(1).everywhere(), azure + "sku-memory": from(1).everywhere(), aks + "sku-cpu": from(1), aks + "sku-memory": from(1),
		azure + "sku-version": from(1), azure + "sku-gpu-count": from(0), azure + "sku-storage-ephemeralos-maxsize": from(0),
		azure + "sku-gpu-manufacturer":       lowerCase,
		azure + "sku-networking-accelerated": boolean, azure + "sku-storage-premium-capable": boolean, azure + "sku-storage-ultra-ssd": boolean.several(),
		azure + "placement-scope": listed("zonal", "regional").several(),
	},
}

// label is a key and its value.
type label struct{ key, value string }

var (
	// awsFamily is the provider's pattern for the category and the generation.
	awsFamily = regexp.MustCompile(`^([a-z]+)(?:-[0-9]+tb)?([0-9]+)`)
	// awsSize matches the types whose size tells their CPUs: 2 for large, and 4 for each xlarge.
	awsSize = regexp.MustCompile(`^(?:[cmr][5-9]|t[34])[a-z-]*\.(\d{0,3})(x?)large$`)
	// azureCPUs matches the sizes whose number is that of their CPUs.
	azureCPUs = regexp.MustCompile(`^Standard_[DEF](\d+)[a-z]*_v[3-6]$`)
	// azureName finds a size's family, its features and its version.
	azureName = regexp.MustCompile(`^Standard_([A-Z])([A-Z]*)[0-9]+(?:-[0-9]+)?([a-z]*).*?(?:_v([0-9]))?(?:_Promo)?$`)
)

// awsFamilies holds the families in the AWS provider's reference of instance types, by the maker of their CPU. Nothing is assumed of others.
var awsFamilies = map[string][]string{
	"aws": strings.Fields(`a1 c6g c6gd c6gn c7g c7gd c7gn c8g c8gb c8gd c8gn c9g c9gd g5g hpc7g i4g i8g i8ge im4gn is4gen m6g m6gd m7g m7gd m8g m8gb m8gd
		m8gn m9g m9gd r6g r6gd r7g r7gd r8g r8gb r8gd r8gn t4g x2gd x8g`),
	"amd": strings.Fields(`c5a c5ad c6a c7a c8a f2 g4ad g5 g6 g6e g6f gr6 gr6f hpc6a hpc7a hpc8a inf2 m5a m5ad m6a m7a m8a m8azn p5 p5e r5a r5ad r6a r7a r8a
		t3a x8aedz`),
	"intel": strings.Fields(`c1 c3 c4 c5 c5d c5n c6i c6id c6in c7i c7i-flex c8i c8i-flex c8ib c8id c8in c8ine d2 d3 d3en dl2q g4dn g7 g7e h1 hpc6id i2 i3 i3en
		i4i i7i i7ie inf1 m1 m2 m3 m4 m5 m5d m5dn m5n m5zn m6i m6id m6idn m6in m7i m7i-flex m8i m8i-flex m8ib m8id m8idb m8idn m8in m8ine p3dn p4d p4de p5en
		p6-b200 p6-b300 r3 r4 r5 r5b r5d r5dn r5n r6i r6id r6idn r6in r7i r7iz r8i r8i-flex r8ib r8id r8idb r8idn r8in t1 t2 t3 trn1 trn1n trn2 u-3tb1 u-6tb1
		u7i-6tb u7i-8tb u7i-12tb u7in-16tb u7in-24tb u7in-32tb vt1 x1 x1e x2idn x2iedn x2iezn x8i z1d`),
}

func makerOf(family string) string {
	for maker, families := range awsFamilies {
		if slices.Contains(families, family) {
			return maker
		}
	}
	return ""
}

// implied returns the other labels that every machine with a label has.
func implied(class string, l label) []label {
	var direct []label
	switch class {
	case "EC2NodeClass":
		direct = impliedOnAWS(l)
	case "AKSNodeClass":
		direct = impliedOnAzure(l)
	}
	all := direct
	for _, next := range direct {
		all = append(all, implied(class, next)...)
	}
	return all
}

func impliedOnAWS(l label) []label {
	switch l.key {
	case corev1.LabelInstanceTypeStable:
		family, size, _ := strings.Cut(l.value, ".")
		labels := []label{{aws + "instance-family", family}, {aws + "instance-size", size}}
		if m := awsSize.FindStringSubmatch(l.value); m != nil && makerOf(family) != "" {
			times, _ := strconv.Atoi(cmp.Or(m[1], "1")) // The pattern admits only digits.
			labels = append(labels, label{aws + "instance-cpu", strconv.Itoa(times * map[string]int{"": 2, "x": 4}[m[2]])})
		}
		return labels
	case aws + "instance-family":
		var labels []label
		if m := awsFamily.FindStringSubmatch(l.value); m != nil {
			labels = []label{{aws + "instance-category", m[1]}, {aws + "instance-generation", m[2]}}
		}
		if maker := makerOf(l.value); maker != "" {
			labels = append(labels, label{aws + "instance-cpu-manufacturer", maker})
		}
		return labels
	case aws + "instance-cpu-manufacturer":
		return map[string][]label{"aws": {arm64}, "amd": {amd64}, "intel": {amd64}}[l.value]
	case corev1.LabelOSStable:
		return map[string][]label{"windows": {amd64}}[l.value]
	case corev1.LabelTopologyZone:
		return []label{{corev1.LabelTopologyRegion, awsRegion.FindString(l.value)}}
	}
	return nil
}

var amd64, arm64 = label{corev1.LabelArchStable, karpv1.ArchitectureAmd64}, label{corev1.LabelArchStable, karpv1.ArchitectureArm64}

func impliedOnAzure(l label) []label {
	switch l.key {
	case corev1.LabelInstanceTypeStable:
		return []label{{azure + "sku-name", l.value}}
	case aks + "sku-cpu", aks + "sku-memory":
		return []label{{azure + strings.TrimPrefix(l.key, aks), l.value}}
	case azure + "sku-name":
		m := azureName.FindStringSubmatch(l.value)
		if m == nil {
			return nil
		}
		labels := []label{{azure + "sku-family", m[1]}}
		if m[4] != "" {
			labels = append(labels, label{azure + "sku-version", m[4]})
		}
		if cpus := azureCPUs.FindStringSubmatch(l.value); cpus != nil {
			labels = append(labels, label{azure + "sku-cpu", cpus[1]})
		}
		// In these series, Azure marks an Arm CPU with a p. Some GPU sizes have one without it.
		if strings.ContainsAny(m[1], "BDEF") && m[2] == "" && m[4] <= "6" {
			labels = append(labels, map[bool]label{true: arm64, false: amd64}[strings.Contains(m[3], "p")])
		}
		return labels
	}
	return nil
}
