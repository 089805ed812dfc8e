#!/bin/sh
# nodeclaim-doctor's probe: reports why this node has not joined its cluster.
# It writes no file and changes nothing. Its only requests go to the API server, directly and through
# the proxy of kubelet or kubeadm, with no credentials. docs/trust.md lists what it reads, and docs/reply.md describes the reply.
#
# A command is this file, filters.sh, phrases.sh and one more line, "send KEY". This file holds every program
# that is started and every path that is read. The other two only set variables. That public key is the only
# input, and "send" is the only part that prints.
#
# Every part prints records: a rank, a kind and fields, parted by tabs. The lowest ranks
# are the most useful, and as many records as fit are sent.
# shellcheck disable=SC2016 # The quoted programs are awk's.

root=${NODECLAIM_DOCTOR_ROOT:-} # Empty on a node. Tests point it at a file tree.
room=3880                       # With the frame and Azure's wrapping, under 4,096 bytes.
patience=4                      # Seconds that one command may take.
LC_ALL=C
RANDFILE=/dev/null # Or OpenSSL 1.0.2 would write ~/.rnd.
RES_OPTIONS='timeout:2 attempts:2' # So that a second resolver is asked in time.
export LC_ALL RANDFILE RES_OPTIONS
exec 2>/dev/null

bounded() { timeout -s KILL "$patience" "$@"; }

# fact NAME [LONGEST]: one record for each line of input.
fact() { awk -v name="$1" -v most="${2:-300}" "$cleaning"'NF && NR <= 20 { print 0, name, clean($0, most + 0) }'; }

# fold_log NAME PENALTY SOURCE, which is a whole "journal", a "log", or the last lines of a "unit".
fold_log() { NAME=$1 KNOWN=$known awk -v penalty="$2" -v source="$3" "$cleaning$folding"; }

# journal PENALTY UNIT. A log that cannot be read through in time is read from its start, and then at its end.
journal() {
  penalty=$1 unit=$2
  set -- journalctl --boot --quiet --no-pager --output short-iso --unit "$unit"
  { bounded "$@" || { bounded "$@" --lines 300 | sed '1s/.*/<probe: skipped>/' | grep . || echo '<probe: unread>'; }; } |
    fold_log "journal/$unit" "$penalty" journal
}

# last_lines PENALTY UNIT
last_lines() {
  { bounded journalctl --boot --quiet --no-pager --output short-iso --unit "$2" --lines 20 || echo '<probe: unread>'; } |
    fold_log "journal/${2%.service}" "$1" unit
}

# log PENALTY PATH
log() {
  [ -f "$2" ] || return 0
  { bounded cat "$2" || { echo '<probe: skipped>' && bounded tail -n 300 "$2"; }; } | fold_log "${2#"$root"}" "$1" log
}

# provisioning_log PENALTY PATH
provisioning_log() {
  bounded stat -c %Y "$2" | fact written
  log "$@"
}

