package evidence

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/lenientyaml"
)

const signingRequestKind = "CertificateSigningRequest"

// relevantKind matches the kinds that have a part in a node's joining. A Pod's Ready says nothing of it.
var relevantKind = regexp.MustCompile(`^(?:Node|NodeClaim|NodePool|\w+NodeClass|\w*Machine(?:Pool)?|KubeadmConfig|CertificateSigningRequest)$`)

// isNodeKind is whether an object of the kind stands for one node. Tables write the kind in lower case.
func isNodeKind(kind string) bool {
	return strings.EqualFold(kind, "Node") || strings.EqualFold(kind, "NodeClaim") || strings.EqualFold(kind, "Machine")
}

// field finds a key in the spec, in the status or, as in a fragment and in a described Node, at the top.
func field(document *lenientyaml.Node, path ...string) *lenientyaml.Node {
	return cmp.Or(document.Get("spec").Get(path...), document.Get("status").Get(path...), document.Get(path...))
}

func readObject(document *lenientyaml.Node) (Object, bool) {
	object := Object{
		Kind:       kindOf(document),
		Name:       cmp.Or(document.Text("metadata", "name"), document.Text("name")),
		Line:       document.Line,
		Created:    parseTime(cmp.Or(document.Text("metadata", "creationtimestamp"), document.Text("creationtimestamp"))),
		ProviderID: field(document, "providerid").Text(),
		Conditions: readConditions(cmp.Or(field(document, "conditions"), document)),
		Version:    cmp.Or(field(document, "nodeinfo", "kubeletversion"), document.Get("systeminfo", "kubeletversion"), document.Get("spec", "version")).Text(),
	}
	switch object.Kind {
	case signingRequestKind:
		readSigningRequest(document, &object)
	case "EC2NodeClass":
		object.Bootstrap = readBootstrap(document)
	case "NodeClaim":
		object.Taints = readTaints(field(document, "startuptaints"))
	case "Node", "":
		object.Taints = readTaints(cmp.Or(field(document, "startuptaints"), field(document, "taints")))
	}
	if object.Kind == "" {
		return object, len(object.Conditions) > 0 || len(object.Taints) > 0 || object.ProviderID != ""
	}
	// A kind and a name alone are a reference to an object, such as a nodeClassRef.
	hasBody := len(object.Conditions) > 0 || len(object.Taints) > 0 || object.ProviderID != "" || object.Version != "" || object.Request != nil || object.Bootstrap != nil ||
		cmp.Or(document.Get("metadata"), document.Get("spec"), document.Get("roles")) != nil
	return object, hasBody && relevantKind.MatchString(object.Kind)
}

// kindOf also knows the kinds that kubectl describes without naming, by the fields that only they have.
func kindOf(document *lenientyaml.Node) string {
	has := func(keys ...string) bool {
		for _, key := range keys {
			if field(document, key) != nil {
				return true
			}
		}
		return false
	}
	switch kind := document.Text("kind"); {
	case kind != "":
		return kind
	case has("requestinguser", "signername"):
		return signingRequestKind
	case has("containers", "containerstatuses", "qosclass"):
		return "Pod"
	case has("roles", "systeminfo", "daemonendpoints"):
		return "Node"
	case has("amifamily", "amiselectorterms"):
		return "EC2NodeClass"
	}
	return ""
}

var conditionType = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)

// readConditions reads the fields in written order and ignores their nesting,
// since kubectl describe marks no boundary between conditions and pasting spoils indentation.
func readConditions(parent *lenientyaml.Node) []Condition {
	var conditions []Condition
	var current Condition
	seen := map[string]bool{}
	finish := func() {
		// YAML 1.1 tools write the status as a boolean.
		for _, status := range [...]string{"True", "False", "Unknown"} {
			if strings.EqualFold(current.Status, status) && conditionType.MatchString(current.Type) {
				current.Status = status
				conditions = append(conditions, current)
			}
		}
		current = Condition{}
		clear(seen)
	}
	for node := range parent.Descendants() {
		if node.Item || seen[node.Key] {
			finish()
		}
		switch node.Key {
		case "":
			if row, ok := conditionRow(node.Value); ok {
				row.Line = node.Line
				conditions = append(conditions, row)
			}
			continue
		case "type":
			current.Type = node.Value
		case "status":
			current.Status = node.Value
		case "reason":
			current.Reason = node.Value
		case "message":
			current.Message = node.Value
		case "lasttransitiontime":
			current.Since = parseTime(node.Value)
		default:
			continue
		}
		if node.Value == "" && node.Key == "status" {
			continue
		}
		seen[node.Key] = true
		// The line to quote is the one that says most.
		if current.Line == 0 || node.Key == "message" && node.Value != "" || node.Key == "reason" && current.Message == "" {
			current.Line = node.Line
		}
		// Where fields are sorted, the type comes last.
		if node.Key == "type" && seen["status"] {
			finish()
		}
	}
	finish()
	return conditions
}

