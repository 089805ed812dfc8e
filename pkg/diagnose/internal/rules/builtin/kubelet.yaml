# kubelet does not start, or exits.
causes:
- reason: KubeletFlagUnknown
  stage: Kubelet
  meaning: Kubelet is given flags that its version does not have, usually after an upgrade. It logs only the first, so the finding names all that the flags
    file holds.
  confirm: Compare `kubelet --help` with /etc/default/kubelet, /var/lib/kubelet/kubeadm-flags.env and the unit's drop-ins.
  fix:
    default: Remove these flags wherever the node's bootstrap or image writes them, or upgrade the tool that writes them to a release that knows this
      Kubernetes version.
    aks: The provisioner writes these flags, so upgrade it to a release that knows this Kubernetes version; on managed NAP, ask Azure support. Until then,
      scale an ordinary node pool.
    eks: "Remove these flags from the user data: --kubelet-extra-args of bootstrap.sh, or spec.kubelet.flags of a NodeConfig. If you did not write them,
      upgrade what generates the user data."
    kubeadm: Remove these flags from kubeletExtraArgs in the JoinConfiguration or the KubeadmConfigTemplate, or from KUBELET_EXTRA_ARGS and the unit's
      drop-ins in the image.
    bottlerocket: Bottlerocket writes these flags itself, so use the latest release of the variant for this Kubernetes version.
  writers: &kubelet [kubelet, unknown]
  traits: [permanent, exits]
  blocks: kubelet-started
  explains: [KubeletConfigInvalid]
  rules:
  - name: flag-removed
    strength: coded
    inspect: flags-break
    when: settings
    unless: kubelet-started
    explains: []
  - name: flag-unknown
    says: kubelet exits at start on a flag that it does not have
    phrases: ['unknown flag: -', unknown shorthand flag, flag provided but not defined, bad flag syntax, 'kubelet flag: unk~']
    capture: '(?:flag: |defined: |syntax: | in )(-+[\w.-]+)'
    detail: rejected-flags
    examples: 'kubelet[812]: E0203 10:00:01.100000 812 run.go:74] "command failed" err="failed to parse kubelet flag: unknown flag: --network-plugin"'
    lookAlikes:
    - 'kube-proxy[90]: Error: unknown flag: --resource-container'
    - "error: unknown flag: --version\nSee 'kubectl --help' for usage."

- reason: KubeletFeatureGateUnknown
  stage: Kubelet
  meaning: Kubelet is given a feature gate that is removed, unknown or locked to another value.
  confirm: Compare `--feature-gates` and `featureGates` in kubelet's config with the list in `kubelet --help`.
  fix:
    default: Remove the gate from --feature-gates, or from featureGates in kubelet's config, wherever the node's bootstrap writes them.
    aks: The provisioner writes kubelet's gates, so upgrade it to a release that knows this Kubernetes version; on managed NAP, ask Azure support.
    eks: "Remove the gate from the user data: --feature-gates in kubelet's flags, or spec.kubelet.config.featureGates of a NodeConfig."
    kubeadm: Remove the gate from feature-gates in kubeletExtraArgs, or from featureGates in the ConfigMap kube-system/kubelet-config.
  writers: *kubelet
  traits: [permanent, exits]
  blocks: kubelet-started
  explains: [KubeletConfigInvalid]
  rules:
  - name: gate-removed
    strength: coded
    inspect: gates-break
    when: settings
    unless: kubelet-started
    explains: []
  - name: gate-unknown
    says: kubelet exits at start on a feature gate that it does not accept
    phrases: [unrecognized feature gate, cannot set feature gate, feature is locked to, 'unrecognized key:', depends on features that are disabled,
      failed to set feature gates]
    capture: '(?:feature gate:?|unrecognized key:) "?([A-Z]\w+)'
    detail: rejected-gates
    examples: 'kubelet[812]: "command failed" err="failed to set feature gates from initial flags-based config: unrecognized feature gate: CSIMigration"'
    lookAlikes: 'F0203 10:00:01.100000 1 server.go:490] unrecognized feature gate: SupportIPVSProxyMode'

