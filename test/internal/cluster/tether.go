package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// tetherScript runs the program that is linked beside it. envtest gives that program a process group
// of its own, where it would outlive a test that is killed. So a subshell waits for the other end of
// a FIFO to close, which the kernel does when the test ends, and then kills that group.
const tetherScript = `#!/bin/sh
if [ "$1" != --help ]; then
	exec 3<"$0.d/fifo" >"$0.d/log" 2>&1
	(read -r _ <&3; kill -s KILL -- "-$$") &
fi
exec env %s "$0.d/${0##*/}" "$@" 3<&-
`

// A tether ties a server's life to this process.
type tether struct {
	script string
	fifo   *os.File
}

// newTether prepares a server. env are further variables of its own, as NAME=word.
func newTether(dir, tool string, env ...string) (*tether, error) {
	program, err := Tool(tool)
	if err != nil {
		return nil, err
	}
	t := &tether{script: filepath.Join(dir, tool)}
	if err := os.Mkdir(t.script+".d", 0o700); err != nil {
		return nil, err
	}
	if err := os.Symlink(program, t.path(tool)); err != nil {
		return nil, err
	}
	if err := syscall.Mkfifo(t.path("fifo"), 0o600); err != nil {
		return nil, err
	}
	// A child forked meanwhile would inherit the open script, and running it would fail as "text file busy".
	syscall.ForkLock.RLock()
	err = os.WriteFile(t.script, fmt.Appendf(nil, tetherScript, strings.Join(env, " ")), 0o700)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	return t, t.hold()
}

func (t *tether) path(name string) string { return filepath.Join(t.script+".d", name) }

func (t *tether) hold() (err error) {
	t.fifo, err = os.OpenFile(t.path("fifo"), os.O_RDWR, 0)
	return err
}

// cut kills the server.
func (t *tether) cut() {
	if t != nil && t.fifo != nil {
		t.fifo.Close()
	}
}

// lastWords is the end of the server's log, to follow an error.
func (t *tether) lastWords() string {
	log, err := os.ReadFile(t.path("log"))
	if err != nil {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Sprintf("\n%s said:\n%s", filepath.Base(t.script), strings.Join(lines[max(0, len(lines)-5):], "\n"))
}
