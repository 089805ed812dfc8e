package nodetree

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// TextTools are, with openssl, the only programs of the host that a script can call.
var TextTools = strings.Fields("sh awk base64 cat cut date grep gzip head ls readlink sed sleep sort stat tail timeout tr wc")

const kubeletPath = "/opt/bin/kubelet"

const journalctl = `while [ $# -gt 0 ]; do
  case $1 in
    --unit) unit=$2; shift ;;
    --lines) lines=$2; shift ;;
    --output) [ "$2" = short-iso ] || exit 1; shift ;;
    --boot | --quiet | --no-pager) ;;
    *) echo "journalctl: unrecognized option '$1'" >&2; exit 1 ;;
  esac
  shift
done
journal=$NODECLAIM_DOCTOR_ROOT/../journal/${unit%.service}
[ -f "$journal" ] || exit 0
[ -z "$lines" ] || exec tail -n "$lines" "$journal"
exec cat "$journal"
`

// systemctl prints the asked properties in its own order, with an empty line between units, as the real one does.
const systemctl = `units=$NODECLAIM_DOCTOR_ROOT/../units
case $* in
  'list-jobs --no-legend --full') exec cat "$units/jobs" ;;
  'list-units --state failed,auto-restart --no-legend --plain --full') exec cat "$units/failed" ;;
  'show --property '*) ;;
  *) echo "only show and list are allowed" >&2; exit 1 ;;
esac
asked=,$3, first=yes
shift 3
[ "$1" != -- ] || shift
for unit; do
  [ -n "$first" ] || echo
  first=
  case $unit in *.*) ;; *) unit=$unit.service ;; esac
  file=$units/$unit
  [ -f "$file" ] || file=$units/absent
  while read -r line; do
    [ "$line" = Id= ] && line=Id=$unit
    case $asked in *,"${line%%=*}",*) printf '%s\n' "$line" ;; esac
  done <"$file"
done
`

// loopbackCurl lets the real curl reach nothing but a test's own server. The script gives the URL last.
const loopbackCurl = `for url; do :; done
case $url in
  *@*) ;;
  https://127.0.0.1:[0-9]*) exec %s "$@" ;;
esac
echo "the real curl may reach only loopback" >&2
exit 126
`

const df = `case $2 in
  -i) printf 'Filesystem Inodes IUsed IFree IUse%%%% Mounted on\n/dev/root 16000000 %d %d %d%%%% /\n' ;;
  *) printf 'Filesystem 1024-blocks Used Available Capacity Mounted on\n/dev/root 128000000 %d %d %d%%%% /\n' ;;
esac
`

const curlAnswers = `printf 'HTTP/2 401 \r\ncontent-type: application/json\r\ndate: %s\r\n\r\n' "$(date -u '+%a, %d %b %Y %T GMT')"
`

func (n Node) writePrograms(tree *Tree) error {
	bin := filepath.Join(tree.dir, "bin")
	inodes, space := cmp.Or(n.InodesPercent, 3), cmp.Or(n.DiskPercent, 21)
	standIns := map[string]string{
		filepath.Join(bin, "journalctl"): journalctl,
		filepath.Join(bin, "systemctl"):  systemctl,
		filepath.Join(bin, "df"):         fmt.Sprintf(df, inodes*160000, (100-inodes)*160000, inodes, space*1280000, (100-space)*1280000, space),
	}
	if n.KubeletVersion != "" {
		standIns[filepath.Join(tree.Root, kubeletPath)] = `[ "$*" = --version ] && echo Kubernetes ` + quote(n.KubeletVersion) + "\n"
	}
	switch {
	case n.RealCurl:
		curl, err := exec.LookPath("curl")
		if err != nil {
			return err
		}
		standIns[filepath.Join(bin, "curl")] = fmt.Sprintf(loopbackCurl, quote(curl))
	case n.Curl.Exit != 0:
		standIns[filepath.Join(bin, "curl")] = fmt.Sprintf("echo %s >&2\nexit %d\n",
			quote(fmt.Sprintf("curl: (%d) %s", n.Curl.Exit, n.Curl.Error)), n.Curl.Exit)
	default:
		standIns[filepath.Join(bin, "curl")] = curlAnswers
	}

	var errs []error
	for path, body := range standIns {
		if slices.Contains(n.Hung, filepath.Base(path)) {
			body = "exec sleep 60\n"
		}
		errs = append(errs, write(path, "#!/bin/sh\n"+body, 0o700))
	}
	tools := TextTools
	if !n.NoOpenSSL {
		tools = append(slices.Clip(tools), "openssl")
	}
	for _, tool := range tools {
		path, err := exec.LookPath(cmp.Or(n.Tools[tool], tool))
		if err != nil {
			return err
		}
		errs = append(errs, os.Symlink(path, filepath.Join(bin, tool)))
	}
	return errors.Join(append(errs, n.writeUnits(filepath.Join(tree.dir, "units")))...)
}

func (n Node) writeUnits(dir string) error {
	const properties = "Result=%s\nNRestarts=%d\n%sId=\nAfter=%s\nLoadState=%s\nActiveState=%s\nSubState=%s\nConditionResult=%s\nConditionTimestampMonotonic=%d\n"
	errs := []error{write(filepath.Join(dir, "absent"), fmt.Sprintf(properties, "success", 0, "", "", "not-found", "inactive", "dead", "no", 0), 0o600)}
	var jobs, failed strings.Builder
	for i, name := range slices.Sorted(maps.Keys(n.Units)) {
		unit := n.Units[name]
		start, condition, checkedAt := "", "yes", 41000000
		if name == "kubelet" {
			start = "ExecStart={ path=" + kubeletPath + " ; argv[]=" + kubeletPath + " $KUBELET_FLAGS ; ignore_errors=no }\n"
		}
		if unit.Skipped {
			condition = "no"
		} else if unit.Active == "inactive" {
			// A unit that was never started has a ConditionResult of "no" as well.
			condition, checkedAt = "no", 0
		}
		if !strings.Contains(name, ".") {
			name += ".service"
		}
		if unit.Job != "" {
			fmt.Fprintf(&jobs, "%-3d %-40s start %s\n", 90+i, name, unit.Job)
		}
		if unit.Active == "failed" || unit.Sub == "auto-restart" {
			fmt.Fprintf(&failed, "%-40s loaded %s %s Its description\n", name, unit.Active, unit.Sub)
		}
		errs = append(errs, write(filepath.Join(dir, name), fmt.Sprintf(properties, cmp.Or(unit.Result, "success"), unit.Restarts, start+unit.Properties,
			unitList(unit.After), "loaded", unit.Active, unit.Sub, condition, checkedAt), 0o600))
	}
	return errors.Join(append(errs, write(filepath.Join(dir, "jobs"), jobs.String(), 0o600), write(filepath.Join(dir, "failed"), failed.String(), 0o600))...)
}

// unitList quotes the names that hold a backslash, as systemctl does.
func unitList(names []string) string {
	names = slices.Clone(names)
	for i, name := range names {
		if strings.Contains(name, `\`) {
			names[i] = strconv.Quote(name)
		}
	}
	return strings.Join(names, " ")
}

func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