# The five that were written last.
users_logs() {
  # shellcheck disable=SC2012 # Only ls sorts by time everywhere.
  bounded ls -dt "$root"/var/log/nodeclaim-doctor/*.log | {
    set --
    while [ $# -lt 5 ] && IFS= read -r path; do set -- "$@" "$path"; done
    ! read -r _ || printf '0\tgap\t/var/log/nodeclaim-doctor\tcrowded\n'
    each log 5 "$@"
  }
}

# copy RANK FILE...
copy() {
  rank=$1
  shift
  for file; do
    shift
    [ -f "$file" ] && set -- "$@" "$file"
  done
  [ $# -eq 0 ] || bounded awk -v rank="$rank" -v root="$root" "$cleaning$copying" "$@" ||
    printf '\n0\tgap\tkubelet configuration\tunread\n'
}

kubelet_files() {
  copy 10 "$root/etc/default/kubelet" "$root/etc/sysconfig/kubelet" \
    "$root/var/lib/kubelet/kubeadm-flags.env" "$root/etc/eks/kubelet/environment"
  copy 35 "$root"/etc/systemd/system/kubelet.service.d/*.conf "$root"/usr/lib/systemd/system/kubelet.service.d/*.conf
  copy 45 "$root/etc/systemd/system/kubelet.service" "$root/etc/default/kubeletconfig.json" \
    "$root/var/lib/kubelet/config.yaml" "$root/etc/kubernetes/kubelet/kubelet-config.json" \
    "$root/etc/kubernetes/kubelet/config.json" "$root"/etc/kubernetes/kubelet/config.json.d/*.conf
}

kubelet_version() {
  started=$(bounded systemctl show --property ExecStart kubelet | sed -n 's/^ExecStart={ path=\([^ ]*\) .*/\1/p')
  for binary in "$started" /opt/bin/kubelet /usr/local/bin/kubelet /usr/bin/kubelet; do
    if [ "${binary##*/}" = kubelet ] && [ -x "$root$binary" ]; then
      bounded "$root$binary" --version | fact kubelet
      return
    elif [ "$binary" = "$started" ] && [ -f "$root$binary" ] && [ ! -x "$root$binary" ]; then
      echo "unrunnable $binary" | fact kubelet
      return
    fi
  done
  # A wrapper may start a kubelet that lives anywhere.
  case $started in '' | */kubelet) echo missing | fact kubelet ;; esac
}

# unit_states UNIT... One that does not exist is left out, unless it is kubelet or among $required.
unit_states() {
  bounded systemctl show --property Id,LoadState,ActiveState,SubState,Result,NRestarts,ConditionResult,ConditionTimestampMonotonic -- "$@" |
    awk -F= -v wanted="kubelet.service $required " '
      function flush() {
        if (p["Id"] != "" && (p["LoadState"] != "not-found" || index(" " wanted, " " p["Id"] " ")) && !seen[p["Id"]]++)
          print p["Id"], p["LoadState"], p["ActiveState"], p["SubState"], (p["Result"] == "" ? "-" : p["Result"]),
            p["NRestarts"] + 0, (p["ConditionResult"] == "no" && p["ConditionTimestampMonotonic"] > 0)
        split("", p)
      }
      NF { p[$1] = $2; next }
      { flush() }
      END { flush() }' | fact unit
}

# The output of "list-jobs --after" is not used, since its meaning was reversed in systemd 256.
blocking_units() {
  jobs=$(bounded systemctl list-jobs --no-legend --full)
  case $jobs in *' kubelet.service '*) ;; *) return ;; esac
  # shellcheck disable=SC2046 # A unit's name has no space.
  { printf '%s\n' "$jobs" && bounded systemctl show --property Id,After -- $(printf '%s\n' "$jobs" | awk '{ print $2 }'); } | awk "$waiting"
}

# The services, sockets and mounts without which kubelet does not start.
required_units() {
  bounded systemctl show --property Requires,Requisite,BindsTo kubelet | cut -d = -f 2- | tr ' ' '\n' |
    grep -xE '[A-Za-z0-9][A-Za-z0-9@_.-]*\.(service|socket|mount)' | head -n 5 | tr '\n' ' '
}

failed_units() {
  bounded systemctl list-units --state failed,auto-restart --no-legend --plain --full | awk '{ print ($1 ~ /\./ ? $1 : $2) }'
}

# others MOST: the first units of its input whose journals are not read anyway.
others() { grep -vxE '(kubelet|containerd|nodeadm-config|nodeadm-run|secure-tls-bootstrap)\.service' | head -n "$1"; }

# shellcheck disable=SC2046,SC2086 # A unit's name has no space.
units() {
  set -f
  blocking=$(blocking_units | head -n 3)
  failed=$(failed_units | others 5)
  required=$(required_units)
  printf '%s\n' "$blocking" | fact blocks-kubelet
  printf '%s\n' $required | fact kubelet-requires
  unit_states kubelet containerd crio nodeadm-config nodeadm-run aks-node-controller secure-tls-bootstrap $required $blocking $failed |
    also each last_lines 0 $(printf '%s\n' "$blocking" | others 3) | also each last_lines 12 $failed
}

