package inspect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/match"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/quote"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/read"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

// settings is what the evidence says that kubelet is told, and which kubelet that is.
type settings struct {
	list []kubelet.Setting
	// release is as in "v1.35.0", and empty when unknown.
	release string
	version kubelet.Version
	judged  map[kubelet.Version][]kubelet.Problem
}

var releaseInLine = regexp.MustCompile(`(?:Kubernetes |[Vv]ersion\W+)(v1\.\d+\.\d+)`)

// settings reads the files that hold settings, once.
func (i *Inspector) settings() *settings {
	if i.scanned != nil {
		return i.scanned
	}
	i.scanned = &settings{release: i.kubeletRelease(), judged: map[kubelet.Version][]kubelet.Problem{}}
	// An unknown release leaves the zero version.
	i.scanned.version, _ = kubelet.ParseVersion(i.scanned.release)
	for rest := i.Lines; len(rest) > 0; {
		source := rest[0].Source
		end := slices.IndexFunc(rest, func(l *read.Line) bool { return l.Source != source })
		if end < 0 {
			end = len(rest)
		}
		if !source.Stated && i.LastIn(source, rules.Settings) != nil {
			i.scanned.list = append(i.scanned.list, scan(rest[:end], i.LastIn(source, rules.KubeletStarted))...)
		}
		rest = rest[end:]
	}
	return i.scanned
}

// scan reads the settings in lines of one source. What kubelet logged before it last started has been mended since, and an error that a script survived sets nothing.
func scan(lines []*read.Line, started *read.Line) []kubelet.Setting {
	texts := make([]string, len(lines))
	for at, l := range lines {
		mended := started != nil && l.Writer == read.Kubelet && l.Attempt < started.Attempt || l.Survived && l.Level == read.Error
		// Of a journal, only a line with a flag in it can hold a setting.
		if !mended && (l.Program() == "" || l.Writer&read.Scripts != 0 || strings.Contains(l.Message, "--")) {
			texts[at] = l.Text
		}
	}
	found := kubelet.Scan(lines[0].Source.Name, texts)
	for at, setting := range found {
		if setting.Line >= 1 && setting.Line <= len(lines) {
			found[at].Line = lines[setting.Line-1].Number
		}
	}
	return found
}

func (i *Inspector) kubeletRelease() string {
	if i.Host != nil && i.Host.KubeletVersion != "" {
		return i.Host.KubeletVersion
	}
	for _, l := range slices.Backward(i.Sightings(rules.Version)) {
		if release := quote.Capture(releaseInLine, l.Text); release != "" {
			return release
		}
	}
	for _, o := range i.Objects {
		if o.Version != "" {
			return o.Version
		}
	}
	return ""
}

// problems returns each setting's problem of the given severities once.
func (k *settings) problems(version kubelet.Version, severities ...kubelet.Severity) []kubelet.Problem {
	if version == (kubelet.Version{}) {
		return nil
	}
	if _, done := k.judged[version]; !done {
		k.judged[version] = kubelet.Judge(k.list, version)
	}
	type key struct {
		kind kubelet.Kind
		name string
	}
	var problems []kubelet.Problem
	seen := map[key]bool{}
	for _, p := range k.judged[version] {
		if !seen[key{p.Kind, p.Name}] && slices.Contains(severities, p.Severity) {
			problems, seen[key{p.Kind, p.Name}] = append(problems, p), true
		}
	}
	return problems
}

