package main

import (
	"cmp"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/check"
)

// These types are the part of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string       `json:"id"`
		ShortDescription sarifMessage `json:"shortDescription"`
		FullDescription  sarifMessage `json:"fullDescription"`
		Help             sarifMessage `json:"help"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifMessage    `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
)

// sarifTitles holds a title for each kind of finding, which is its rule.
var sarifTitles = map[string]string{
	"flag": "Kubelet flag", "gate": "Kubelet feature gate", "field": "Kubelet config field", "label": "Node label",
	"requirement": "NodePool requirement", "nodeclass": "Karpenter NodeClass", "provider": "Version of Karpenter's Azure provider",
}

func writeReportSARIF(w io.Writer, report *check.Report) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := sarifDriver{Name: "nodeclaim-doctor", Version: version(), Rules: []sarifRule{}}
	for _, finding := range report.Findings {
		if !slices.ContainsFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == finding.Kind }) {
			title := cmp.Or(sarifTitles[finding.Kind], finding.Kind)
			driver.Rules = append(driver.Rules, sarifRule{
				ID: finding.Kind, ShortDescription: sarifText(title),
				FullDescription: sarifText(title + " that may stop a node of Kubernetes " + report.KubernetesVersion + " from joining."),
				Help:            sarifText("Each result says what to change. To leave one out, give nodeclaim-doctor check --ignore or --exclude."),
			})
		}
		level := "warning"
		if finding.Severity != check.Warning && report.Verdict == check.Failed {
			level = "error"
		}
		var location sarifLocation
		// GitHub refuses a result without a line.
		location.Physical.Artifact.URI, location.Physical.Region.StartLine = sarifURI(finding.File), max(finding.Line, 1)
		run.Results = append(run.Results, sarifResult{
			RuleID: finding.Kind, Level: level, Message: sarifText(finding.Message + ". " + finding.Replacement), Locations: []sarifLocation{location},
		})
	}
	var notifications []sarifNotification
	for _, gap := range report.Gaps {
		notifications = append(notifications, sarifNotification{"warning", sarifText("Not seen: " + gap.What + ": " + gap.Why)})
	}
	for _, reason := range report.Unchecked {
		notifications = append(notifications, sarifNotification{"warning", sarifText("Cannot tell: " + reason)})
	}
	for _, note := range report.Notes {
		notifications = append(notifications, sarifNotification{"note", sarifText(note)})
	}
	level := "note"
	if !report.AllClear() {
		level = "warning"
	}
	run.Tool.Driver = driver
	run.Invocations = []sarifInvocation{{Successful: true, Notifications: append(notifications, sarifNotification{level, sarifText(lastLine(report))})}}
	return writeIndentedJSON(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

// sarifEscapes keeps text from a file from becoming one of SARIF's placeholders or links.
var sarifEscapes = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func sarifText(text string) sarifMessage { return sarifMessage{sarifEscapes.Replace(oneLine(text))} }

// sarifURI makes a path relative to the working directory where it can, since that is how a code host finds the file.
func sarifURI(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