- reason: KubeletNodeLabelRejected
  stage: Kubelet
  meaning: '`--node-labels` holds a label that kubelet may not set, or one that is malformed.'
  confirm: Look in `--node-labels` for keys under kubernetes.io or k8s.io, such as node-role.kubernetes.io, and for values over 63 characters.
  fix: Remove or correct the label in the pool's labels or in --node-labels. Use your own domain or node.kubernetes.io/, and values of at most 63 letters,
    digits, '-', '_' or '.'.
  writers: *kubelet
  traits: [permanent, exits]
  blocks: kubelet-started
  explains: [KubeletConfigInvalid]
  rules:
  - name: label-in-settings
    strength: coded
    inspect: labels-break
    when: settings
    unless: kubelet-started
    explains: []
  - name: label-reserved
    says: kubelet exits at start, as --node-labels holds a label in a reserved namespace
    phrases: [labels specified with --node-labels, namespace must begin with an allowed prefix, 'validate kubelet flags: unknown']
    # Before 1.16 this was a warning.
    except: [options.go, in 1.15, in 1.16]
    capture: '--node-labels: \[([^\]]+)'
    detail: rejected-labels
    examples: "kubelet[812]: failed to validate kubelet flags: unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels:
      [node-role.kubernetes.io/edge]"
    lookAlikes: "kubelet[812]: W0203 10:00:01.100000 812 options.go:251] unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels:
      [node-role.kubernetes.io/edge]"
  - name: label-malformed
    says: kubelet exits at start, as --node-labels holds a malformed label
    phrases: [invalid node labels, --node-labels]
    with: [invalid node labels, invalid argument, malformed pair]
    examples: "kubelet[812]: \"command failed\" err=\"failed to validate kubelet flags: invalid node labels: 'a b' - a valid label must be an empty string\""
    lookAlikes: 'kubelet[812]: I0203 10:00:01.100000 812 flags.go:64] FLAG: --node-labels="note=invalid argument"'

