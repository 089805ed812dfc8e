// Package nodetree builds the file tree of a node, on which the emulators really run the probe script.
//
// A script run here sees none of the host: its PATH holds a few text tools, openssl, and stand-ins for
// journalctl, systemctl, df, curl and kubelet that answer from the tree.
package nodetree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Node describes a node. The zero value is a machine with nothing on it.
type Node struct {
	// Files maps absolute paths to contents.
	Files map[string]string
	// Links maps absolute paths to where they point.
	Links map[string]string
	// Journals maps units, without ".service", to their journals as Journal writes them.
	Journals map[string]string
	Units    map[string]Unit
	// KubeletVersion is as in "v1.35.0". When it is empty, there is no kubelet binary.
	KubeletVersion string
	// DiskPercent and InodesPercent are how full the one file system is.
	DiskPercent, InodesPercent int
	// Curl is what the stand-in for curl answers. It contacts nothing.
	Curl Curl
	// RealCurl puts the host's curl in its place, for loopback addresses alone.
	RealCurl bool
	// Hung names the stand-ins that never answer.
	Hung []string
	// Idle is how long ago the files were last written.
	Idle time.Duration
	// Tools replaces text tools, "sh" and "openssl" with other programs, as in {"awk": "mawk"}.
	Tools map[string]string
	// NoOpenSSL leaves openssl out.
	NoOpenSSL bool
}

// Unit is the state of a systemd unit.
type Unit struct {
	Active, Sub, Result string
	Restarts            int
	// Skipped is whether a start condition failed.
	Skipped bool
	// Job is the state of the unit's start job, if it has one: "running" or "waiting".
	Job string
	// After holds the full names of the units that it is ordered after.
	After []string
	// Properties are more lines of `systemctl show`.
	Properties string
}

// Curl is the outcome of a request to the API server. The zero value is an answer of 401.
type Curl struct {
	Exit  int
	Error string
}

// Tree is a Node on disk. Any number of machines can share one.
type Tree struct {
	// Root is the node's "/". Files may be changed there between commands.
	Root string
	// Text is all its files and journals, as they were written.
	Text string
	dir  string
}

// Write builds the node's tree in dir, which the caller removes.
func (n Node) Write(dir string) (*Tree, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	tree := &Tree{Root: filepath.Join(dir, "root"), dir: dir}
	tree.Text = strings.Join(slices.AppendSeq(slices.Collect(maps.Values(n.Files)), maps.Values(n.Journals)), "\n")
	written := time.Now().Add(-n.Idle)
	for path, content := range n.Files {
		path = filepath.Join(tree.Root, path)
		if err := errors.Join(write(path, content, 0o600), os.Chtimes(path, written, written)); err != nil {
			return nil, err
		}
	}
	for path, target := range n.Links {
		path = filepath.Join(tree.Root, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(target, path)); err != nil {
			return nil, err
		}
	}
	for unit, journal := range n.Journals {
		if err := write(filepath.Join(dir, "journal", unit), journal, 0o600); err != nil {
			return nil, err
		}
	}
	return tree, errors.Join(write(filepath.Join(tree.Root, "proc/uptime"), "187.42 351.07\n", 0o600), n.writePrograms(tree))
}

func write(path, content string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}

// Output is what a script printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run executes a script, given as lines, with the tree as its node.
func (t *Tree) Run(ctx context.Context, lines []string) (Output, error) {
	bin := filepath.Join(t.dir, "bin")
	command := exec.CommandContext(ctx, filepath.Join(bin, "sh"), "-c", strings.Join(lines, "\n"))
	command.Dir = t.Root
	command.Env = []string{"PATH=" + bin, "NODECLAIM_DOCTOR_ROOT=" + t.Root, "TMPDIR=" + t.Root, "HOME=" + t.Root}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return Output{}, fmt.Errorf("running the script: %w", err)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: command.ProcessState.ExitCode()}, nil
}
