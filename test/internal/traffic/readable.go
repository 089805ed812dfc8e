package traffic

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
)

var (
	base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{16,}`)
	plainText = regexp.MustCompile(`[\t\n -~]{32,}|^[\t\n -~]+$`)
	word      = regexp.MustCompile(`[A-Za-z0-9+/]*[A-Za-z][A-Za-z0-9+/]*`)
)

// Readable returns text, followed by all that base64 and gunzip make of it. It shares no code with the product's decoder.
func Readable(text string) string {
	const gzipHeader = 10
	all := text
	for _, run := range base64Run.FindAllString(text, -1) {
		// A cut may have shifted the groups of four.
		for shift := range 4 {
			decoded, _ := base64.RawStdEncoding.DecodeString(run[shift:])
			if _, packed, found := bytes.Cut(decoded, []byte("\x1f\x8b\x08")); found && len(packed) > gzipHeader {
				unpacked, _ := io.ReadAll(flate.NewReader(bytes.NewReader(packed[gzipHeader-3:])))
				decoded = append(decoded, unpacked...)
			}
			for _, part := range plainText.FindAll(decoded, -1) {
				all += "\n" + Readable(string(part))
			}
		}
	}
	return all
}

// WordsOf returns the words of four or more characters that can be read in a command's output, and that the logs hold too.
func WordsOf(logs, output string) []string {
	words := word.FindAllString(Readable(strings.ReplaceAll(output, "nodeclaim-doctor/", "")), -1)
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(w string) bool { return len(w) < 4 || !strings.Contains(logs, w) })
}

// Run is one command that ended.
type Run struct {
	Machine string
	// Output is all of both streams, as the machine's agent keeps them.
	Output string
	// Node is nil for a machine that is no file tree.
	Node *nodetree.Tree
}

// Ended records a command's output.
func (l *Log) Ended(machine string, node *nodetree.Tree, output nodetree.Output) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runs = append(l.runs, Run{Machine: machine, Output: output.Stdout + output.Stderr, Node: node})
}

// Runs returns the commands that have ended.
func (l *Log) Runs() []Run {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.runs)
}

// CheckUnreadable fails if the output of a command on a file tree holds a word of that node's logs or files.
func (l *Log) CheckUnreadable() error {
	for _, run := range l.Runs() {
		if run.Node == nil {
			continue
		}
		if words := WordsOf(run.Node.Text, run.Output); len(words) > 0 {
			return fmt.Errorf("the reply of %s holds %d words of its logs, such as %q", run.Machine, len(words), words[:min(len(words), 10)])
		}
	}
	return nil
}

// MeasurementWords are all the words that a node which cannot encrypt may send, apart from its date and versions.
var MeasurementWords = strings.Fields(`openssl missing failed clock uptime written cloud init running done error kubelet Kubernetes
	host lookup proxied exit date Date HTTP/1 HTTP/2 space inodes /var/log /var/lib/kubelet /var/lib/containerd blocks unit service withheld
	containerd crio nodeadm config node controller secure bootstrap
	loaded found masked active inactive activating dead start auto restart exited success code`)