- reason: KubeletFileMissing
  stage: Kubelet
  meaning: A binary, config file, kubeconfig, CA or credential provider that kubelet needs is absent.
  confirm: Look for the file on the machine, then for the step of the node's set-up that should have written it.
  fix:
    default: Make the image or the bootstrap provide the file before kubelet starts, or correct the flag that points at it.
    aks: AKS's image and provisioning script provide this file, so upgrade the node image and the provisioner together; on managed NAP, ask Azure support.
    eks: Make the AMI or the user data provide the file before kubelet starts, or correct the flag that points at it. Check that amiFamily matches the image.
  writers: *kubelet
  traits: [permanent, exits]
  blocks: kubelet-running
  explains: [KubeletConfigInvalid]
  rules:
  - name: kubeadm-files-absent
    says: kubelet lacks a file that kubeadm writes, so `kubeadm join` has not run or has not got that far
    # kubeadm's unit starts kubelet at boot, and lets it fail until `kubeadm join` has written this.
    strength: symptom
    phrases: [open /var/lib/kubelet/config.yaml, '/var/lib/kubelet/config.yaml, error failed to read']
    except: permission denied
    refines: [file-absent, file-unopened, config-file, kubelet-exit, kubelet-crashed, kubelet-fatal]
    # cloud-init ends without an error after user data that it could not use.
    follows: UserDataInvalid
    traits: [transient, exits]
    blocks: kubelet-started
    fix: Make the bootstrap run `kubeadm join`, which writes this file, and mend whatever stops it first.
    examples: 'kubelet[812]: "command failed" err="failed to load kubelet config file: open /var/lib/kubelet/config.yaml: no such file or directory"'
    lookAlikes: "kubelet[812]: open /var/lib/kubelet/config.yaml: no such file or directory\nkubelet[990]: I0203 10:00:31.100000 990 server.go:1256] \"Started
      kubelet\""
  - name: file-absent
    says: kubelet exits at start, as a file is missing
    phrases: &absent [no such file, cannot find the file, cannot find the path, executable file not found]
    with: [failed to run kubelet, 'run.go:', command failed, failed to create kubelet, failed to construct kubelet dependencies, kubelet config file,
      bootstrap kubeconfig, invalid kubeconfig, client CA file, unable to read client-, unable to read certificate-authority, error reading /,
      cloud provider configuration, 'server.go:']
    except: [.sock, /sys/fs/cgroup, /proc/, cgroup~, /dev/kmsg]
    # While the set-up runs, it may yet write the file. With a stale certificate, kubelet looks for a bootstrap kubeconfig that is long gone.
    unless: [moving, certificate-stale]
    follows: &setUp [Provision, ArtifactDownloadFailed]
    capture: '(?:open|stat) ([^\s:"]+): (?:no such|The system)'
    examples: 'kubelet[812]: "command failed" err="failed to construct kubelet dependencies: unable to load client CA file /etc/ssl/ca.pem: open
      /etc/ssl/ca.pem: no such file or directory"'
    lookAlikes: 'kubelet[812]: E0203 10:00:01.100000 812 file_linux.go:61] "Unable to read config path" err="stat /etc/kubernetes/manifests: no such file or
      directory"'
  - name: file-unopened
    says: kubelet exits at start, as it cannot open a file
    # A pager often cuts the line before the reason, and a file that fails to open is nearly always absent.
    phrases: ['error: open /', 'error: stat /', '.crt: open /', '.pem: open /', 'kubeconfig: stat /', ': is a directory']
    with: [failed to run kubelet, command failed, failed to construct kubelet dependencies, kubelet config file, bootstrap kubeconfig, invalid kubeconfig,
      client CA file]
    except: [*absent, permission denied, /sys/, /proc/, /dev/, read-only, too many]
    unless: [moving, certificate-stale]
    follows: *setUp
    capture: '(?:open|stat|read) (/[^\s:">]+)'
    examples: 'kubelet[812]: unable to load client CA file /etc/ssl/kube/ca.pem: open /etc/ssl/kube/ca.pem: no s>'
    lookAlikes: 'kubelet[812]: unable to load client CA file /etc/ssl/kube/ca.pem: open /etc/ssl/kube/ca.pem: permission denied'
  - name: credential-provider-absent
    says: kubelet exits at start, as its image credential provider is absent
    phrases: [plugin binary directory, plugin binary executable, unable to read external registry credential provider configuration, unable to access path,
      image credential provider binary was not found]
    with: [*absent, did not exist, was not found]
    detail: provider-directory
    examples: 'kubelet[812]: "Failed to register CRI auth plugins" err="plugin binary executable /opt/providers/acr did not exist"'
    lookAlikes: 'kubelet[812]: "Failed to register CRI auth plugins" err="unable to access path /opt/providers: permission denied"'
  - name: credential-plugin-absent
    says: The credential plugin that kubelet's kubeconfig names is absent
    info: true
    phrases: 'getting credentials: exec'
    regexp: &plugin 'fork/exec ([\w./-]+): no such|executable ([\w./-]+) not found|"([\w./-]+)": executable file not found'
    capture: *plugin
    traits: permanent
    blocks: authenticated
    examples: 'kubelet[812]: getting credentials: exec: fork/exec /usr/bin/aws-iam-authenticator: no such file or directory'
    lookAlikes: 'getting credentials: exec: executable aws failed with exit code 255'
  - name: binary-absent
    says: systemd cannot start kubelet, as its binary or environment file is absent
    writers: [systemd, unknown]
    phrases: [Failed to locate executable, Failed at step EXEC, Failed to execute command, Failed to load environment files, Unable to locate executable]
    near: kubelet
    # Azure says "failed to execute command" of any extension's script.
    except: [Permission denied, Exec format error, Enable failed, terminated with exit status]
    unless: moving
    follows: *setUp
    explains: [KubeletNotStarted]
    blocks: kubelet-started
    capture: '(?:executable|spawning) ''?(/[^\s:'']+)'
    examples:
    - 'systemd[1]: kubelet.service: Failed to locate executable /usr/bin/kubelet: No such file or directory'
    - "systemd[1]: kubelet.service: Failed to load environment files: No such file or directory\nsystemd[1]: kubelet.service: Failed to run 'start' task"
    lookAlikes: 'systemd[1]: backup.service: Failed to locate executable /usr/bin/backup: No such file or directory'
  - name: binary-not-run
    says: systemd cannot run kubelet's binary, most likely as it is absent
    strength: vague
    writers: [systemd, unknown]
    phrases: status=203/EXEC
    near: kubelet
    unless: moving
    follows: *setUp
    blocks: kubelet-started
    examples: 'systemd[1]: kubelet.service: Main process exited, code=exited, status=203/EXEC'
    lookAlikes: 'systemd[1]: backup.service: Main process exited, code=exited, status=203/EXEC'
  - name: binary-not-installed
    says: No kubelet binary is installed, and no provisioning runs that could install one
    strength: symptom
    inspect: kubelet-not-installed
    unless: [provisioning, kubelet-started]
    follows: [ArtifactDownloadFailed, OutboundConnectivityFailed, UserDataInvalid]
    traits: [permanent, transient]

