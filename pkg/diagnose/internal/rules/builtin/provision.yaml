# The node's own set-up fails. Requests that get no answer are in network.yaml.
causes:
- reason: NodeCloudAccessDenied
  stage: Provision
  meaning: "The cloud refuses the node's own identity: an expired service principal, or a permission missing from the node role."
  confirm: The error names the identity and the action. On Azure, check the secret's expiry with `az ad app credential list`.
  fix:
    default: Grant the node's own role or identity that action, or renew its secret. Then replace the node.
    azure: Assign the kubelet identity a role with that action (AcrPull, for a registry), or renew the cluster's service principal with `az aks
      update-credentials`. Then replace the node.
    aws: Add that action to the node's IAM role. EKS nodes need AmazonEKSWorkerNodePolicy and AmazonEC2ContainerRegistryPullOnly. Then replace the node.
    eks-auto-mode: Add that action to the role of the NodeClass, which needs AmazonEKSWorkerNodeMinimalPolicy and AmazonEC2ContainerRegistryPullOnly. Then
      replace the node.
  writers: [kubelet, script]
  traits: permanent
  explains: [KubeletConfigInvalid, ArtifactDownloadFailed, SandboxImageMissing, InstanceNotFound]
  rules:
  - name: node-identity-refused
    says: The cloud refuses the node's own identity
    phrases: &refusals [UnauthorizedOperation, not authorized to perform, AuthFailure, AccessDenied, InvalidClientTokenId, UnrecognizedClientException,
      AuthorizationFailed, does not have authorization to perform, AADSTS~, invalid_client, 'adal: Refresh request failed',
      'SignatureDoesNotMatch: The request', Failed to refresh the Token, unauthorized_client, ExpiredToken, '/oauth2/token?api-version=1.0 failed with 40~',
      ManagedIdentityCredential authentication failed]
    except: &agents ['ssm:UpdateInstance~', 'ssm:ListAssociations', cloudwatch, SSM Agent, dial tcp]
    capture: &action '(UnauthorizedOperation|AuthFailure|AuthorizationFailed|AADSTS\d+)|perform: ([\w:]+)|perform action ''([^'']+)|calling the (\w+) operation'
    examples:
    - 'kubelet[812]: failed to run Kubelet: could not init cloud provider "aws": error finding instance i-0a1: UnauthorizedOperation'
    - 'kubelet[812]: failed to get external ID from cloud provider: POST https://login.example.com/t/oauth2/token?api-version=1.0 failed with 400 Bad Request'
    lookAlikes: 'amazon-ssm-agent[600]: AccessDeniedException: not authorized to perform: ssm:UpdateInstanceInformation'
  - name: node-session-refused
    says: The cloud refuses the node's own identity
    writers: unknown
    phrases: *refusals
    except: *agents
    # An instance's session is named after it. The AWS CLI and kubelet's old providers have wordings of their own.
    regexp: 'assumed-role/[^/ ]+/m?i-[0-9a-f]{8,}|when calling the (?:Describe|Get|List)|(?:init|from) cloud
      provider|autorest#WithErrorUnlessStatusCode|ecr:|Waiter ClusterActive|Unable to construct v1\.Node|BearerAuthorizer#WithAuthorization'
    refines: [aws-permission, azure-role, no-token]
    capture: *action
    examples: 'AccessDeniedException: User: arn:aws:sts::1:assumed-role/node/i-0aa11bb22cc33dd44 is not authorized to perform: eks:DescribeCluster'
    lookAlikes: 'AccessDeniedException: User: arn:aws:sts::1:assumed-role/karpenter/1736 is not authorized to perform: eks:DescribeCluster'
  - name: cni-refused
    says: The cloud refuses the VPC CNI, so the node gets no pod network
    writers: [pod, unknown]
    phrases: *refusals
    with: [ipamd, aws-k8s-agent]
    refines: [aws-permission, no-token, node-session-refused]
    blocks: ready
    explains: [NetworkPluginNotReady]
    capture: *action
    fix: Attach AmazonEKS_CNI_Policy to the node's role, or to the role of the aws-node service account.
    examples: '{"level":"error","caller":"aws-k8s-agent/main.go:28","msg":"Initialization failure: ipamd: UnauthorizedOperation: You are not authorized"}'
    lookAlikes: "ipamd: UnauthorizedOperation\nNode web-0 status is now: NodeReady"

- reason: ArtifactDownloadFailed
  stage: Provision
  meaning: Egress works, but a binary, package or image that the node needs is absent, refused or corrupt.
  confirm: Fetch the same URL, package or image by hand from the machine.
  fix:
    default: Check that the file, package or image exists in that version and that the node may read it, or bake it into the node image. If the download timed
      out, check egress to its host.
    aks: Let the node's subnet reach packages.aks.azure.com, packages.microsoft.com and mcr.microsoft.com without TLS inspection. If it can, upgrade the node
      image, which holds newer files.
  writers: [script, kubeadm, unknown]
  blocks: [provisioned, registered]
  rules:
  - name: image-refused
    says: The node cannot pull an image that it needs
    strength: coded
    phrases: ['[ERROR ImagePull]', host-ctr]
    with: [not found, Unauthorized, Forbidden, denied, no basic auth, manifest unknown, failed to pull, failed pulling, toomanyrequests]
    except: [dial unix, unknown service]
    follows: [OutboundConnectivityFailed]
    capture: 'image:? "?([\w.-]+/[\w./:@-]+)'
    examples: '[ERROR ImagePull]: failed to pull image registry.example.com/kube-proxy:v1.31.0: manifest unknown'
    lookAlikes: 'host-ctr[700]: pulled image "registry.example.com/admin:v1"'
  - name: windows-download
    says: The Windows node's set-up could not fetch something that it needs
    strength: coded
    writers: [script, provisioner, cluster, unknown]
    phrases: [WINDOWS_CSE_ERROR_DOWNLOAD_, WINDOWS_CSE_ERROR_ORAS_PULL_, WINDOWS_CSE_ERROR_PULL_PAUSE]
    except: '$global:'
    capture: &windowsError '(WINDOWS_CSE_ERROR_\w+)'
    examples: 'ExitCode: |35|, Output: |WINDOWS_CSE_ERROR_DOWNLOAD_CNI_PACKAGE|, Error: |Failed in downloading|'
    lookAlikes: '$global:WINDOWS_CSE_ERROR_DOWNLOAD_CNI_PACKAGE=35'
  - name: checksum-differs
    says: A file that the node's set-up needs does not have the checksum that the script expects
    strength: command
    phrases: [computed checksum did NOT match, computed checksums did NOT match]
    refines: download-refused
    follows: [OutboundConnectivityFailed]
    quote: complaint
    fix: If the file's version was changed, change its checksum too. Otherwise see what the download gave, since a proxy may have answered in its place.
    examples: "/tmp/cni.tgz: FAILED\nsha256sum: WARNING: 1 computed checksum did NOT match"
    lookAlikes: "sha256sum: WARNING: 1 computed checksum did NOT match\nkubelet[812]: Successfully registered node web-0"
  - name: download-refused
    says: A download that the node's set-up needs is absent, refused or corrupt
    strength: command
    phrases: ['curl: (22)', The requested URL returned error, ERROR 404, ERROR 403, 404  Not Found, 403  Forbidden, HTTP Error 404, HTTP Error 403,
      BlobNotFound, NoSuchKey, HeadObject operation, error downloading, error response from, unable to download, failed to download, download failed,
      not in gzip format, does not look like a tar archive, Unexpected EOF in archive, checksum did NOT match, checksum mismatch, Hash Sum mismatch,
      hash did not match, did not match expected, Hash validation of, is corrupted, 'curl: (18)', (404) Not Found, (403) Forbidden,
      'tar: Error is not recoverable', End-of-central-directory signature not found, 'dpkg-deb: error']
    except: [daemon, OpenAPI, journal, imds]
    target: [none, outside]
    follows: [OutboundConnectivityFailed]
    capture: '(https?://[^\s"'']+)'
    quote: command
    examples: ['curl: (22) The requested URL returned error: 404', 'gzip: stdin: not in gzip format']
    lookAlikes: "curl: (22) The requested URL returned error: 503\nCustom script finished."
  - name: package-absent
    says: A package or image that the node's set-up needs cannot be had
    strength: command
    phrases: [Unable to locate package, has no installation candidate, 'E: Version', 'E: Failed to fetch', does not have a Release file,
      no longer has a Release file, NO_PUBKEY, EXPKEYSIG, is not signed, Unable to find a match, No match for argument, GPG check FAILED,
      signature could not be verified, unmet dependencies, failed to resolve reference, manifest unknown, pull access denied, KEYEXPIRED, No package kube~,
      'Error: Nothing to do', No more mirrors to try, 'nothing provides ', no matching manifest for, error pulling image]
    except: [PullImage, Failed to pull image, 'W: ', certificate]
    follows: [OutboundConnectivityFailed, ClockSkew]
    examples: "E: Version '1.29.1-00' for 'kubelet' was not found"
    lookAlikes: 'W: GPG error: https://apt.example.com stable InRelease: NO_PUBKEY 0123'

- reason: UserDataInvalid
  stage: Provision
  meaning: User data or kubeadm's configuration cannot be parsed, or is the wrong kind for the image.
  confirm: Read what the machine got with `cloud-init query userdata`, and check it with `cloud-init schema --system` or `nodeadm config check`.
  fix:
    default: Correct the user data at the place that the error names, and give the image the kind that it expects. cloud-init needs it to begin with a
      cloud-config header or a shebang.
    eks: "Give the AMI the user data that it expects: a NodeConfig in a MIME part for AL2023, a bootstrap.sh call for AL2. Check that amiFamily or the AMI
      type matches the image."
    bottlerocket: Correct the TOML at the place that the error names, and remove settings that this Bottlerocket version lacks. It takes no shell script or
      MIME parts.
    kubeadm: Correct the KubeadmConfig or the user data at the place that the error names. Check the result with `cloud-init schema --config-file`.
  writers: [script, kubeadm, systemd, provisioner, cluster, unknown]
  traits: permanent
  explains: [KubeletFileMissing]
  rules:
  - name: nodeadm-config
    says: nodeadm finds no valid NodeConfig in the user data
    phrases: [could not find NodeConfig, no config in chain, is missing in cluster configuration, failed to decode node config, failed to decode user data,
      failed to decompress user data, did not match any supported media type, MIME type is not multipart, validating NodeConfig, no node configs to merge,
      no config found in directory, no valid configuration found in directory, (wrong Kind), ', unexpected group: ']
    fix: Give AL2023 a NodeConfig in a MIME part of type application/node.eks.aws, with the cluster's name, apiServerEndpoint, certificateAuthority and cidr.
      Check that amiFamily or the AMI type matches the image.
    examples: 'nodeadm[700]: Command failed {"error": "CIDR is missing in cluster configuration"}'
    lookAlikes: 'nodeadm[700]: {"level":"info","msg":"validating NodeConfig"}'
  - name: user-data-parse
    says: The user data does not parse
    phrases: [error converting YAML, 'yaml: line', 'yaml: unmarshal', cannot unmarshal, error unmarshaling, failed to decode, TOML parse error,
      Error parsing TOML, invalid TOML, 'toml: ', error PATCHing, unknown field, Unable to deserialize, Malformed, 'multipart: ', 'mime: ', 'no kind ',
      config is not valid, failed to parse config, is limited to, Invalid BASE64, Failed to change settings, invalid UserData, not a TOML table,
      TOML data did not contain, Failed to decompress, Unable to decode base64, parsing content type, exceeds the EC2 user data size, Error deserializing,
      illegal base64]
    with: [nodeadm, early-boot-config, user data, userdata, user-data, Ignition, kubeadm-join-config, kubeadm join, NodeRegistrationOptions,
      JoinConfiguration]
    # kubeadm logs these of a configuration that it goes on to use.
    except: &kubeadmWarnings [strict.go, configset.go, ~configuration.go, common.go, utils.go]
    examples: 'early-boot-config[900]: Provider error: Error parsing TOML user data: expected an equals at line 3'
    lookAlikes: 'W0203 10:00:01.100000 90 strict.go:55] error unmarshaling kubeadm-join-config: unknown field "colour"'
  - name: bootstrap-script-absent
    says: The user data calls /etc/eks/bootstrap.sh, which this image does not have
    phrases: bootstrap.sh
    with: ['bootstrap.sh: No such file', 'bootstrap.sh: not found', has been removed, no longer, 'bootstrap.sh: command not found']
    fix: Make the user data and the image agree. AL2023 takes a NodeConfig in place of the bootstrap.sh call, and an image that is not built for EKS has
      neither.
    examples: '/var/lib/cloud/instance/scripts/part-001: line 3: /etc/eks/bootstrap.sh: No such file or directory'
    lookAlikes: '+ /etc/eks/bootstrap.sh web --kubelet-extra-args --max-pods=58'
  - name: nodeadm-absent
    says: The user data holds a NodeConfig, which this Amazon Linux 2 image does not read
    strength: coded
    phrases: Unhandled unknown content-type (application/node.eks.aws)
    check: amazon-linux-2
    blocks: kubelet-started
    fix: Make the user data and the image agree. Select an AL2023 AMI, or set amiFamily or the AMI type to AL2.
    examples: |-
      cloud-init[900]: Cloud-init v. 19.3-46.amzn2.0.1 running 'init'
      cloud-init[900]: __init__.py[WARNING]: Unhandled unknown content-type (application/node.eks.aws) userdata: '---...'
    lookAlikes: |-
      cloud-init[900]: Cloud-init v. 22.2.2 running 'init'
      cloud-init[900]: __init__.py[WARNING]: Unhandled unknown content-type (application/node.eks.aws) userdata: 'b'---'...'
  - name: user-data-unit
    says: Bottlerocket could not apply the user data
    strength: vague
    phrases: Failed to start Bottlerocket userdata
    refines: [needed-unit-failed, boot-unit-failed]
    quote: complaint
    examples: '[FAILED] Failed to start Bottlerocket userdata configuration system.'
    lookAlikes: "[FAILED] Failed to start Bottlerocket userdata configuration system.\nkubelet[812]: Successfully registered node web-0"
  - name: cloud-init-crash
    says: cloud-init fails while it reads the user data
    strength: coded
    phrases: cloudinit/user_data.py
    regexp: 'File "'
    quote: exception
    examples: "  File \"/usr/lib/python3/dist-packages/cloudinit/user_data.py\", line 9, in _do_include\nRuntimeError: no such file: /etc/more.txt"
    lookAlikes: 'Compiling /usr/lib/python3/dist-packages/cloudinit/user_data.py'
  - name: cloud-config-unread
    says: cloud-init cannot use the user data
    strength: command
    phrases: [Failed loading yaml blob, Unhandled non-multipart, Unhandled unknown content-type, Failed at merging in cloud config part, Failed to shellify,
      Unable to shellify, 'Missing #! in script', Invalid format at line, '^M: bad interpreter', could not render jinja, Ignoring jinja template]
    # AL2023's cloud-init says so of every NodeConfig, which is for nodeadm to read.
    except: node.eks.aws
    refines: command-failed
    examples: "cloud-init[900]: util.py[WARNING]: Failed loading yaml blob. Invalid format at line 4 column 1"
    lookAlikes: "cloud-init[900]: __init__.py[WARNING]: Unhandled unknown content-type (application/node.eks.aws) userdata: 'b'---'...'"
  - name: user-data-unmarked
    says: "cloud-init ignores the user data, since it does not begin with `#!`, `#cloud-config` or a MIME header"
    strength: command
    phrases: text/x-not-multipart
    with: Unhandled
    refines: [cloud-config-unread, command-failed]
    fix: Put that mark on the very first line, with no comment or blank before it. Check too that the user data is encoded only once, and is meant for
      this image.
    examples: "cloud-init[900]: __init__.py[WARNING]: Unhandled non-multipart (text/x-not-multipart) userdata: 'b'[settings.kubernetes]'...'"
    lookAlikes: "cloud-init[900]: handlers.py[DEBUG]: Calling handler for text/x-not-multipart"
  - name: runcmd-unread
    says: cloud-init cannot make a script of runcmd, so none of its commands has run
    strength: command
    phrases: Running module runcmd
    with: failed
    blocks: [kubelet-started, registered]
    fix: Make each entry of runcmd a string or a list. One that holds a colon and a space needs quotes, or YAML takes it for a map.
    examples: "cloud-init[203]: util.py[WARNING]: Running module runcmd (<module 'cloudinit.config.cc_runcmd'>) failed"
    lookAlikes: "cloud-init[203]: modules.py[DEBUG]: Running module runcmd (<module 'cloudinit.config.cc_runcmd'>) with frequency once-per-instance"
  - name: here-document-open
    says: A here-document in the user data has no end, so the shell took the rest of the script for its text
    strength: command
    phrases: delimited by end-of-file
    with: here-document
    check: no-join-follows
    # A later script may yet run the join.
    unless: moving
    blocks: [kubelet-started, registered]
    fix: Put the here-document's closing word alone on its line, with no indent.
    examples: |-
      /var/lib/cloud/instance/scripts/part-001: line 25: warning: here-document at line 21 delimited by end-of-file (wanted `EOF')
    lookAlikes: |-
      /var/lib/cloud/instance/scripts/part-001: line 25: warning: here-document at line 21 delimited by end-of-file (wanted `EOF')
      error execution phase kubelet-start: context canceled
  - name: kubeadm-config
    says: kubeadm cannot use the configuration that it was given
    phrases: [uses an old API spec, unknown configuration schema, no JoinConfiguration found, no kind found for, invalid configuration for GroupVersionKind,
      could not interpret GroupVersionKind, unable to decode config]
    except: [*kubeadmWarnings, WARNING, unable to fetch the kubeadm-config]
    fix: Write the JoinConfiguration in an API version that this kubeadm reads. With Cluster API, upgrade the bootstrap provider to one that knows this
      Kubernetes version.
    examples: 'your configuration file uses an old API spec: "kubeadm.k8s.io/v1beta2". Please use kubeadm v1.22 instead'
    lookAlikes: 'W0203 10:00:01.100000 90 strict.go:47] unknown configuration schema for an ignored document'
  - name: kubeadm-kind
    says: kubeadm does not know the kind or the API version of its configuration
    phrases: is registered for version
    with: kubeadm.k8s.io
    except: [*kubeadmWarnings, WARNING]
    examples: 'no kind "JoinConfiguration" is registered for version "kubeadm.k8s.io/v1beta9"'
    lookAlikes: 'no kind "Widget" is registered for version "example.com/v1"'
  - name: kubeadm-value
    says: kubeadm refuses a value of its configuration or its command line
    strength: coded
    phrases: ['discovery: Invalid value', 'discovery.bootstrapToken', 'nodeRegistration.', 'controlPlane.localAPIEndpoint',
      invalid discovery token CA certificate hash, 'API Server: encoding/hex', 'API Server: expected a 32 byte', "can not mix '--config'"]
    with: [Invalid, Required value, expected a 32 byte, can not mix]
    examples: 'nodeRegistration.name: Invalid value: "Web_0": a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters'
    lookAlikes: 'patching nodeRegistration.name'
  - name: ignition-config
    says: Ignition cannot use the node's configuration
    phrases: [unsupported config version, failed to parse Ignition config, parsing Ignition config failed, not a config (found]
    info: true
    fix: Serve the node a valid Ignition config, in a spec version that its boot image knows. An old boot image needs updating.
    examples: 'ignition[637]: failed to fetch config: unsupported config version'
    lookAlikes: 'my-operator[70]: unsupported config version'

- reason: KubeadmPreflightFailed
  stage: Provision
  meaning: A kubeadm preflight check failed, and no more specific reason fits.
  confirm: Run `kubeadm join phase preflight` with the same configuration.
  fix: Mend what the check names, in the image or in a command that runs before kubeadm. For files or ports left by an earlier join, run `kubeadm reset` first.
  writers: [kubeadm, script, provisioner, cluster, unknown]
  traits: permanent
  explains: [KubeletFileMissing]
  rules:
  - name: preflight
    says: kubeadm's preflight checks fail
    strength: coded
    phrases: ['[ERROR File', '[ERROR Dir', '[ERROR Port-', '[ERROR NumCPU', '[ERROR Mem', '[ERROR IsPrivilegedUser', '[ERROR SystemVerification',
      '[ERROR Hostname', '[ERROR Firewalld', '[ERROR ExternalEtcd', '[ERROR Kube~', '[ERROR Service-Kubelet', '[ERROR HTTPProxy']
    capture: '\[ERROR ([^\]]+)\]'
    examples: '[ERROR FileContent--proc-sys-net-ipv4-ip_forward]: /proc/sys/net/ipv4/ip_forward contents are not set to 1'
    lookAlikes: "[ERROR Port-10250]: Port 10250 is in use\nThis node has joined the cluster:"
  - name: preflight-unnamed
    says: kubeadm's preflight checks fail
    strength: vague
    phrases: Some fatal errors occurred
    explains: [BootstrapScriptFailed, KubeletFileMissing]
    quote: next
    examples: "[preflight] Some fatal errors occurred:\n\t/etc/kubernetes/pki/ca.crt already exists"
    lookAlikes: "[preflight] Some fatal errors occurred:\n\t[ERROR Swap]: running with swap on is not supported."

- reason: ControlPlaneJoinFailed
  stage: Provision
  meaning: A control plane machine cannot get the shared certificates, or cannot join etcd.
  confirm: Run `kubectl -n kube-system get secret kubeadm-certs`, and `etcdctl member list` and `etcdctl endpoint health --cluster` on a control plane that
    works.
  fix: Remove etcd members whose machines are gone (`etcdctl member remove`), and open ports 2379 and 2380 between the control plane machines. Then reset this
    machine and join it again.
  writers: [kubeadm, script, provisioner, cluster, unknown]
  traits: permanent
  # Its kubelet registers before it joins etcd.
  blocks: provisioned
  explains: [APIServerUnreachable, KubeletFileMissing]
  rules:
  - name: shared-certificates
    says: The control plane machine cannot get the cluster's shared certificates
    phrases: [error downloading certs, control-plane-prepare/download-certs, control-plane-prepare/certs,
      does not meet the requirements for hosting a new control plane, One or more conditions for hosting a new control plane,
      failure loading certificate for CA, failure loading key for service account, unable to add a new control plane instance,
      Secret does not include the required certificate or key, error decoding secret data with provided key]
    fix: Upload the certificates again with `kubeadm init phase upload-certs --upload-certs`, and join within two hours with the key that it prints. The
      cluster must have a controlPlaneEndpoint.
    examples: 'error execution phase control-plane-prepare/download-certs: error downloading certs: error downloading the secret: Secret "kubeadm-certs" was
      not found'
    lookAlikes: "error downloading certs: timed out\nThis node has joined the cluster and a new control plane instance was created:"
  - name: etcd-join
    says: The control plane machine cannot join etcd
    phrases: [phase check-etcd, phase control-plane-join/, joining etcd cluster, phase etcd-join, etcd cluster is not healthy,
      error creating local etcd static pod manifest, timeout waiting for etcd cluster, error syncing endpoints with etc~, can only promote a learner member]
    with: [error, not healthy, unhealthy, timeout]
    examples: 'error execution phase check-etcd: etcd cluster is not healthy: failed to dial endpoint https://192.0.2.4:2379 with maintenance client: context
      deadline exceeded'
    lookAlikes: 'running phase check-etcd'

- reason: GPUDriverFailed
  stage: Provision
  meaning: The GPU driver did not install or load.
  confirm: Run `nvidia-smi`, and read /var/log/nvidia-installer.log and `dmesg`.
  fix:
    default: Use a node image whose driver supports this GPU and kernel, and check egress to the driver's source.
    aks: Upgrade the node image, use a VM size whose GPU AKS supports, and check egress to mcr.microsoft.com, which serves the driver.
    aws: Use the NVIDIA variant of the AMI, in a release whose driver supports this GPU.
  writers: [script, systemd, kernel, kubelet, runtime, provisioner, cluster, unknown]
  blocks: [provisioned, initialized]
  explains: [ExtendedResourceMissing, BootstrapScriptFailed]
  rules:
  - name: gpu-step
    says: A step that installs or loads the GPU driver failed
    strength: command
    phrases: [could not insert, 'modprobe: FATAL', 'Job for nvidia~', Installation has failed, 'Error! ', 'dpkg: error']
    with: nvidia~
    except: [device-plugin, dcgm]
    examples: "modprobe: ERROR: could not insert 'nvidia': No such device"
    lookAlikes: "modprobe: ERROR: could not insert 'ip_vs': Operation not permitted"
  - name: gpu-driver
    says: The GPU driver did not install or load
    strength: coded
    phrases: [NVIDIA-SMI has failed, Failed to initialize NVML, Unable to load the kernel module, Unable to load the nvidia, Module nvidia not found,
      RmInitAdapter failed, is not supported by the NVIDIA, error occurred while performing the step, Unable to find the kernel source tree,
      Bad return status for module build, Failed to start Loading NVIDIA kernel, nvidia-installer.log for details, infoROM is corrupted,
      has fallen off the bus, No NVIDIA GPU found, Legacy drivers, Failed to start Load NVIDIA, Failed to start NVIDIA, Failed to start nvidia-kmod,
      None of the NVIDIA devices were initialized, 'nvml error: driver not loaded', WINDOWS_CSE_ERROR_GPU_, 'nvidia-container-cli: initialization error',
      Driver/library version mismatch, Failed to install NVIDIA, NVIDIA driver is not loaded, 'NVRM: No NVIDIA', probe routine failed for]
    # The set-up polls nvidia-smi until the driver is in.
    traits: transient
    unless: moving
    examples: "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
    lookAlikes: "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\nCustom script finished."

- reason: BootstrapScriptFailed
  stage: Provision
  meaning: The bootstrap script failed, and no more specific reason fits. The message carries the step and the exit code.
  confirm: Read /var/log/cloud-init-output.log, or on AKS /var/log/azure/cluster-provision.log, from the first error on.
  fix:
    default: Mend the step that the message quotes, in the node's bootstrap or its image. `nodeclaim-doctor diagnose --logs` prints the output around it.
    aks: AKS writes this script, so upgrade the node image and the provisioner, and look the exit code up in AKS's troubleshooting guide. If it lasts, give
      Azure support the output of `nodeclaim-doctor diagnose --logs`.
    eks: Mend the step that the message quotes, in the user data of the EC2NodeClass or the launch template, or in the AMI. `nodeclaim-doctor diagnose --logs`
      prints the output around it.
    kubeadm: Mend the step that the message quotes, in the commands that run around kubeadm (preKubeadmCommands, with Cluster API) or in the
      image. `nodeclaim-doctor diagnose --logs` prints the output around it.
    bottlerocket: Check the settings and bootstrap containers in the user data, and try the latest Bottlerocket release. If only some machines fail, a
      replacement will do.
  writers: [script, kubeadm, unknown]
  rules:
  - name: script-exit-code
    strength: coded
    inspect: script-exit-code
    unless: registered
    traits: outcome
  - name: windows-script
    says: The Windows node's provisioning script failed
    strength: vague
    writers: [script, provisioner, cluster, unknown]
    phrases: WINDOWS_CSE_ERROR_
    except: '$global:'
    capture: *windowsError
    examples: 'ExitCode: |52|, Output: |WINDOWS_CSE_ERROR_RESIZE_OS_DRIVE|, Error: |Failed to resize|'
    lookAlikes: '$global:WINDOWS_CSE_ERROR_RESIZE_OS_DRIVE=52'
  - name: command-absent
    says: The bootstrap script uses a command or a file that is not there
    strength: command
    phrases: [command not found, ': not found', ': cannot stat', ': cannot access', ': cannot open', 'sed: can~', is not recognized as the name of a cmdlet]
    except: &notScripts ['.go:', level=, 'sysctl: ', '-bash:', rpc error]
    # What should have installed it may have failed long before.
    follows: [OutboundConnectivityFailed, ArtifactDownloadFailed]
    blocks: [provisioned, registered]
    quote: command
    examples: '/var/lib/cloud/instance/scripts/runcmd: line 4: install-agent: command not found'
    lookAlikes: "/etc/profile.d/motd.sh: line 4: figlet: command not found\nkubelet[812]: \"Attempting to register node\" node=\"web-0\""
  - name: shell-error
    says: The shell cannot run a line of the bootstrap script
    strength: command
    phrases: &shellExits [unbound variable, parameter not set, syntax error near, 'Syntax error: ', unexpected EOF while looking, bad substitution]
    except: *notScripts
    blocks: [provisioned, registered]
    examples: '/var/lib/cloud/instance/scripts/part-001: line 7: CLUSTER: unbound variable'
    lookAlikes: "/etc/profile.d/motd.sh: line 2: TERM: unbound variable\nkubelet[812]: \"Attempting to register node\" node=\"web-0\""
  - name: command-failed
    says: A command of the bootstrap script failed
    strength: command
    phrases: [bad interpreter, cannot execute, Exec format error, ': cannot create', ': cannot remove', Could not get lock, Unable to acquire the dpkg,
      'dpkg: error', 'E: Sub-process',
      'modprobe: FATAL', .service failed because, .service failed. See, .mount failed, 'parse error:', 'jq: error', 'Failed to restart ',
      Failed to enable unit, 'ctr: ', An error occurred (, CLUSTER_NAME is not defined, FullyQualifiedErrorId, ': invalid option',
      unrecognized option, Illegal option, ': cannot move', ': cannot overwrite']
    except: [*notScripts, Job for kubelet, cannot create vm]
    blocks: [provisioned, registered]
    quote: command
    examples: 'cloud-init[900]: mkdir: cannot create directory /opt/agent: Read-only file system'
    lookAlikes: 'containerd[600]: level=info msg="skip loading plugin" error="modprobe: FATAL: Module aufs not found"'
  - name: dependency-absent
    says: A package that the bootstrap script installs needs another, which is absent
    strength: command
    phrases: ['; however:', ' is needed by ']
    regexp: &needed '(?:depends on (\S+).*; however:|(\S+)(?: [<>=]+ \S+)? is needed by )'
    capture: *needed
    blocks: [provisioned, registered]
    examples:
    - ' storage-helper depends on nfs-common; however:'
    - "\tnfs-utils >= 2.5 is needed by storage-helper-2.4.1-1.noarch"
    lookAlikes: " storage-helper depends on nfs-common; however:\nkubelet[812]: \"Attempting to register node\" node=\"web-0\""
  - name: option-refused
    says: A command of the bootstrap script failed
    strength: command
    writers: [script, kubeadm]
    phrases: ['error: unknown', 'unknown flag: -']
    except: *notScripts
    blocks: [provisioned, registered]
    quote: command
    examples: 'cloud-init[900]: error: unknown flag: --experimental-control-plane'
    lookAlikes: "$ kubectl --version\nerror: unknown flag: --version"
  - name: python-traceback
    says: A program of the node's set-up crashed
    strength: command
    phrases: Traceback (most recent
    blocks: [provisioned, registered]
    quote: exception
    examples: "Traceback (most recent call last):\n  File \"/opt/join.py\", line 3, in <module>\nKeyError: 'zone'"
    lookAlikes: "Traceback (most recent call last):\nKeyError: 'zone'\nCustom script finished."
  - name: setup-command-failed
    says: A kubeadm or kubectl command of the bootstrap failed
    strength: command
    phrases: [error execution phase, could not bootstrap the admin user, Error from server (, 'error: error validating',
      'The connection to the server localhost:8080']
    # In these phases kubeadm only reports that kubelet or the API server did not answer.
    except: [phase preflight, phase kubelet-, phase wait-control-plane, phase discovery]
    when: gave-up
    quote: command
    examples: 'error execution phase upload-config/kubeadm: error uploading the kubeadm ClusterConfiguration'
    lookAlikes: 'error execution phase kubelet-start: timed out waiting for the condition'
  - name: script-line-failed
    says: A command of the bootstrap script failed
    strength: command
    phrases: ['.sh: line ', '/runcmd: ', /part-00~, '/user-data.txt: line']
    with: [no such file, Permission denied, error, Killed, expected, invalid, ambiguous, too many]
    follows: [OutboundConnectivityFailed, ArtifactDownloadFailed]
    blocks: [provisioned, registered]
    quote: command
    examples: '/var/lib/cloud/instance/scripts/part-002: line 9: /opt/setup.sh: Permission denied'
    lookAlikes: "+ /opt/setup.sh: line 9: echo 'no error so far'"
  - name: installer-retries
    says: The program that sets the node up keeps failing
    strength: vague
    phrases: [got error running nodeup, error running task]
    traits: transient
    atLeast: 2
    blocks: [provisioned, registered]
    examples: |-
      nodeup[988]: W0203 10:00:05.500000 988 main.go:133] got error running nodeup (will retry in 30s): error building loader
      nodeup[988]: W0203 10:00:35.500000 988 main.go:133] got error running nodeup (will retry in 30s): error building loader
    lookAlikes: 'nodeup[988]: W0203 10:00:05.500000 988 main.go:133] got error running nodeup (will retry in 30s): error building loader'
  - name: script-failed
    says: The bootstrap script failed
    strength: vague
    writers: [script, systemd, unknown]
    phrases: &scriptFailed [Failed running /var/lib/cloud, Exited with error on line, Failed to run module scripts, 'Runparts: ',
      Failed to start Execute cloud user, Failed to start cloud-final]
    capture: &step 'Failed running (\S+ \[[\d-]+\])|failures \(([\w,-]+)\)|error on (line \d+)'
    quote: complaint
    examples: 'cloud-init[900]: util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/part-001 [2]'
    lookAlikes: "kubelet[812]: Successfully registered node web-0\ncloud-init[900]: util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/part-002
      [1]"
  - name: script-failed-with-kubeadm
    says: The bootstrap script failed, as kubeadm did
    strength: symptom
    writers: [script, systemd, unknown]
    phrases: *scriptFailed
    when: kubeadm-failed
    refines: script-failed
    capture: *step
    quote: complaint
    examples: |-
      error execution phase kubelet-start: timed out waiting for the condition
      cloud-init[900]: util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/runcmd [1]
    lookAlikes: |-
      error execution phase kubelet-start: error uploading crisocket: Unauthorized
      cloud-init[900]: util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/runcmd [1]
  - name: boot-unit-failed
    says: A unit that sets the node up failed
    strength: vague
    writers: [script, systemd, unknown]
    phrases: [Failed to start, failed with exit code, Failed with result, Command failed, fatal, 'Main process exited, code=exited']
    with: [nodeadm, setting generator~, bootstrap container, bootstrap-containers@, bootstrap-commands, Bootstrap Commands, kops-configuration,
      aks-node-controller, kubeadm.service, cloud-config-downloader, gardener-node, kube-node-installation, kube-node-configuration, Applies settings,
      pluto.service, sundog.service, additional settings for Kubernetes, settings-applier]
    # A unit that is stopped or restarted on purpose ends by a signal.
    except: [status=0/, "result 'signal'"]
    capture: '([\w@-]+\.service)'
    quote: complaint
    examples: "systemd[1]: nodeadm-run.service: Failed with result 'exit-code'."
    lookAlikes:
    - "systemd[1]: motd-news.service: Failed with result 'exit-code'."
    - "systemd[1]: nodeadm-run.service: Failed with result 'signal'."
  - name: nodeadm-failed
    says: nodeadm failed
    strength: vague
    phrases: Command failed
    regexp: '"level": ?"fatal".*"msg": ?"Command failed"'
    examples: '{"level":"fatal","ts":1739378687.7,"caller":"./main.go:53","msg":"Command failed","error":"failed to get the status of firewalld"}'
    lookAlikes: '{"level":"warn","msg":"Command failed, trying again"}'
  - name: needed-unit-failed
    says: A unit that the node's set-up depends on failed
    strength: vague
    writers: [systemd, unknown]
    phrases: 'Failed to start '
    except: [kubelet, '.go:']
    check: holds-back
    quote: complaint
    examples: "[FAILED] Failed to start Prepare Local Filesystem.\n[DEPEND] Dependency failed for Kubelet."
    lookAlikes: '[FAILED] Failed to start Message of the Day.'
  - name: extension-failed
    says: The extension that provisions the machine failed
    strength: symptom
    writers: [script, provisioner, cluster, unknown]
    phrases: [VMExtensionProvisioningError, VMExtensionProvisioningTimeout, VMExtensionHandlerNonTransientError, failure when processing extension,
      extension failed, Enable failed]
    refines: [launch-error, azure-error, aks-refusal, azure-error-body, az-error]
    detail: cut-error
    capture: 'processing extension \\*[''"]([\w.-]+)'
    examples: "VMExtensionProvisioningError: VM has reported a failure when processing extension 'CAPZ.Linux.Bootstrapping'."
    lookAlikes: 'Enable failed: failed to execute command: command terminated with exit status=50'
  - name: provisioning-state
    strength: symptom
    inspect: provisioning-failed

marks:
- {shows: shell-exited, writers: [script, unknown], phrases: *shellExits}