var taintText = regexp.MustCompile(`^[\w./-]+(?:=[\w.-]*)?:(?:NoSchedule|PreferNoSchedule|NoExecute)$`)

func readTaints(parent *lenientyaml.Node) []string {
	var taints []string
	for word := range strings.FieldsSeq(parent.Text()) {
		if taintText.MatchString(word) {
			taints = append(taints, word)
		}
	}
	fields := map[string]string{}
	finish := func() {
		if taint := fields["key"]; taint != "" {
			if fields["value"] != "" {
				taint += "=" + fields["value"]
			}
			taints = append(taints, taint+":"+fields["effect"])
		}
		clear(fields)
	}
	for node := range parent.Descendants() {
		if _, again := fields[node.Key]; node.Item || again {
			finish()
		}
		if node.Key != "" {
			fields[node.Key] = node.Value
		}
	}
	finish()
	return taints
}

// readBootstrap returns nil for a fragment without the spec, of which nothing can be said.
func readBootstrap(document *lenientyaml.Node) *Bootstrap {
	var aliases []string
	for node := range field(document, "amiselectorterms").Descendants() {
		if node.Key == "alias" {
			aliases = append(aliases, node.Value)
		}
	}
	family, userData := field(document, "amifamily").Text(), field(document, "userdata").Text()
	if family == "" && userData == "" && len(aliases) == 0 {
		return nil
	}
	return NewBootstrap(family, aliases, userData)
}

func readSigningRequest(document *lenientyaml.Node, object *Object) {
	object.Request = &SigningRequest{
		Signer:    cmp.Or(field(document, "signername"), document.Get("signer")).Text(),
		Requestor: cmp.Or(field(document, "username"), document.Get("requestinguser")).Text(),
		Issued:    document.Text("status", "certificate") != "",
	}
	if status := document.Get("status"); status.Text() != "" {
		object.setRequestState(status.Value, status.Line)
	}
}

// setRequestState reads kubectl's summary of a signing request, such as "Approved,Issued".
func (o *Object) setRequestState(summary string, line int) {
	for state := range strings.SplitSeq(summary, ",") {
		switch state {
		case "Issued":
			o.Request.Issued = true
		case "Approved", "Denied", "Failed":
			o.Conditions = append(o.Conditions, Condition{Type: state, Status: "True", Line: line})
		}
	}
}

func readEvent(document *lenientyaml.Node) Event {
	message := cmp.Or(document.Get("message"), document.Get("note"), document)
	var regarding string
	if object := cmp.Or(document.Get("involvedobject"), document.Get("regarding")); isNodeKind(object.Text("kind")) {
		regarding = object.Text("name")
	}
	return Event{
		Regarding: regarding,
		Type:      document.Text("type"),
		Reason:    document.Text("reason"),
		Message:   message.Value,
		At:        parseTime(cmp.Or(document.Text("series", "lastobservedtime"), document.Text("lasttimestamp"), document.Text("eventtime"), document.Text("deprecatedlasttimestamp"))),
		Line:      message.Line,
	}
}

// parseTime returns zero for what is no time.
func parseTime(text string) time.Time {
	for _, layout := range [...]string{time.RFC3339, time.RFC1123Z, "2006-01-02 15:04:05Z07:00"} {
		if at, err := time.Parse(layout, text); err == nil && at.UTC().Year() > 0 && at.UTC().Year() <= 9999 {
			return at.UTC()
		}
	}
	return time.Time{}
}