- reason: KubeletConfigInvalid
  stage: Kubelet
  meaning: A flag's value, or a field of kubelet's configuration, does not parse or does not validate.
  confirm: The last line that kubelet logs before each exit names the setting.
  fix:
    default: Correct that setting wherever the node's bootstrap writes kubelet's flags and configuration. Then replace the node.
    aks: Correct that setting in spec.kubelet of the AKSNodeClass, or in the pool's taints or kubelet configuration. If you did not set it, upgrade the
      provisioner. Then replace the node.
    eks: "Correct that setting in spec.kubelet of the EC2NodeClass, or in the user data: the NodeConfig, or --kubelet-extra-args. Then replace the node."
    kubeadm: Correct that setting in kubeletExtraArgs, or in the ConfigMap kube-system/kubelet-config. Then replace the node.
    bottlerocket: Correct that setting in spec.kubelet of the EC2NodeClass, or under settings.kubernetes in the user data. Then replace the node.
  writers: *kubelet
  traits: [permanent, exits]
  blocks: kubelet-running
  rules:
  - name: registration-off
    inspect: registration-off
    unless: registered
    traits: permanent
    blocks: registered
    fix: &removeSetting Remove that setting from the node's bootstrap or its image, and then replace the node.
  - name: network-cut-off
    inspect: kubelet-cut-off
    unless: registered
    traits: permanent
    blocks: registered
    explains: [APIServerDNSFailed, APIServerUnreachable, ProxyMisconfigured]
    fix: *removeSetting
  - name: field-in-settings
    strength: coded
    inspect: fields-break
    when: settings
    unless: kubelet-started
  - name: flag-value
    says: kubelet exits at start, as a flag's value is invalid
    phrases: ['flag: invalid', 'flag: strconv', 'flag: time:', 'flag: malformed', flag needs an argument, failed to parse kubelet flag,
      failed to validate kubelet flags, invalid taint spec, invalid taint effect, unknown command]
    except: [for kubeadm, kubectl, nodeadm, nvme]
    check: not-cut-short
    capture: 'for "(--[\w-]+)"'
    examples: 'kubelet[812]: Error: invalid argument "lots" for "--max-pods" flag: strconv.ParseInt: parsing "lots": invalid syntax'
    lookAlikes: 'error: unknown command "nodes" for "kubectl"'
  - name: config-file
    says: kubelet exits at start, as its configuration does not parse or validate
    phrases: [failed to validate kubelet configuration, load kubelet config file, failed to merge kubelet configs, 'invalid configuration: ',
      invalid kubeconfig, error loading config file, kubelet config file is empty, Failed to register CRI auth plugins,
      failed to validate credential provider config, failed to initialize logging, 'exec plugin: invalid apiVersion', unable to load client CA file,
      unable to load bootstrap kubeconfig]
    except: [lenient, no configuration has been provided]
    # Many programs call their configuration invalid.
    near: [~kube~, '.go:', exec plugin, credential provider, CRI auth]
    check: not-cut-short
    examples: 'kubelet[812]: "command failed" err="failed to validate kubelet configuration, error: invalid configuration: imageGCLowThresholdPercent 90 must
      be less than 80"'
    lookAlikes: 'kubelet[812]: "command failed" err="failed to load kubelet config file, pa>'
  - name: resource-settings
    says: kubelet exits at start on its reservation, eviction or resource manager settings
    phrases: [invalid Node Allocatable configuration, has an allocatable of, has a reservation of, unsupported eviction signal, eviction percentage threshold,
      grace period must be specified, failed to parse quantity, quantities must match the regular expression, static policy requires, 'unknown policy:',
      the total amount of memory, sysctls cannot be whitelisted, are not known to be namespaced, 'cannot reserve ', Failed to initialize cpu manager,
      Failed to initialize memory manager, unable to determine reserved CPU]
    blocks: registered
    examples:
    - 'kubelet[812]: "Failed to start ContainerManager" err="invalid Node Allocatable configuration. Resource \"memory\" has a reservation of 5Gi but capacity
      of 4Gi"'
    - 'kubelet[812]: "Failed to initialize cpu manager" err="[cpumanager] unable to determine reserved CPU resources for static policy"'
    lookAlikes: 'kubelet[812]: "Error syncing pod, skipping" err="failed to parse quantity" pod="shop/web"'
  - name: cloud-provider
    says: kubelet exits at start, as it cannot set up its cloud provider
    strength: coded
    phrases: [could not init cloud provider, unknown cloud provider, built-in cloud providers are disabled, but built-in cloud provider is disabled]
    examples: 'kubelet[812]: failed to run Kubelet: unknown cloud provider "aws"'
    lookAlikes: 'F0203 10:00:01.100000 1 controllermanager.go:220] could not init cloud provider "aws": no zone'
  - name: standalone
    says: kubelet runs standalone, as it is given no kubeconfig, and so never registers
    strength: vague
    info: true
    phrases: ['Standalone mode, no API client', Kubelet is running in standalone mode, No api server defined]
    unless: [registered, kubeadm-failed, bootstrapping, registration-failed, request-failed]
    traits: [permanent, transient]
    blocks: resolved
    detail: command-file
    fix: &giveKubeconfig Start kubelet with --kubeconfig, and --bootstrap-kubeconfig if it has no certificate yet. Check that the unit's drop-in which sets
      them is installed, and that no later one replaces its ExecStart.
    examples: 'kubelet[812]: "Kubelet is running in standalone mode, will skip API server sync"'
    lookAlikes: "kubelet[812]: \"Standalone mode, no API client\"\nkubelet[990]: \"Client rotation is on, will bootstrap in background\""
  - name: no-kubeconfig
    says: kubelet exits at start, as it is given no kubeconfig
    strength: coded
    phrases: no client provided, cannot use webhook
    detail: command-file
    fix: *giveKubeconfig
    examples: 'kubelet[812]: "command failed" err="failed to run Kubelet: no client provided, cannot use webhook authentication"'
    lookAlikes: "kubelet[812]: failed to run Kubelet: no client provided, cannot use webhook authentication\nkubelet[990]: Successfully registered node web-0"
  - name: node-ip
    says: kubelet's --node-ip is not an address of this machine
    strength: vague
    phrases: [failed to validate nodeIP, failed to get node address from cloud provider that matches ip]
    traits: permanent
    blocks: registered
    examples: "kubelet[812]: \"Failed to set some node status fields\" err=\"failed to validate nodeIP: node IP: 192.0.2.7 not found in the host's network
      interfaces\""
    lookAlikes: "kubelet[812]: failed to validate nodeIP: 192.0.2.7\nkubelet[812]: Successfully registered node web-0"
  - name: kubelet-exit
    says: kubelet exits at start, as it rejects one of its settings
    strength: vague
    phrases: [failed to run kubelet, failed to create kubelet, failed to construct kubelet dependencies, Failed to start ContainerManager]
    with: [invalid, 'valid ', pars~, unknown, unsupported, not supported, 'must ', decode, specified, no configuration, misconfiguration, can not, not allowed,
      could not convert, PEM data, private key does not match, 'illegal ', is required, mutually exclusive]
    except: [timed out, 'dial ', rpc error]
    traits: exits
    explains: [KubeletCrashed]
    examples: 'kubelet[812]: "command failed" err="failed to run Kubelet: bad --node-ip \"auto\": could not parse"'
    lookAlikes: "kubelet[812]: failed to run Kubelet: invalid state\nkubelet[990]: \"Successfully registered node\" node=\"web-0\""

