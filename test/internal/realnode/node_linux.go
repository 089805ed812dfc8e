package realnode

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/nodetree"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/realkubelet"
)

const (
	searchPath = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"
	// droppedCapabilities act on the host, whatever the namespace.
	droppedCapabilities = "-audit_control,-audit_read,-audit_write,-mac_admin,-mac_override,-mknod," +
		"-sys_boot,-sys_module,-sys_rawio,-sys_resource,-sys_time,-syslog,-wake_alarm"
)

//go:embed boot.sh
var bootScript string

// Node is a running node.
type Node struct {
	// pid is the process that made the node's namespaces, and is the parent of its systemd.
	pid     int
	nsenter string
}

// Machine describes a node.
type Machine struct {
	Name, UserData string
	// Files go over the image, by their paths within it.
	Files map[string]string
	// Uptime is what its clock starts at.
	Uptime time.Duration
}

// Boot starts a node, which runs until the test ends. It returns as systemd starts.
func (c *Cluster) Boot(t *testing.T, m Machine) *Node {
	t.Helper()
	dir := t.TempDir()
	all := imageFiles(m.Name, m.UserData)
	maps.Copy(all, m.Files)
	realkubelet.WriteFiles(t, filepath.Join(dir, "files"), all)
	must(t, os.Mkdir(filepath.Join(dir, "memory"), 0o700))
	cgroup, err := os.MkdirTemp(os.Getenv(cgroupVariable), "node-")
	must(t, err)

	// The shell waits until it has been given its cgroup and its network.
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", `read -r address && exec "$@" "$address" `+Gateway+` "$KUBELET" "$KUBEADM"`, "sh",
		tool(t, "unshare"), "--fork", "--kill-child", "--pid", "--mount", "--uts", "--ipc", "--cgroup",
		"--time", "--boottime="+offset(t, unix.CLOCK_BOOTTIME, m.Uptime), "--monotonic="+offset(t, unix.CLOCK_MONOTONIC, m.Uptime),
		"/bin/sh", "-c", bootScript, "boot.sh", image(), m.Name)
	cmd.Dir = dir
	cmd.Env = []string{searchPath, "KUBELET=" + tool(t, "kubelet"), "KUBEADM=" + tool(t, "kubeadm"), "DROPPED_CAPABILITIES=" + droppedCapabilities}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Setsid: true}
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it.

	node := &Node{pid: cmd.Process.Pid, nsenter: tool(t, "nsenter")}
	must(t, os.WriteFile(filepath.Join(cgroup, "cgroup.procs"), []byte(strconv.Itoa(node.pid)), 0))
	_, err = io.WriteString(input, c.Network.connect(t, node.pid)+"\n")
	must(t, errors.Join(err, input.Close()))
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); said = append(said, lines.Text()) {
		if lines.Text() == "booted" {
			return node
		}
	}
	t.Fatalf("node %s did not boot:\n%s", m.Name, strings.Join(said, "\n"))
	return nil
}

// offset is the seconds to add to one of the host's clocks for it to read uptime now.
func offset(t *testing.T, clock int32, uptime time.Duration) string {
	t.Helper()
	var now unix.Timespec
	must(t, unix.ClockGettime(clock, &now))
	return fmt.Sprint(int64(uptime.Seconds()) - now.Sec)
}

// Run executes a script, given as lines, as root inside the node. Like a cloud's agent, it runs it from a file.
// That is not in /tmp, which the boot empties.
func (n *Node) Run(ctx context.Context, script []string) (nodetree.Output, error) {
	namespaces := fmt.Sprintf("/proc/%d/ns/", n.pid)
	cmd := exec.CommandContext(ctx, n.nsenter, "--target", strconv.Itoa(n.pid), "--mount", "--uts", "--ipc", "--net", "--cgroup",
		"--pid="+namespaces+"pid_for_children", "--time="+namespaces+"time_for_children",
		"setpriv", "--bounding-set", droppedCapabilities,
		"/bin/sh", "-c", `file=$(mktemp -p /var/lib) && cat >"$file" && chmod +x "$file" && "$file" </dev/null`)
	var stdout, stderr bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{searchPath}, strings.NewReader(strings.Join(script, "\n")+"\n"), &stdout, &stderr
	// Linux shares the cores among sessions. In the test's own, scripts would take the control plane's share.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return nodetree.Output{}, fmt.Errorf("running the script: %w", err)
	}
	return nodetree.Output{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}, nil
}

// Journal is the whole journal of the node's boot.
func (n *Node) Journal(ctx context.Context) (string, error) {
	output, err := n.Run(ctx, []string{"journalctl --boot --quiet --no-pager --output short-iso-precise"})
	if err == nil && output.ExitCode != 0 {
		err = fmt.Errorf("journalctl: %s", output.Stderr)
	}
	return output.Stdout, err
}

// CloudInitOutput is what cloud-init and the user data have printed so far.
func (n *Node) CloudInitOutput() (string, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/root/var/log/cloud-init-output.log", n.pid))
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := cluster.Tool(name)
	must(t, err)
	return path
}