# disks FACT DF_OPTION
disks() {
  for path in / /var/lib/kubelet /var/lib/containerd /var/log; do
    [ -d "$root$path" ] || continue
    echo "$path"
    bounded df -P "$2" "$root$path" || break
  done | awk 'NF == 1 { path = $1 } $5 ~ /^[0-9]+%$/ && !seen[$6]++ { print $5 + 0, $6, path }' | fact "$1"
}

# Of each kubeconfig, only the address of the server is taken.
configured_address() {
  bounded grep -hE '^ *(server|apiServerEndpoint): ' "$root/var/lib/kubelet/bootstrap-kubeconfig" \
    "$root/var/lib/kubelet/kubeconfig" "$root/etc/kubernetes/bootstrap-kubelet.conf" "$root/etc/kubernetes/kubelet.conf" \
    "$root/run/kubeadm/kubeadm-join-config.yaml" |
    sed -n 's,^[^:]*: *["'\'']\{0\,1\}\(https://\)\{0\,1\}\([][A-Za-z0-9.:-]\{1\,\}\)["'\''/]*$,\2,p' | head -n 1 | grep .
}

# Before there is a kubeconfig, the address is in the traced commands that check it or join with it.
traced_address() {
  bounded grep -hE '\+ .*(AKS\.CSE\.apiserver|API_SERVER_NAME=|kubeadm join |--apiserver-endpoint)' "$root/var/log/azure/cluster-provision.log" \
    "$root/var/log/cloud-init-output.log" "$root/var/log/user-data.log" | awk "$cleaning"'
      !trace_at($0) { next }
      { $0 = clean($0, 2000); gsub(/\047/, ""); found = "" }
      /\+ logs_to_events AKS\.CSE\.apiserver/ { found = $NF ~ /^[0-9]+$/ ? $(NF - 1) ":" $NF : $NF }
      match($0, /(API_SERVER_NAME=|--apiserver-endpoint[= ])[^ ]+/) { found = substr($0, RSTART, RLENGTH); sub(/^[^= ]*./, "", found) }
      /kubeadm join / && match($0, / [A-Za-z0-9.-]+:[0-9]+( |$)/) { found = substr($0, RSTART, RLENGTH) }
      { gsub(/^https:\/\/| |\/$/, "", found) }
      found ~ /^((([A-Za-z0-9-]+\.)+[a-z]+\.?|[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+)(:[0-9]+)?|[a-z0-9-]+:[0-9][0-9][0-9]?[0-9]?[0-9]?)$/ { address = found }
      END { print address }'
}

# setting NAME: its last value in $settings.
setting() { printf '%s\n' "$settings" | sed -n "s/^$1 //p" | tail -n 1; }

# What kubelet is told, and the path that it would take to the API server.
kubelet_path() {
  unit=$(bounded systemctl show --property Environment,EnvironmentFiles,ExecStart kubelet)
  files=$(printf '%s\n' "$unit" | sed -n 's/^EnvironmentFiles\{0,1\}=\([^ ]*\) (ignore_errors=\([a-z]*\).*/\2 \1/p')
  settings=$({
    [ -z "$unit" ] || bounded systemctl show-environment
    printf '%s\n' "$unit"
    printf '%s\n' "$files" | while read -r _ file; do [ ! -f "$root$file" ] || bounded grep -v '^ *[#;]' "$root$file"; done
  } | awk "$settling")
  printf '%s\n' "$files" | while read -r optional file; do [ "$optional" != no ] || [ -e "$root$file" ] || echo "absent $file"; done | fact kubelet
  { registration; absent_providers; setting --kubeconfig | sed 's/^/kubeconfig /'; } | fact kubelet
  address=$(configured_address || traced_address)
  [ -z "$address" ] || api_server | also lookup | also through_proxy
}

# A flag overrides the configuration, and each drop-in the files before it.
registration() {
  case $(setting --register-node) in
    '') ;;
    [0Ff]*) echo 'unregistered --register-node' && return ;;
    *) return ;;
  esac
  config=$(setting --config) folder=$(setting --config-dir)
  [ -z "$config$folder" ] || bounded grep -HoE '^[^#]*registerNode"? *: *(true|false)' ${config:+"$root$config"} "$root${folder:-/dev/null}"/*.conf |
    tail -n 1 | sed -n "s|^$root\([^:]*\):.*false\$|unregistered \1|p"
}

# Of the credential providers' configuration, only the names that have no program are taken.
absent_providers() {
  config=$(setting --image-credential-provider-config) folder=$(setting --image-credential-provider-bin-dir)
  [ -f "$root$config" ] || return 0
  bounded grep -oE '(^[ -]*|[{,] *)"?name"?: *"?[a-z][a-z0-9.-]*(["},]| *$)' "$root$config" | sed 's/.*: *//; s/["}, ]//g' |
    while read -r name; do [ -e "$root$folder/$name" ] || echo "provider $name"; done
}