- reason: SwapEnabled
  stage: Kubelet
  meaning: Swap is on, and kubelet is set to refuse it.
  confirm: '`cat /proc/swaps` lists a device.'
  fix: "Turn swap off in the image (swapoff -a, and remove it from /etc/fstab or zram), or set failSwapOn: false in kubelet's configuration."
  writers: [kubelet, kubeadm, script, unknown]
  traits: [permanent, exits]
  blocks: kubelet-running
  explains: [KubeletConfigInvalid]
  rules:
  - name: swap-on
    says: kubelet refuses to run while swap is on
    phrases: [running with swap on is not supported, '[ERROR Swap]', --fail-swap-on flag to false, 'Kubelet: running with swap']
    except: This will be a fatal error
    examples: 'kubelet[812]: "command failed" err="failed to run Kubelet: running with swap on is not supported, please disable swap!"'
    lookAlikes: '[WARNING Swap]: running with swap on is not supported. Please disable swap'

- reason: KernelTunableMismatch
  stage: Kubelet
  meaning: 'A kernel setting stops kubelet: `protectKernelDefaults` finds a value that it does not expect, or a limit or device that kubelet needs is wanting.'
  confirm: Compare `sysctl NAME` with the value that kubelet's log expects.
  fix: Set these kernel parameters in /etc/sysctl.d before kubelet starts, or turn protectKernelDefaults off so that kubelet sets them.
  writers: *kubelet
  traits: [permanent, exits]
  rules:
  - name: kernel-flag
    says: kubelet exits, as kernel settings differ from what it expects
    phrases: invalid kernel flag
    capture: '(?i)kernel flag: ([\w/.]+)'
    examples: 'kubelet[812]: "Failed to start ContainerManager" err="invalid kernel flag: vm/overcommit_memory, expected value: 1, actual value: 0"'
    lookAlikes: "kubelet[812]: invalid kernel flag: vm/overcommit_memory\nkubelet[990]: Successfully registered node web-0"
  - name: kernel-setting-refused
    says: kubelet exits, as it cannot read or set a kernel setting
    phrases: [open /proc/sys/, open /dev/kmsg]
    with: [failed to run kubelet, command failed, failed to create kubelet, Failed to start ContainerManager, OOM watcher]
    except: ignoring
    capture: 'open (/[\w/.-]+)'
    fix: Set the parameter on the host before kubelet starts, or give kubelet access to that path.
    examples: 'kubelet[812]: "Failed to start ContainerManager" err="open /proc/sys/kernel/panic: read-only file system"'
    lookAlikes: 'sysctl[80]: open /proc/sys/net/ipv6/conf/all/forwarding: permission denied'
  - name: inotify-exhausted
    says: kubelet exits, as the kernel's inotify limits are used up
    phrases: [inotify_init, inotify_add_watch]
    with: [Failed to start cAdvisor, failed to run kubelet, raw container factory failed, Failed to start ContainerManager]
    fix: Raise fs.inotify.max_user_watches and fs.inotify.max_user_instances in /etc/sysctl.d.
    examples: 'kubelet[812]: "Failed to start cAdvisor" err="inotify_init: too many open files"'
    lookAlikes: 'kubelet[812]: Error while processing event: inotify_add_watch /sys/fs/cgroup/x: no such file or directory'

