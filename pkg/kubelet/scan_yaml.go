package kubelet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/azureprovider"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/document"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/numbered"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/shell"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/tables"
)

// lastApplied repeats an object inside itself, as it once was.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// configVersion is the only version of KubeletConfiguration that kubelet reads.
const configVersion = "kubelet.config.k8s.io/v1beta1"

func (s *scanner) scanDocument(part document.Part, near bool) {
	before := len(s.found)
	s.scanNode(part.Root, near)
	line := part.TemplateLine()
	if line > 0 && (slices.ContainsFunc(s.found[before:], isGiven) || holdsSettings.MatchString(numbered.Join(part.Lines))) {
		s.add(Unexpanded, expression, "", line)
	}
}

func isGiven(s Setting) bool { return s.Kind == Flag || s.Kind == Field }

// scanNode walks a YAML or JSON document for the places where tools keep kubelet's settings.
func (s *scanner) scanNode(node *lenientyaml.Node, near bool) {
	if node.IsAlias() {
		return
	}
	switch kind := node.Text("kind"); {
	case kind == "KubeletConfiguration":
		if version := node.Get("apiVersion"); version != nil && version.Text() != configVersion {
			s.add(Field, "apiVersion", version.JSON(), version.ValueLine())
		}
		s.grouped(standalone, func() { s.scanConfig("", node) })
		return
	case node.Text("apiVersion") == configVersion && kind != "CredentialProviderConfig":
		s.add(Unparsed, "", "an object has the apiVersion of a KubeletConfiguration, and not its kind", node.Line)
	case kind == "EC2NodeClass":
		s.scanNodeClass(node, func(field *lenientyaml.Node) bool {
			isReserved := field.Key == "kubeReserved" || field.Key == "systemReserved"
			return (field.Key != "maxPods" || !isExpression(field)) && (!isReserved || !slices.ContainsFunc(field.Entries(), isExpression))
		})
	case kind == "AKSNodeClass":
		// The thresholds of image GC are judged with the class, since the provider supplies the one that is missing.
		// In its default mode it does not hand on cpuCFSQuotaPeriod.
		s.scanNodeClass(node, func(field *lenientyaml.Node) bool {
			if _, err := time.ParseDuration(field.Text()); err == nil && field.Key == "cpuCFSQuotaPeriod" {
				return false
			}
			return slices.Contains(azureprovider.KubeletFields(), field.Key) && !strings.HasPrefix(field.Key, "imageGC")
		})
	}
	near = near || slices.ContainsFunc(node.List(), namesKubelet)
	if near && node.Get("contentFrom") != nil {
		s.add(Unexpanded, "a file from a Secret", "", node.Get("contentFrom").Line)
	}
	for _, entry := range node.List() {
		s.scanEntry(entry, near)
	}
	if text := document.Text(node); len(text) > 1 || len(text) == 1 && (near || mayHoldSettings(text[0].Text)) {
		s.located(node, func() { s.scanText(text, near) })
	}
}

func (s *scanner) scanEntry(entry *lenientyaml.Node, near bool) {
	switch key := entry.Key; {
	case key == lastApplied, key == "managedFields", key == "openAPIV3Schema", key == "description":
	case key == "kubelet" && (entry.IsMapping() || entry.Text() == lenientyaml.Placeholder):
		s.grouped(platform, func() { s.scanKubeletSection(entry) })
	case key == "kubeletconfig" && entry.IsMapping(): // /configz
		s.grouped(running, func() { s.scanConfig("", entry) })
	case key == "kubeletExtraConfig": // eksctl
		s.grouped(platform, func() { s.scanConfig("", entry) })
	case key == "kubelet-arg", argumentsName.MatchString(key):
		s.grouped(platform, func() { s.scanArgumentsNode(entry) })
	default:
		s.scanNode(entry, near || strings.Contains(strings.ToLower(key), "kubelet"))
	}
}

// mayHoldSettings spares most one-line strings a scan.
func mayHoldSettings(text string) bool {
	return strings.Contains(strings.ToLower(text), "kubelet") || document.MayBePacked(text)
}

// namesKubelet is whether an entry says that its object is kubelet, or a file of kubelet's: as a name, a path, an image or a command.
func namesKubelet(entry *lenientyaml.Node) bool {
	if items := entry.Items(); items != nil && entry.Key == "command" {
		entry = items[0]
	}
	text := entry.Text()
	return strings.Contains(text, "kubelet") && !strings.ContainsAny(text, " \n") && !strings.HasPrefix(text, "-") && kubeletPath.MatchString(text)
}

// scanNodeClass adds the fields that Karpenter hands on to kubelet as they are.
func (s *scanner) scanNodeClass(class *lenientyaml.Node, handedOn func(*lenientyaml.Node) bool) {
	s.grouped(platform, func() {
		for _, field := range class.Get("spec", "kubelet").Entries() {
			if s.isKnownKey(field) && handedOn(field) && field.Key != "kind" && field.Key != "apiVersion" {
				s.scanField(field.Key, field, field.Line)
			}
		}
	})
}