// rejectedSettings names every setting that stops kubelet, since it logs only the first.
func rejectedSettings(kind kubelet.Kind) func(*Inspector, *match.Observation) {
	return func(i *Inspector, o *match.Observation) {
		k := i.settings()
		version := k.version
		var logged []kubelet.Problem
		for _, name := range rejectedLast(o) {
			removedIn, _ := kubelet.RemovedIn(kind, name)
			logged = append(logged, kubelet.Problem{Setting: kubelet.Setting{Kind: kind, Name: name}, RemovedIn: removedIn})
			// Whatever else the evidence says, a kubelet that lacks a flag is at least as new as its removal.
			if removedIn.Compare(version) > 0 && (kind == kubelet.Flag || k.release == "") {
				version = removedIn
			}
		}
		problems := k.problems(version, kubelet.Breaks, kubelet.Unknown)
		for _, p := range logged {
			if !slices.ContainsFunc(problems, func(known kubelet.Problem) bool { return known.Name == p.Name }) {
				if p.RemovedIn.Compare(version) > 0 {
					p.RemovedIn = kubelet.Version{}
				}
				problems = append(problems, p)
			}
		}
		if slices.ContainsFunc(problems, func(p kubelet.Problem) bool { return p.Kind == kind }) {
			o.Says, o.More = k.statement("exits at start", kind, problems), settingProofs(problems)
			i.blameProvider(o, kind, problems)
		}
	}
}

// rejectedLast returns the names in the last whole line. Those of earlier runs may have been mended since.
func rejectedLast(o *match.Observation) []string {
	last := o.Fullest().Text + o.Last().Text
	names := slices.DeleteFunc(o.Captured(), func(name string) bool { return !strings.Contains(last, name) })
	return strings.Fields(strings.Join(names, " "))
}

// settingsBreak finds a cause in the settings alone.
func settingsBreak(kind kubelet.Kind) function {
	return func(i *Inspector, o *match.Observation) bool {
		k := i.settings()
		problems := k.problems(k.version, kubelet.Breaks)
		// A flag that exists and has a bad value is a fault of the configuration.
		at := slices.IndexFunc(problems, func(p kubelet.Problem) bool {
			if p.Kind == kubelet.Flag && p.RemovedIn == (kubelet.Version{}) {
				return o.Cause.Reason == api.ReasonKubeletConfigInvalid
			}
			return p.Kind == kind
		})
		if at < 0 {
			return false
		}
		o.Says, o.More = k.statement("cannot start", problems[at].Kind, problems), settingProofs(problems)
		i.blameProvider(o, kind, problems)
		return true
	}
}

var providerBinDir = regexp.MustCompile(`image-credential-provider-bin-dir[= ]"?([^\s"]+)`)

// providerDirectory names the credential provider's directory, which some versions log as blank.
func providerDirectory(i *Inspector, o *match.Observation) {
	for _, l := range i.Sightings(rules.Settings) {
		if dir := quote.Capture(providerBinDir, l.Text); dir != "" {
			o.Says = o.Sentence() + " It looks in " + dir + "."
			return
		}
	}
}

var deprecatedFlag = regexp.MustCompile(`Flag (--[\w-]+ has been deprecated.*)`)

// Warnings lists the settings that do no harm now, but have no effect or will stop a later kubelet.
func (i *Inspector) Warnings() []string {
	const most, longest = 10, 200
	var warnings []string
	add := func(warning string) {
		name, _, _ := strings.Cut(warning, " ")
		known := slices.ContainsFunc(warnings, func(w string) bool { return strings.HasPrefix(w, name+" ") })
		if warning != "" && !known && len(warnings) < most {
			warnings = append(warnings, clip.End(warning, longest))
		}
	}
	if i.Has(rules.Settings) {
		k := i.settings()
		for _, p := range k.problems(k.version, kubelet.Deprecated, kubelet.Ignored) {
			// Most flags are deprecated in favour of the config file, with no end in sight.
			if p.Severity == kubelet.Ignored || p.RemovedIn != (kubelet.Version{}) {
				add(p.Name + " " + p.Message)
			}
		}
	}
	for _, l := range i.Sightings(rules.Deprecation) {
		// A pager may have cut the line before the words that make it harmless.
		if w := quote.Capture(deprecatedFlag, l.Text); !strings.Contains(w, "This parameter sh") {
			add(w)
		}
	}
	return warnings
}