- reason: KubeletStateCorrupt
  stage: Kubelet
  meaning: Kubelet cannot restore one of its checkpoint files, which is damaged or was written under other settings.
  confirm: The error names the file, which is under /var/lib/kubelet.
  fix: Delete the checkpoint file that the error names, under /var/lib/kubelet, and restart kubelet. If new nodes fail so, the image holds the file, or
    kubelet starts once before its settings are written.
  writers: *kubelet
  traits: [per-machine, exits]
  explains: [KubeletConfigInvalid]
  rules:
  - name: checkpoint
    says: kubelet exits, as it cannot restore a checkpoint file
    phrases: [could not restore state from check~, checkpoint is corrupted, differs from state checkpoint policy, please drain this node and delete,
      please drain node and remove policy state file, the expected machine state is different from the real one]
    # kubelet goes on without the device manager's.
    except: [Continue after failing, kubelet_internal_checkpoint]
    capture: 'file "?(/[\w./-]+)'
    examples: 'kubelet[812]: "Failed to start ContainerManager" err="start cpu manager error: could not restore state from checkpoint: checkpoint is corrupted"'
    lookAlikes: 'kubelet[812]: "Continue after failing to read checkpoint file. Device allocation info may NOT be up-to-date" err="checkpoint is corrupted"'