// isKnownKey is whether an entry's key is written out. It adds any other as Unexpanded.
func (s *scanner) isKnownKey(entry *lenientyaml.Node) bool {
	if shell.HasPlaceholder(entry.Key) {
		s.addUnexpanded(entry.Key, entry.Line)
		return false
	}
	return true
}

// isExpression is whether a value is a formula, which the AWS provider works out for each instance type.
func isExpression(value *lenientyaml.Node) bool {
	return strings.ContainsAny(value.Text(), "(*/+_?") || strings.Contains(value.Text(), "vcpus")
}

// scanKubeletSection reads the kubelet key of nodeadm's NodeConfig, Talos and RKE.
func (s *scanner) scanKubeletSection(section *lenientyaml.Node) {
	if section.Text() != "" {
		s.addUnexpanded(section.Text(), section.Line)
	}
	for _, entry := range section.Entries() {
		switch entry.Key {
		case "flags", "extraArgs", "extra_args":
			s.scanArgumentsNode(entry)
		case "config", "extraConfig":
			s.scanConfig("", entry)
		default:
			if !section.IsAlias() {
				s.scanEntry(entry, true)
			}
		}
	}
}

// scanArgumentsNode reads flags as a string, a map, a list of strings, or a list of names and values.
func (s *scanner) scanArgumentsNode(node *lenientyaml.Node) {
	addFlag := func(name string, value *lenientyaml.Node, line int) {
		switch {
		case shell.HasPlaceholder(name):
			s.addUnexpanded(name, line)
		case !flagWord.MatchString("--"+flagKey(name)) || value.IsMapping():
			s.add(Unparsed, "", "kubelet's arguments hold an entry that is not a flag and its value", max(line, node.Line))
		default:
			s.located(value, func() { s.addFlag(name, value.Text(), line, onLine(value.ValueLine())) })
		}
	}
	if slices.Contains([]string{"object", "array", "string"}, node.Text("type")) {
		return // This is a schema of the arguments.
	}
	for _, entry := range node.Entries() {
		addFlag(entry.Key, entry, entry.Line)
	}
	var words []numbered.Line
	for _, item := range node.Items() {
		name, value, hasValue := strings.Cut(item.Text(), "=")
		switch {
		case item.IsMapping():
			addFlag(item.Text("name"), item.Get("value"), item.Get("name").ValueLine())
		case (hasValue || node.Key == "kubelet-arg") && !strings.HasPrefix(name, "-") && history(Flag, name) != nil:
			s.addFlag(name, value, item.ValueLine(), onLine(item.ValueLine()))
		default:
			words = append(words, document.Text(item)...)
		}
	}
	s.scanWords(words)
	s.located(node, func() { s.scanWords(document.Text(node)) })
}

// scanWords reads lines that hold nothing but arguments.
func (s *scanner) scanWords(lines []numbered.Line) {
	for i := range lines {
		lines[i].Text = shell.Uncomment(lines[i].Text)
	}
	sc := s.newScript(lines)
	sc.scanArguments(sc.input.Split())
}

// located runs a scan of a string, and gives the settings of a string folded over several lines their own lines.
func (s *scanner) located(node *lenientyaml.Node, scan func()) {
	from := len(s.found)
	scan()
	for i := from; i < len(s.found); i++ {
		if found := &s.found[i]; found.Line == node.ValueLine() && found.Name != "" {
			found.Line = node.Locate(found.Name)
		}
	}
}

// scanConfig adds the fields of a KubeletConfiguration, or of the object at a path within one.
func (s *scanner) scanConfig(path string, node *lenientyaml.Node) {
	if path == "" && node.Text() != "" {
		s.scanConfigText(node)
	}
	for _, entry := range node.Entries() {
		if path == "" && (entry.Key == "kind" || entry.Key == "apiVersion") || !s.isKnownKey(entry) {
			continue
		}
		s.scanField(strings.TrimPrefix(path+"."+entry.Key, "."), entry, entry.Line)
	}
}

// scanConfigText reads a string that stands in the place of a configuration. It may hold one, or only name its file.
func (s *scanner) scanConfigText(node *lenientyaml.Node) {
	text := document.Text(node)
	if root, _ := lenientyaml.Parse(text); root.IsMapping() && root.Get("kind") == nil {
		s.scanConfig("", root)
	} else if len(text) == 1 && shell.HasPlaceholder(node.Text()) {
		s.addUnexpanded(node.Text(), node.Line)
	} else {
		s.scanText(text, true)
	}
}

func (s *scanner) scanField(path string, value *lenientyaml.Node, line int) {
	s.addValue(Field, path, value.JSON(), line)
	switch typeOf(Field, path) {
	case tables.Object:
		s.scanConfig(path, value)
	case tables.List:
		for i, item := range value.Items() {
			s.scanField(fmt.Sprintf("%s[%d]", path, i), item, item.ValueLine())
		}
	case tables.Map:
		for _, entry := range value.Entries() {
			if !s.isKnownKey(entry) {
				continue
			}
			s.scanField(fmt.Sprintf("%s[%s]", path, entry.Key), entry, entry.Line)
			if path == "featureGates" {
				s.add(Gate, entry.Key, strings.Trim(entry.JSON(), `"`), entry.Line)
			}
		}
	}
}