# port_holder names the program that listens on kubelet's port, if that is not kubelet.
port_holder() {
  bounded ss -Hltnp 'sport = :10250' | sed -n 's/.*users:(("\([^"]*\)".*/port \1/p' | grep -vx 'port kubelet' | head -n 1 | fact kubelet
}

noexec_mounts() {
  bounded awk '$4 ~ /(^|,)noexec(,|$)/ && $2 !~ /^\/(proc|sys|dev|run)(\/|$)/ { print $2 }' "$root/proc/mounts" | head -n 8 | fact noexec
}

api_server() {
  set -- --insecure
  for authority in "$root/etc/kubernetes/certs/ca.crt" "$root/etc/kubernetes/pki/ca.crt"; do
    [ -s "$authority" ] && set -- --cacert "$authority"
  done
  {
    echo "host $address"
    bounded grep -qsi 'https_proxy=["'\'']*[a-z0-9]' "$root/etc/environment" "$root"/etc/systemd/system.conf.d/*.conf \
      "$root"/etc/systemd/system/kubelet.service.d/*.conf && echo proxied
    ask --noproxy '*' --verbose "$@"
    status=$?
    echo "exit $status"
    # A wrong clock makes a good certificate look bad, so the time and the issuer are asked for regardless.
    [ "$status" -ne 60 ] || ask --noproxy '*' --verbose --insecure | grep -iE '^date:|issuer: '
  } | sed 's/^\*[[:space:]]*issuer: /issuer /' | grep -iE '^(host |proxied|exit |HTTP/|date:|curl: |issuer )' | fact api
}

lookup() {
  name=${address%:*}
  {
    found=$(bounded getent ahosts "$name")
    echo "exit $?"
    printf '%s\n' "$found" | awk '$2 == "STREAM" && ++count <= 3 { print "address", $1 }'
    bounded awk -v name="$name" '{ sub(/#.*/, ""); for (i = 2; i <= NF; i++) if (tolower($i) == tolower(name)) print "hosts" }' "$root/etc/hosts"
    bounded awk '{ sub(/#.*/, "") } $1 == "hosts:" && !/dns|resolve/ { print "no-dns" }' "$root/etc/nsswitch.conf"
    # "route get" asks only the kernel's table.
    route=$([ -n "$found" ] && bounded ip route get "${found%% *}")
    [ $? -ne 2 ] || echo no-route
    device=$(printf '%s\n' "$route" | sed -n 's/.* dev \([^ ]*\).*/\1/p')
    router=$(printf '%s\n' "$route" | sed -n 's/.* via \([^ ]*\).*/\1/p')
    defaults=$([ -n "$route" ] && bounded ip route show default && bounded ip -6 route show default)
    case $defaults in *" dev $device "*) ;; *) [ -z "$device" ] || echo "detour $device" ;; esac
    case $defaults in *" via $router "*) ;; *) [ -z "$router" ] || echo "router $router" ;; esac
    # Behind the stub of systemd-resolved are the servers that it asks.
    bounded grep -h '^nameserver' "$root/etc/resolv.conf" "$root/run/systemd/resolve/resolv.conf"
  } | fact lookup
}