- reason: KubeletCrashed
  stage: Kubelet
  meaning: Kubelet keeps exiting or panics, and no more specific reason fits. The message quotes its last words.
  confirm: '`systemctl status kubelet` shows it restarting, and the last line of each run says why.'
  fix: Mend what kubelet's last words name. A panic is a fault of kubelet itself, so try another patch release or node image.
  writers: kubelet
  # A healthy node's kubelet may exit a few times while the set-up writes what it needs.
  traits: [transient, exits]
  blocks: registered
  rules:
  - name: kubelet-crashed
    says: kubelet exits
    strength: vague
    phrases: [failed to run kubelet, command failed, failed to create kubelet, failed to construct kubelet dependencies, Failed to start ContainerManager,
      Failed to start cAdvisor, Failed to start OOM watcher, Failed to listen and serve, Failed to start healthz server, 'panic: ', 'fatal error: ',
      Observed a panic, Failed running kubelet]
    regexp: '(?i)^(?:Error: )?"?(?:failed (?:to|running)|command failed|panic: |fatal error: |Observed a panic)'
    # kubelet gives up on its CSINode when it cannot register, whatever the cause.
    except: Failed to initialize CSINode
    check: not-cut
    follows: &whatItNeeds [Boot, Runtime, Network, TLS, Auth, Register]
    examples:
    - 'kubelet[812]: E0203 10:00:01.100000 812 kubelet.go:1566] "Failed to start ContainerManager" err="listen unix
      /var/lib/kubelet/device-plugins/kubelet.sock: bind: in use"'
    - 'kubelet[812]: panic: runtime error: index out of range [1] with length 1'
    lookAlikes: 'kubelet[812]: E0203 10:00:01.100000 812 run.go:72] "command failed" err="failed to run Kubelet: ru>'
  - name: kubelet-fatal
    says: kubelet exits
    strength: vague
    # After the journal's prefix come klog's letter for a fatal error and the month, or the words of the command line or of Go's runtime.
    phrases: [': F0~', ': F1~', ']: Error: ', 'kubelet: Error: ', 'SIGSEGV: ', 'SIGILL: ', 'SIGBUS: ']
    except: Failed to initialize CSINode
    check: not-cut
    follows: *whatItNeeds
    examples: 'kubelet[812]: F0203 10:00:01.100000 812 server.go:273] cannot set certificate: mkdir /var/lib/kubelet/pki: permission denied'
    lookAlikes: 'kubelet[812]: F0203 10:00:01.100000 812 csi_plugin.go:413] Failed to initialize CSINode after retrying: timed out waiting for the condition'
  - name: kubelet-killed
    says: kubelet dies by a signal
    strength: vague
    writers: systemd
    phrases: ['kubelet.service: Main process exited, code=dumped', 'kubelet.service: Main process exited, code=killed, status=11/',
      'kubelet.service: Main process exited, code=killed, status=31/',
      "kubelet.service: Failed with result 'oom-kill'"]
    fix: Check that the machine has memory to spare, and that the binary is whole and built for its processor. Otherwise try another patch release or node
      image.
    examples: 'systemd[1]: kubelet.service: Main process exited, code=dumped, status=11/SEGV'
    lookAlikes: "systemd[1]: kubelet.service: Main process exited, code=dumped, status=11/SEGV\nkubelet[990]: Successfully registered node web-0"
  - name: port-taken
    says: kubelet exits, as its port is taken
    strength: coded
    writers: *kubelet
    phrases: address already in use
    with: [':10250', ':10248', ':10255']
    traits: exits
    fix: Find what holds the port with `ss -ltnp`, usually a second kubelet, and stop it.
    examples: 'kubelet[812]: "Failed to listen and serve" err="listen tcp 0.0.0.0:10250: bind: address already in use"'
    lookAlikes: 'listen tcp 0.0.0.0:22: bind: address already in use'