# kubeadm says which proxy it takes. That holds until it has reached the API server, and written a kubeconfig.
kubeadm_proxy() {
  [ ! -e "$root/etc/kubernetes/bootstrap-kubelet.conf" ] && [ ! -e "$root/etc/kubernetes/kubelet.conf" ] || return
  bounded grep -hE 'Running pre-flight checks|WARNING HTTPProxy]: Connection to' "$root/var/log/cloud-init-output.log" "$root/var/log/user-data.log" |
    tail -n 1 | sed -n 's/.* uses proxy "\([^"]*\)".*/https_proxy=\1/p' | awk "$settling" | grep . && echo 'taker kubeadm'
}

# Whether NO_PROXY spares the API server is for the controller to say, since curl reads it otherwise than kubelet.
through_proxy() {
  if of_kubeadm=$(kubeadm_proxy); then settings=$of_kubeadm; fi
  proxy=$(setting proxy)
  [ -n "$proxy" ] || return 0
  {
    printf '%s\n' "$settings"
    ask --noproxy '' --proxy "$proxy" --insecure --write-out '\ntunnel %{http_connect}\n'
    echo "exit $?"
  } | grep -E '^(proxy|taker|except|login|tunnel|exit|curl:) ' | fact proxy 2000
}

ask() {
  timeout -s KILL $((patience + 2)) curl -q --silent --show-error --globoff --max-time $((patience + 1)) \
    --output /dev/null --dump-header - "$@" "https://$address/version" 2>&1
}

# A shell holds its script open for reading: bash as descriptor 255, and others as 10.
provisioning_processes() {
  bounded cat "$root"/proc/[0-9]*/stat | awk -v uptime="$(cut -d ' ' -f 1 "$root/proc/uptime")" "$descending" | while read -r id rest; do
    process=$root/proc/$id script=''
    case $(bounded readlink "$process/exe") in */bash) held=255 ;; */dash | */ash | */sh | */busybox) held=10 ;; *) held='' ;; esac
    [ -n "$held" ] && bounded grep -q '^flags:.*0$' "$process/fdinfo/$held" && script=$(bounded readlink "$process/fd/$held")
    printf '%s\n' "$id $rest $script"
  done | fact process
}

aks_provisioning() {
  code=$(bounded sed -n 's/.*"ExitCode": *"\{0,1\}\([0-9]\{1,3\}\).*/\1/p' "$root/var/log/azure/aks/provision.json")
  if [ -n "$code" ]; then
    echo "$code"
  elif [ -f "$root/var/log/azure/cluster-provision.log" ] && [ ! -f "$root/opt/azure/containers/provision.complete" ]; then
    echo running
  fi | fact aks
  # The logs of a provisioning that succeeded give way to kubelet's.
  if [ "$code" = 0 ]; then penalty=200; else penalty=0; fi
  provisioning_log "$penalty" "$root/var/log/azure/cluster-provision.log" |
    also provisioning_log $((penalty + 10)) "$root/var/log/azure/cluster-provision-cse-output.log" |
    also provisioning_log $((penalty + 40)) "$root/var/log/azure/aks-node-controller.log"
}

cloud_init() {
  state='' penalty=0
  case $(bounded cat "$root/run/cloud-init/result.json") in
    *'"errors": []'*) state='done' penalty=25 ;;
    *'"errors": ['*) state=error ;;
    *) [ -f "$root/run/cloud-init/status.json" ] && [ ! -f "$root/run/cloud-init/result.json" ] && state=running ;;
  esac
  [ -z "$state" ] && [ -f "$root/etc/cloud/cloud-init.disabled" ] && state=disabled
  echo "$state" | fact cloud-init
  bounded sed -n 's/^[0-9]*: \([0-9]*\).*/\1/p' "$root/var/lib/cloud/instance/sem/config_scripts_user" | fact user-data-ran
  each provisioning_log "$penalty" "$root/var/log/cloud-init-output.log" "$root/var/log/user-data.log"
}

clock() {
  date +%s | fact clock
  sed 's/[. ].*//' "$root/proc/uptime" | fact uptime
}

# In a pipeline of these, all parts run at once, so that the waits for hung commands do not add up.
also() {
  own=$("$@" </dev/null)
  cat
  [ -z "$own" ] || printf '%s\n' "$own"
}

# each FUNCTION PENALTY ITEM...: the function for all items at once.
each() {
  [ $# -gt 2 ] || return 0
  (call=$1 penalty=$2 && shift 3 && each "$call" "$penalty" "$@") | also "$1" "$2" "$3"
}

gather() {
  known=$(printf '%s' "$phrases" | base64 -d | gzip -d)
  clock | also units | also kubelet_version | also disks space -k | also disks inodes -i | also kubelet_path |
    also port_holder | also noexec_mounts |
    also kubelet_files | also aks_provisioning | also cloud_init | also provisioning_processes | also users_logs |
    also each journal 0 kubelet nodeadm-config nodeadm-run secure-tls-bootstrap | also journal 30 containerd |
    also log 20 "$root/var/log/azure/aks/secure-tls-bootstrap.log" | sort -n | cut -f 2- | head -n 500
}

# pack COUNT: the first records, compressed.
pack() { printf '%s\n' "$records" | head -n "$1" | gzip -9 | base64 | tr -d '\n'; }

# fit sets $reply, and finds by halving how many records go in it. If a large one is in the way, it leaves that out and goes on.
fit() {
  fitting=0 reply=''
  for _ in 1 2 3 4; do
    all=$(printf '%s\n' "$records" | wc -l)
    count=$all too_many=$((all + 1))
    while [ "$count" -gt "$fitting" ]; do
      packed=$(pack "$count")
      if [ ${#packed} -le "$room" ]; then fitting=$count reply=$packed; else too_many=$count; fi
      count=$(((fitting + too_many) / 2))
    done
    if [ "$fitting" -eq "$all" ] || [ ${#reply} -gt $((room - 250)) ]; then break; fi
    records=$(printf '%s\n' "$records" | sed "$((fitting + 1))d")
  done
}

# crypto ARGUMENT...: what openssl prints, as base64. A failure makes that too long for any use.
crypto() { { bounded openssl "$@" || printf '%4096s' ''; } | base64 | tr -d '\n'; }

# encrypt KEY agrees on a secret with that key (ECDH), and sets $sender and $payload. Secrets pass only through pipes.
# Each result must have its exact length, since an empty secret would encrypt too.
encrypt() {
  private=$(bounded openssl ecparam -name prime256v1 -genkey -noout) || return
  sender=$(printf '%s\n' "$private" | crypto pkey -pubout -outform DER)
  secret=$(echo "$1" | base64 -d | { printf '%s\n' "$private" | crypto pkeyutl -derive -inkey /dev/stdin -peerform DER -peerkey /dev/fd/3; } 3<&0)
  [ ${#sender} -eq 124 ] && [ ${#secret} -eq 44 ] || return
  payload=$(echo "$secret" | { echo "$reply" | base64 -d | crypto enc -aes-256-ctr -md sha256 -nosalt -pass fd:3; } 3<&0)
  [ ${#payload} -eq ${#reply} ] && [ "$payload" != "$reply" ]
}

# send KEY prints the reply. Twelve characters of the key tell which command it answers.
send() {
  records=$(gather)
  fit
  if ! encrypt "$1"; then
    if command -v openssl >/dev/null; then sender=openssl-failed; else sender=openssl-missing; fi
    records=$(printf '%s\n' "$records" | awk "$measuring")
    payload=$(pack 500)
  fi
  echo "nodeclaim-doctor/2 $(echo "$1" | cut -c 41-52) $sender ${#payload} $payload end"
}