- reason: KubeletNotStarted
  stage: Kubelet
  meaning: 'Kubelet was never started: its unit is skipped, masked or absent, or a step before its start fails. Nothing earlier explains why.'
  confirm: '`systemctl status kubelet` shows the failed step or condition, and `systemctl cat kubelet` where it is set.'
  fix:
    default: Mend the step or condition that holds the unit back; `systemctl cat kubelet` shows where it is set. Check that the bootstrap suits the image's
      version.
    aks: AKS's image and provisioning script set up kubelet's unit, so upgrade the node image and the provisioner together; on managed NAP, ask Azure support.
  writers: [systemd, script, unknown]
  blocks: kubelet-started
  rules:
  - name: pre-start-failed
    says: A step that runs before kubelet fails, so kubelet never starts
    strength: coded
    phrases: ['kubelet.service: Control process exited', 'kubelet.service: start-pre operation timed out', 'kubelet.service: Failed to run',
      kubelet.service failed to run, Job for kubelet.service failed because the control process]
    unless: moving
    # The step may be one that waits for the API server.
    follows: [Network, TLS, Auth]
    quote: output
    examples: "sh[70]: mount point is not set\nsystemd[1]: kubelet.service: Control process exited, code=exited, status=1/FAILURE"
    lookAlikes: "systemd[1]: kubelet.service: Control process exited, code=exited, status=1/FAILURE\nkubelet[990]: server.go:529] \"Kubelet version\"
      kubeletVersion=\"v1.33.1\""
  - name: binary-refused
    says: The system refuses to run kubelet's binary
    phrases: [Failed to locate executable, Failed at step EXEC, Failed to execute]
    with: [Permission denied, Exec format error]
    except: [Enable failed, terminated with exit status]
    regexp: '(?i)kubelet'
    fix: Make the binary executable, on a file system without noexec and for this architecture. Under SELinux, relabel it with `restorecon`; the audit log
      shows what is denied.
    examples: 'systemd[70]: kubelet.service: Failed at step EXEC spawning /usr/bin/kubelet: Permission denied'
    lookAlikes: 'systemd[70]: backup.service: Failed at step EXEC spawning /usr/bin/backup: Permission denied'
  - name: library-absent
    says: kubelet's binary needs a library that the system lacks
    writers: [kubelet, script, systemd, unknown]
    phrases: [(required by, error while loading shared libraries]
    regexp: 'kubelet(?:\)|: )'
    fix: Use a kubelet that was built for this operating system's release, or a newer node image.
    examples: "kubelet[812]: /usr/bin/kubelet: /lib64/libc.so.6: version `GLIBC_2.34' not found (required by /usr/bin/kubelet)"
    lookAlikes: '/usr/bin/jq: error while loading shared libraries: libonig.so.5'
  - name: spawn-failed
    says: systemd cannot set up kubelet's process as its unit asks
    strength: coded
    phrases: Failed at step
    with: kubelet
    except: step EXEC
    unless: moving
    capture: 'at step (\w+)'
    examples: 'systemd[70]: kubelet.service: Failed at step CHDIR spawning /usr/bin/kubelet: No such file or directory'
    lookAlikes: 'systemd[70]: backup.service: Failed at step CHDIR spawning /usr/bin/backup: No such file or directory'
  - name: spawn-status
    says: systemd cannot set up kubelet's process as its unit asks
    # `journalctl -u` may leave out the line that says "Failed at step".
    strength: coded
    phrases: 'kubelet.service: Main process exited, code=exited, status=2~'
    regexp: &spawnStatus 'status=(2(?:0[0-24-9]|[1-4]\d)/[A-Z_]+)'
    unless: moving
    capture: *spawnStatus
    examples: 'systemd[1]: kubelet.service: Main process exited, code=exited, status=217/USER'
    lookAlikes: 'systemd[1]: kubelet.service: Main process exited, code=exited, status=255/EXCEPTION'
  - name: unit-held-back
    says: systemd did not start kubelet
    strength: symptom
    phrases: [Dependency failed for, being skipped, was skipped because, 'skipped, unmet condition', start condition failed, is masked,
      kubelet.service not found, kubelet.service could not be found, has a bad unit file setting, Refusing., Unit not found, A dependency job for,
      Unit file kubelet.service does not exist, Unit not loaded]
    with: kubelet
    traits: transient
    explains: [KubeletFileMissing]
    examples: 'systemd[1]: Condition check resulted in Kubelet being skipped.'
    lookAlikes: 'systemd[1]: Condition check resulted in LXD agent being skipped.'
  - name: unit-inactive-text
    says: kubelet's unit is not running
    strength: symptom
    phrases: 'Active: inactive (dead)'
    except: '(Result: '
    unless: [kubelet-started, kubelet-exited]
    check: under-kubelet-status
    traits: transient
    examples: "* kubelet.service - Kubelet\n Loaded: loaded (/etc/systemd/system/kubelet.service; disabled)\n Active: inactive (dead)"
    lookAlikes: "* apt-daily.service - Daily apt download\n Active: inactive (dead)\n* kubelet.service - Kubelet\n Active: inactive (dead) (Result: exit-code)"
  - name: unit-unloaded
    inspect: kubelet-unloaded
    unless: registered
    explains: [KubeletFileMissing]
    fix: Correct kubelet's unit in the node's bootstrap or its image, and then replace the node. `systemctl cat kubelet` shows each file of it.
  - name: unit-held
    strength: coded
    inspect: kubelet-held
    unless: registered
    # The unit that kubelet requires may be the runtime, or a step of the set-up.
    follows: [Provision, Runtime]
    explains: [KubeletFileMissing]
  - name: unit-queued
    strength: vague
    inspect: kubelet-queued
    unless: kubelet-started
    traits: transient
    fix: Mend what that unit waits for, or give it a time limit (TimeoutStartSec). `systemctl list-dependencies --after kubelet` shows why kubelet waits for it.
  - name: unit-inactive
    says: kubelet was never started, and no provisioning runs that could start it
    strength: symptom
    inspect: kubelet-inactive
    unless: [provisioning, kubelet-started]
    follows: UserDataInvalid
    traits: transient
