# phrases.sh: generated from the built-in rules by make generate. DO NOT EDIT.
#
# The lines that the rules know. An entry is a kind, the lines that it takes, and a name. It takes lines of (k)ubelet, the
# (r)untime, system(d), (s)cripts or (t)races, and with "i" also at info level. A line must hold one phrase of "any", one of
# "with" if there are some, and none of "not". A phrase is whole words, but may go on at a "~". "?" stands for ', |, { and @.
# The phrases that many entries share stand first, and "@2" is the second such list.
known='
@1|/pause-amd64|/pause-arm64|/pause/manifests|/pause:|
@2|an error on the server|bad gateway|client connection lost|code from apiserver: 000|code from apiserver: 50~|currently unable to handle the request|
@2|does not look like a tls handshake|etcdserver: |gateway timeout|gave http response to https|unable to return a response in the time|unexpected eof|
@3|bad substitution|parameter not set|syntax error near|syntax error: |unbound variable|unexpected eof while looking|
@4|cannot connect to proxy|connect tunnel failed|could not resolve proxy|failed to connect to proxy|from proxy after connect|invalid proxy address|
@4|proxy authentication required|proxy connect aborted|proxy tunneling failed|proxyconnect|socks connect|tunnel connection failed|
@4|unable to connect to proxy|unsupported proxy|
@5|client.timeout exceeded|connect timeout|connectex:|connection timed out|context deadline exceeded|forcibly closed by the remote host|host is down|
@5|network is unreachable|no route to host|operation timed out|request canceled while waiting|ssl_error_syscall|tls handshake timeout|
@5|unable to connect to the remote server|was refused - did you specify|~t connect to server|
@6|common.go|configset.go|strict.go|utils.go|~configuration.go|
@7|connection refused|connection reset|i/o timeout|
@8|could not resolve|dial tcp: lookup |failed to lookup address|failure in name resolution|name does not resolve|name or service not known|
@8|no address associated with hostname|no servers could be reached|no such host|nxdomain|remote name could not be resolved|server misbehaving|servfail|
@8|temporary failure resolving|unable to resolve host address|
@9|curl: (28)|curl: (7)|
@10|exited with error on line|failed running /var/lib/cloud|failed to run module scripts|failed to start cloud-final|failed to start execute cloud user|
@11|failed to construct kubelet dependencies|
@12|failed to run kubelet|
@13|failed to start containermanager|
@14|must be logged in to the server|provide credentials|server has asked for the client|unauthori~|
rule ksi not-yet-valid
 any|is not yet valid|
 with| is before |ssl certificate problem|
rule ksi package-index-time
 any|~release is not valid yet|
rule ksi signature-time
 any|clock skew too great|requestexpired|requesttimetooskewed|signature expired|signature not yet current|the certificate is not valid yet|
 any|token is not valid yet|token used before issued|
rule ksi x509
 any|curl: (60)|failed to verify certificate|ssl certificate problem|x509: |
 not|authenticate the request|
rule si api-check-untrusted
 any|curl: (60)|ssl certificate problem|
rule ksi ca-pin
 any|ca hash does not match|cluster ca found in cluster-info|none of the public keys|
symptom ksi x509-unplaced
 any|x509: cannot validate certificate|x509: certificate has expired|x509: certificate is valid for|x509: certificate signed by unknown|
 not|/v2/|authenticate the request|download~|pull~|
rule ks kubeadm-skew
 any|[error kubeletversion]|conform to the kubeadm version skew policy|conform to the kubernetes version skew policy|is lower than kubeadm can support|
 any|kubelet version is higher than the control plane|nodepoolmcversionincompatible|not a supported version skew|
 any|only supports deploying clusters with the control plane version|unsupported version skew|
 not|get kubelet version|
rule ks versioned-config-map
 any|kubelet-config-1.|
 with|is forbidden|not found|
rule ks config-version
 any|failed to decode cluster configuration|unable to fetch the kubeadm-config|
 with|is registered for version|old api spec|
rule k selector-unknown
 any|field label not supported|is not a known field selector|
 with|to list *|to watch *|
rule k api-absent
 any|could not find the requested resource|
 with|*v1.csidriver|*v1.runtimeclass|*v1beta1.csidriver|*v1beta1.runtimeclass|csinode|ensure lease|node lease|signing request|
rule ksi token-unknown
 any|bootstrap token has expired|bootstrap token is invalid|bootstrap token not found|failed to verify jws|invalid bootstrap token|
 any|is invalid for this cluster|jws signature|jws signed token|was not of the form|
rule ksi token-refused
 any|@14|
 with|bootstrap.go|certificatesigningrequests|failed to get config map|kubeadm-config|requesting a signed certificate|retrieve configuration from server|
 with|signing request|
 not|kubelet-serving|
rule ksi token-check
 any|code from apiserver: 401|
rule ksi token-absent
 any|cannot create certificate signing request|
 with|system:anonymous|
rule si cluster-info
 any|cluster info|cluster-info|
 with|failed to parse|is forbidden|no kubeconfig|not found|unauthorized|
 not|command not found|
rule si config-map
 any|kubeadm-config|kubelet-config|
 with|403 forbidden|is forbidden|not found|
 not|command not found|kubelet-config.|
symptom si config-map-unread
 any|failed to decode cluster configuration|failed to get component configs|unable to fetch the kubeadm-config|
 not|rate limiter|
rule ki csr-unsigned
 any|cannot watch on the certificate signing request|request was not signed|signing request failed|signing request is denied|
 any|signing request is not approved|signing request was denied|signing request was not approved|
 not|kubelet-serving|
symptom ki csr-approved-only
 any|approved, waiting to be issued|
 not|kubelet-serving|
symptom ki still-anonymous
 any|system:anonymous|
 with|forbidden|
rule ki still-without-certificate
 any|@14|
rule ksi client-certificate-stale
 any|existing bootstrap client certificate|remote error: tls: bad certificate|remote error: tls: expired certificate|
 any|remote error: tls: unknown certificate authority|
rule ki client-certificate-left
 any|loading cert/key pair from|
 with|kubelet-client-current.pem|
rule ksi api-401
 any|@14|
rule ksi serving-request-refused
 any|@14|
 with|requesting a signed certificate|signing request|
 not|kube-apiserver-client-kubelet|
symptom ksi credential-plugin
 any|getting credentials: exec|
rule ksi node-restriction
 any|cannot modify node|could not determine node from user|is not allowed to modify labels|is not allowed to modify node|is not allowed to modify taints|
 any|is not allowed to set the following labels|only its own node object|same name as the requesting node|unknown node for user|
symptom ksi registration-forbidden
 any|does not allow access to the requested resource|is forbidden: node|
 with|unable to register node|
symptom ksi anonymous-by-design
 any|system:anonymous|
 with|forbidden|
 not|err=|
rule ksi rbac
 any|forbidden: user|signing request: user|
 with|*v1.csidriver|*v1.pod|*v1.service|certificatesigningrequests|leases|nodes|signing request|
 not|error from server|kube-apiserver-kubelet-client|no relationship found|nodes/proxy|system:anonymous|system:kube-|system:serviceaccount:|
symptom ki own-instance-not-found
 any|from cloud provider: instance not found|
rule ds os-provisioning
 any|did not finish in the allotted time|did not start in the allotted time|os provisioning failed|os provisioning failure|osprovisioningclienterror|
 any|osprovisioninginternalerror|osprovisioningtimedout|vmstarttimedout|
rule ds kernel-halted
 any|bad shim signature|dependency failed for /sysroot|dependency failed for initrd root|dependency failed for local file systems|
 any|dm-verity device corrupted|dracut-initqueue timeout|dracut: fatal|dropping to a shell|entering emergency mode|error: no such partition|
 any|failed to mount /sysroot|failed to mount api filesystems|failed to start switch root|freezing execution|gave up waiting for root|
 any|give root password for maintenance|grub rescue>|inaccessible_boot_device|instance reachability check failed|kernel panic - not syncing|
 any|no bootable device|out of memory and no killable processes|reached target emergency mode|reached target emergency.target|started emergency shell|
 any|the root account is locked|unable to mount root fs|unexpected inconsistency|you are in emergency mode|you need to load the kernel first|
symptom ds network-not-configured
 any|failed to start generate network config~|failed to start raise network interfaces|failed to start wait for network|failed to start wicked|
rule ds agent-silent
 any|failed to start azure linux agent|guest agent is not ready|guestagentnotready|has not reported status for vm agent|provisioningstate/unavailable|
 any|virtual machine agent status is not ready|vm agent is not ready|vm agent is unresponsive|vm agent status is not ready|
 any|vm status blob is found but not yet populated|vm status blob not found|vmagentstatuscommunicationerror|waagent.service: failed with result|
 any|walinuxagent.service: failed with result|
rule ds wireserver-request
 any|[http failed]|[httperror]|[protocolerror]|
 with|168.63.129.16|
 not|[410|resourcegone|
rule dsi wireserver-unreachable
 any|exceeded max retry updating goal state|failed to find wireserver|failed to report vm agent status|protocol endpoint not found|
 any|wireserver is not responding|
rule krds df
 any|100% /|
 not|/dev/dm-0|/dev/loop~|/dev/mapper/usr|composefs|
rule krds disk-pressure
 any|kubelet has disk pressure|node.kubernetes.io/disk-pressure:noschedule|untolerated taint ?node.kubernetes.io/disk-pressure|
 not|op=exists|tolerations|
rule krdsi disk-eviction
 any|attempting to reclaim|failed to garbage collect required amount|must evict pod(s) to reclaim|node had condition: [diskpressure|
 any|node was low on resource|nodehasdiskpressure|
 with|diskpressure|ephemeral-storage|imagefs|images|inodes|nodefs|
rule krds no-space
 any|database or disk is full|disk quota exceeded|have enough free space in|insufficient disk space|more space needed on the|no space left on dev~|
 any|not enough disk space|not enough free space|not enough space on the disk|
 not|/sys/fs/cgroup|inotify|keyring|session key|watch~|
symptom kri cni-binary-absent
 any|failed to find plugin|
 with|cni|
symptom kri cni-never-loaded
 any|failed to load cni during init|
rule kri cni-absent
 any|cni config load failed|cni config uninitialized|cni plugin not initialized|network plugin returns error|networkpluginnotready|
 any|no cni configuration file|no networks found in|
 not|failed to load cni during init|
rule k flag-unknown
 any|bad flag syntax|flag provided but not defined|kubelet flag: unk~|unknown flag: -|unknown shorthand flag|
rule k gate-unknown
 any|cannot set feature gate|depends on features that are disabled|failed to set feature gates|feature is locked to|unrecognized feature gate|
 any|unrecognized key:|
rule k label-reserved
 any|labels specified with --node-labels|namespace must begin with an allowed prefix|validate kubelet flags: unknown|
 not|in 1.15|in 1.16|options.go|
rule k label-malformed
 any|--node-labels|invalid node labels|
 with|invalid argument|invalid node labels|malformed pair|
symptom k kubeadm-files-absent
 any|/var/lib/kubelet/config.yaml, error failed to read|open /var/lib/kubelet/config.yaml|
 not|permission denied|
rule k file-absent
 any|cannot find the file|cannot find the path|executable file not found|no such file|
 with|bootstrap kubeconfig|client ca file|cloud provider configuration|command failed|error reading /|@11|failed to create kubelet|@12|invalid kubeconfig|
 with|kubelet config file|run.go:|server.go:|unable to read certificate-authority|unable to read client-|
 not|.sock|/dev/kmsg|/proc/|/sys/fs/cgroup|cgroup~|
rule k file-unopened
 any|.crt: open /|.pem: open /|: is a directory|error: open /|error: stat /|kubeconfig: stat /|
 with|bootstrap kubeconfig|client ca file|command failed|@11|@12|invalid kubeconfig|kubelet config file|
 not|/dev/|/proc/|/sys/|cannot find the file|cannot find the path|executable file not found|no such file|permission denied|read-only|too many|
rule k credential-provider-absent
 any|image credential provider binary was not found|plugin binary directory|plugin binary executable|unable to access path|
 any|unable to read external registry credential provider configuration|
 with|cannot find the file|cannot find the path|did not exist|executable file not found|no such file|was not found|
rule ki credential-plugin-absent
 any|getting credentials: exec|
rule d binary-absent
 any|failed at step exec|failed to execute command|failed to load environment files|failed to locate executable|unable to locate executable|
 not|enable failed|exec format error|permission denied|terminated with exit status|
 near|kubelet|
symptom d binary-not-run
 any|status=203/exec|
 near|kubelet|
rule k flag-value
 any|failed to parse kubelet flag|failed to validate kubelet flags|flag needs an argument|flag: invalid|flag: malformed|flag: strconv|flag: time:|
 any|invalid taint effect|invalid taint spec|unknown command|
 not|for kubeadm|kubectl|nodeadm|nvme|
rule k config-file
 any|error loading config file|exec plugin: invalid apiversion|failed to initialize logging|failed to merge kubelet configs|
 any|failed to register cri auth plugins|failed to validate credential provider config|failed to validate kubelet configuration|invalid configuration: |
 any|invalid kubeconfig|kubelet config file is empty|load kubelet config file|unable to load bootstrap kubeconfig|unable to load client ca file|
 not|lenient|no configuration has been provided|
 near|.go:|credential provider|cri auth|exec plugin|~kube~|
rule k resource-settings
 any|are not known to be namespaced|cannot reserve |eviction percentage threshold|failed to initialize cpu manager|failed to initialize memory manager|
 any|failed to parse quantity|grace period must be specified|has a reservation of|has an allocatable of|invalid node allocatable configuration|
 any|quantities must match the regular expression|static policy requires|sysctls cannot be whitelisted|the total amount of memory|
 any|unable to determine reserved cpu|unknown policy:|unsupported eviction signal|
rule k cloud-provider
 any|built-in cloud providers are disabled|but built-in cloud provider is disabled|could not init cloud provider|unknown cloud provider|
symptom ki standalone
 any|kubelet is running in standalone mode|no api server defined|standalone mode, no api client|
rule k no-kubeconfig
 any|no client provided, cannot use webhook|
symptom k node-ip
 any|failed to get node address from cloud provider that matches ip|failed to validate nodeip|
symptom k kubelet-exit
 any|@11|failed to create kubelet|@12|@13|
 with|can not|could not convert|decode|illegal |invalid|is required|misconfiguration|must |mutually exclusive|no configuration|not allowed|not supported|
 with|pars~|pem data|private key does not match|specified|unknown|unsupported|valid |
 not|dial |rpc error|timed out|
rule ks swap-on
 any|--fail-swap-on flag to false|[error swap]|kubelet: running with swap|running with swap on is not supported|
 not|this will be a fatal error|
rule k kernel-flag
 any|invalid kernel flag|
rule k kernel-setting-refused
 any|open /dev/kmsg|open /proc/sys/|
 with|command failed|failed to create kubelet|@12|@13|oom watcher|
 not|ignoring|
rule k inotify-exhausted
 any|inotify_add_watch|inotify_init|
 with|@12|failed to start cadvisor|@13|raw container factory failed|
rule k checkpoint
 any|checkpoint is corrupted|could not restore state from check~|differs from state checkpoint policy|please drain node and remove policy state file|
 any|please drain this node and delete|the expected machine state is different from the real one|
 not|continue after failing|kubelet_internal_checkpoint|
symptom k kubelet-crashed
 any|command failed|failed running kubelet|@11|failed to create kubelet|failed to listen and serve|@12|failed to start cadvisor|@13|
 any|failed to start healthz server|failed to start oom watcher|fatal error: |observed a panic|panic: |
 not|failed to initialize csinode|
symptom k kubelet-fatal
 any|: f0~|: f1~|]: error: |kubelet: error: |sigbus: |sigill: |sigsegv: |
 not|failed to initialize csinode|
symptom d kubelet-killed
 any|kubelet.service: failed with result ?oom-kill?|kubelet.service: main process exited, code=dumped|
 any|kubelet.service: main process exited, code=killed, status=11/|kubelet.service: main process exited, code=killed, status=31/|
rule k port-taken
 any|address already in use|
 with|:10248|:10250|:10255|
rule ds pre-start-failed
 any|job for kubelet.service failed because the control process|kubelet.service failed to run|kubelet.service: control process exited|
 any|kubelet.service: failed to run|kubelet.service: start-pre operation timed out|
rule ds binary-refused
 any|failed at step exec|failed to execute|failed to locate executable|
 with|exec format error|permission denied|
 not|enable failed|terminated with exit status|
rule kds library-absent
 any|(required by|error while loading shared libraries|
rule ds spawn-failed
 any|failed at step|
 with|kubelet|
 not|step exec|
rule ds spawn-status
 any|kubelet.service: main process exited, code=exited, status=2~|
symptom ds unit-held-back
 any|a dependency job for|being skipped|dependency failed for|has a bad unit file setting|is masked|kubelet.service could not be found|
 any|kubelet.service not found|refusing.|skipped, unmet condition|start condition failed|unit file kubelet.service does not exist|unit not found|
 any|unit not loaded|was skipped because|
 with|kubelet|
symptom ds unit-inactive-text
 any|active: inactive (dead)|
 not|(result: |
rule krsi proxy-error
 any|@4|
rule ksi proxy-in-the-way
 any|[warning httpproxy]|
rule ksi proxy-refuses
 any|: forbidden|
 not|is forbidden|is invalid|
rule ksi api-dns
 any|@8|
 not|[warning|
rule ti api-lookup-retried
 any|dig|getent|nslookup|
rule ksi api-unreachable
 any|@5|@7|@9|
 not|is forbidden|jws signature|rate limiter|rpc error|
rule si api-check-failed
 any|windows_cse_error_check_api_server_connectivity|
 not|$global:|
rule ksi api-broken
 any|: eof|@2|service unavailable|
symptom ksi api-dial-cut
 any|dial tcp |
symptom ti api-request-retried
 any|curl|nc -|wget|
rule ks metadata-error
 any|<title>401 - unauthorized|access disabled to ec2 imds|ec2metadataerror|ec2metadatarequesterror|ec2rolerequesterror|error fetching imds|
 any|error when retrieving credentials from iam-role|failed to fetch imds|failed to get mac from imds|failed to retrieve imds|failed to retrieve metadata|
 any|failure of getting instance metadata|giving up on md from|identity not found|imds endpoint is disabled|imds fetch failed|imds is not reachable|
 any|imds request failed|imds session failed|no ec2 imds role found|no ec2 instance role found|nocredentialproviders|operation error ec2imds|
 any|request to ec2 imds failed|timed out fetching data from imds|timed out fetching imds|unable to fetch imds|unable to get api token|
 any|unable to locate credentials|
 not|cloudwatch|ssm agent|
rule ks metadata-request
 any|169.254.169.254|fd00:ec2::254|from ec2 metadata|instance metadata|metadata service|
 with|@5|@7|@9|error|failed|forbidden|timed out|unable|unauthorized|
 not|404|cadvisor|no_proxy|ssm agent|
rule ks metadata-curl
 any|@9|
 not|168.63.129.16|
rule ks no-datasource
 any|did not find any data source|no instance datasource found|used fallback datasource|
rule ks metadata-ends-kubelet
 any|169.254.169.254|from ec2 metadata|instance metadata|metadata service|
 with|failed running kubelet|@11|failed to create kubelet|@12|
rule si ignition-fetch
 any|:22623/config/|downloading source ignition config|failed to acquire config|failed to fetch config|get error: |get result: |
 with|: eof|caused by|@5|@7|@8|@9|dial tcp|forbidden|internal server error|resource not found|service unavailable|unable to fetch resource|x509|
rule si user-data-secret
 any|could not get secret value|could not get ssm parameter|could not retrieve secret|error loading cluster|error loading nodeupconfig|
 any|failed to get node config from server|secret-userdata.txt|
 with|could not|error|failed|no such file|
rule si kops-controller
 any|kops-controller returned status code|request to kops-controller failed|
rule ks cloud-api-unreachable
 any|connect timeout on endpoint url|could not connect to the endpoint url|private dns name from ec2|read timeout on endpoint url|timed out retrieving|
 any|timed-out waiting for eks describe|timed-out waiting for response from|
rule ks cloud-sdk-unreachable
 any|https://api.ecr.|https://ec2.|https://eks.|https://login.microsoftonline.com|https://management.azure.com|https://sts.|
 with|@5|@7|@8|@9|
 not|launching|reconcile~|ssm agent|
rule ks cloud-call-unanswered
 any|error describing cluster|error describing instance~|response error statuscode: 0,|
 with|@5|@7|@8|@9|dispatch failure|request send failed|
rule ksi nodeadm-retries-ec2
 any|retrying request ec2/|retrying request eks/|
rule krs registry-unreachable
 any|@1|[error imagepull]|host-ctr|sandbox image|
 with|@5|@7|@8|@9|
 not|//localhost/|dial tcp 127.0.0.1|dial unix|
rule krs registry-untrusted
 any|@1|[error imagepull]|host-ctr|sandbox image|
 with|certificate signed by unknown authority|
rule s issuer-untrusted
 any|certificate issuer has been marked as not trusted|certificate issuer is not recognized|certificate issuer is unknown|
 any|signed certificate in certificate chain|unable to get local issuer certificate|unable to locally verify the issuer|~t have a known issuer|
 not|motd|snapd|
rule s issuer-untrusted-by-go
 any|certificate signed by unknown authority|
rule ks connection-never-opens
 any|*   trying |* trying |
rule s egress-failed
 any|cannot find a valid baseurl|cannot initiate the connection|@5|@7|connecttimeouterror|could not connect to|@8|could not retrieve mirrorlist|@9|
 any|curl: (35)|curl: (6)|curl: (60)|failed to connect to|failed to establish a new connection|timeout was reached|transient problem: timeout|
 with|:443|:80|baseurl|curl|http://|https://|port 443|port=443|resolve host|resolving|server can~|transient problem|wget|
 not|motd|probe|reconcile~|rpc error|snapd|sudo:|version.go|webhook|while reading body|
symptom t download-retried
 any|curl|nc -|nslookup|wget|
rule ks node-identity-refused
 any|/oauth2/token?api-version=1.0 failed with 40~|aadsts~|accessdenied|adal: refresh request failed|authfailure|authorizationfailed|
 any|does not have authorization to perform|expiredtoken|failed to refresh the token|invalid_client|invalidclienttokenid|
 any|managedidentitycredential authentication failed|not authorized to perform|signaturedoesnotmatch: the request|unauthorized_client|
 any|unauthorizedoperation|unrecognizedclientexception|
 not|cloudwatch|dial tcp|ssm agent|ssm:listassociations|ssm:updateinstance~|
rule s image-refused
 any|[error imagepull]|host-ctr|
 with|denied|failed pulling|failed to pull|forbidden|manifest unknown|no basic auth|not found|toomanyrequests|unauthorized|
 not|dial unix|unknown service|
rule s windows-download
 any|windows_cse_error_download_|windows_cse_error_oras_pull_|windows_cse_error_pull_pause|
 not|$global:|
rule s download-refused
 any|(403) forbidden|(404) not found|403  forbidden|404  not found|blobnotfound|checksum did not match|checksum mismatch|curl: (18)|curl: (22)|
 any|did not match expected|does not look like a tar archive|download failed|dpkg-deb: error|end-of-central-directory signature not found|error 403|
 any|error 404|error downloading|error response from|failed to download|hash did not match|hash sum mismatch|hash validation of|headobject operation|
 any|http error 403|http error 404|is corrupted|nosuchkey|not in gzip format|tar: error is not recoverable|the requested url returned error|
 any|unable to download|unexpected eof in archive|
 not|daemon|imds|journal|openapi|
rule s package-absent
 any|does not have a release file|e: failed to fetch|e: version|error pulling image|error: nothing to do|expkeysig|failed to resolve reference|
 any|gpg check failed|has no installation candidate|is not signed|keyexpired|manifest unknown|no longer has a release file|no match for argument|
 any|no matching manifest for|no more mirrors to try|no package kube~|no_pubkey|nothing provides |pull access denied|signature could not be verified|
 any|unable to find a match|unable to locate package|unmet dependencies|
 not|certificate|failed to pull image|pullimage|w: |
rule ds nodeadm-config
 any|(wrong kind)|, unexpected group: |could not find nodeconfig|did not match any supported media type|failed to decode node config|
 any|failed to decode user data|failed to decompress user data|is missing in cluster configuration|mime type is not multipart|no config found in directory|
 any|no config in chain|no node configs to merge|no valid configuration found in directory|validating nodeconfig|
rule ds user-data-parse
 any|cannot unmarshal|config is not valid|error converting yaml|error deserializing|error parsing toml|error patching|error unmarshaling|
 any|exceeds the ec2 user data size|failed to change settings|failed to decode|failed to decompress|failed to parse config|illegal base64|invalid base64|
 any|invalid toml|invalid userdata|is limited to|malformed|mime: |multipart: |no kind |not a toml table|parsing content type|toml data did not contain|
 any|toml parse error|toml: |unable to decode base64|unable to deserialize|unknown field|yaml: line|yaml: unmarshal|
 with|early-boot-config|ignition|joinconfiguration|kubeadm join|kubeadm-join-config|nodeadm|noderegistrationoptions|user data|user-data|userdata|
 not|@6|
rule ds bootstrap-script-absent
 any|bootstrap.sh|
 with|bootstrap.sh: command not found|bootstrap.sh: no such file|bootstrap.sh: not found|has been removed|no longer|
rule ds nodeadm-absent
 any|unhandled unknown content-type (application/node.eks.aws)|
symptom ds user-data-unit
 any|failed to start bottlerocket userdata|
rule ds cloud-init-crash
 any|cloudinit/user_data.py|
rule ds cloud-config-unread
 any|^m: bad interpreter|could not render jinja|failed at merging in cloud config part|failed loading yaml blob|failed to shellify|ignoring jinja template|
 any|invalid format at line|missing #! in script|unable to shellify|unhandled non-multipart|unhandled unknown content-type|
 not|node.eks.aws|
rule ds kubeadm-config
 any|could not interpret groupversionkind|invalid configuration for groupversionkind|no joinconfiguration found|no kind found for|unable to decode config|
 any|unknown configuration schema|uses an old api spec|
 not|@6|unable to fetch the kubeadm-config|warning|
rule ds kubeadm-kind
 any|is registered for version|
 with|kubeadm.k8s.io|
 not|@6|warning|
rule ds kubeadm-value
 any|api server: encoding/hex|api server: expected a 32 byte|can not mix ?--config?|controlplane.localapiendpoint|discovery.bootstraptoken|
 any|discovery: invalid value|invalid discovery token ca certificate hash|noderegistration.|
 with|can not mix|expected a 32 byte|invalid|required value|
rule dsi ignition-config
 any|failed to parse ignition config|not a config (found|parsing ignition config failed|unsupported config version|
rule s preflight
 any|[error dir|[error externaletcd|[error file|[error firewalld|[error hostname|[error httpproxy|[error isprivilegeduser|[error kube~|[error mem|
 any|[error numcpu|[error port-|[error service-kubelet|[error systemverification|
symptom s preflight-unnamed
 any|some fatal errors occurred|
rule s shared-certificates
 any|control-plane-prepare/certs|control-plane-prepare/download-certs|does not meet the requirements for hosting a new control plane|
 any|error decoding secret data with provided key|error downloading certs|failure loading certificate for ca|failure loading key for service account|
 any|one or more conditions for hosting a new control plane|secret does not include the required certificate or key|
 any|unable to add a new control plane instance|
rule s etcd-join
 any|can only promote a learner member|error creating local etcd static pod manifest|error syncing endpoints with etc~|etcd cluster is not healthy|
 any|joining etcd cluster|phase check-etcd|phase control-plane-join/|phase etcd-join|timeout waiting for etcd cluster|
 with|error|not healthy|timeout|unhealthy|
rule krds gpu-step
 any|could not insert|dpkg: error|error! |installation has failed|job for nvidia~|modprobe: fatal|
 with|nvidia~|
 not|dcgm|device-plugin|
rule krds gpu-driver
 any|bad return status for module build|driver/library version mismatch|error occurred while performing the step|failed to initialize nvml|
 any|failed to install nvidia|failed to start load nvidia|failed to start loading nvidia kernel|failed to start nvidia|failed to start nvidia-kmod|
 any|has fallen off the bus|inforom is corrupted|is not supported by the nvidia|legacy drivers|module nvidia not found|no nvidia gpu found|
 any|none of the nvidia devices were initialized|nvidia driver is not loaded|nvidia-container-cli: initialization error|nvidia-installer.log for details|
 any|nvidia-smi has failed|nvml error: driver not loaded|nvrm: no nvidia|probe routine failed for|rminitadapter failed|
 any|unable to find the kernel source tree|unable to load the kernel module|unable to load the nvidia|windows_cse_error_gpu_|
symptom s windows-script
 any|windows_cse_error_|
 not|$global:|
rule s command-absent
 any|: cannot access|: cannot open|: cannot stat|: not found|command not found|is not recognized as the name of a cmdlet|sed: can~|
 not|-bash:|.go:|level=|rpc error|sysctl: |
rule s shell-error
 any|@3|
 not|-bash:|.go:|level=|rpc error|sysctl: |
rule s command-failed
 any|.mount failed|.service failed because|.service failed. see|: cannot create|: cannot move|: cannot overwrite|: cannot remove|: invalid option|
 any|an error occurred (|bad interpreter|cannot execute|cluster_name is not defined|could not get lock|ctr: |dpkg: error|e: sub-process|exec format error|
 any|failed to enable unit|failed to restart |fullyqualifiederrorid|illegal option|jq: error|modprobe: fatal|parse error:|unable to acquire the dpkg|
 any|unrecognized option|
 not|-bash:|.go:|cannot create vm|job for kubelet|level=|rpc error|sysctl: |
rule s dependency-absent
 any| is needed by |; however:|
rule s option-refused
 any|error: unknown|unknown flag: -|
 not|-bash:|.go:|level=|rpc error|sysctl: |
rule s python-traceback
 any|traceback (most recent|
rule s setup-command-failed
 any|could not bootstrap the admin user|error execution phase|error from server (|error: error validating|the connection to the server localhost:8080|
 not|phase discovery|phase kubelet-|phase preflight|phase wait-control-plane|
rule s script-line-failed
 any|.sh: line |/part-00~|/runcmd: |/user-data.txt: line|
 with|ambiguous|error|expected|invalid|killed|no such file|permission denied|too many|
symptom s installer-retries
 any|error running task|got error running nodeup|
symptom ds script-failed
 any|@10|runparts: |
symptom ds script-failed-with-kubeadm
 any|@10|runparts: |
symptom ds boot-unit-failed
 any|command failed|failed to start|failed with exit code|failed with result|fatal|main process exited, code=exited|
 with|additional settings for kubernetes|aks-node-controller|applies settings|bootstrap commands|bootstrap container|bootstrap-commands|
 with|bootstrap-containers?|cloud-config-downloader|gardener-node|kops-configuration|kube-node-configuration|kube-node-installation|kubeadm.service|
 with|nodeadm|pluto.service|setting generator~|settings-applier|sundog.service|
 not|result ?signal?|status=0/|
symptom s nodeadm-failed
 any|command failed|
symptom d needed-unit-failed
 any|failed to start |
 not|.go:|kubelet|
symptom s extension-failed
 any|enable failed|extension failed|failure when processing extension|vmextensionhandlernontransienterror|vmextensionprovisioningerror|
 any|vmextensionprovisioningtimeout|
rule ks admission
 any|admission webhook|failed calling admission|failed calling webhook|validatingadmissionpolicy|
 with|ensure lease|kubelet_node_status|node lease|nodes |register node|signing request|
 not|mirror pod|
symptom ks silent-refusal
 any|error getting existing node|
 with|not found|
rule ks node-field-invalid
 any| is invalid: [metadata.| is invalid: metadata.| is invalid: spec.taints|metadata.taints[|
rule ks node-invalid
 any| is invalid|duplicate value|invalid value|
 with|kubelet_node_status|register node|
 not|providerid|updating node status|
rule ks name-taken
 any|already exists|
 with|unable to register node|
rule ks duplicate
 any|already exists in the cluster|duplicate hostname|duplicate node name|found multiple nodes|matched multiple nodes|more than one node matching|
 any|multiple matching nodes|multiple nodes found|multiple nodes with the same provider|multiplenodesfound|node password rejected|will delete and recreate|
rule ki provider-id-text
 any|does not have providerid|empty providerid|error splitting providerid|failed to parse providerid|has no provider id|has no providerid|
 any|have a providerid|in azure resource id format|invalid format for aws instance|invalid providerid|may not change providerid|missing providerid|
 any|parsing instance id|provider id is empty|providerid cannot be empty|providerid does not match|providerid is empty|providerid is not set|
 any|providerid mismatch|unable to parse provider|wrong id: expected format|
 not|machine|
rule krs cgroup-driver
 any|cgroup-parent for systemd cgroup should be|cri-o configured with cgroupfs cgroup manager|cri-o configured with systemd cgroup manager|
 any|did not receive slice as parent|expected cgroupspath to be of format|is different from docker cgroup driver|misconfiguration: kubelet cgroup|
 any|systemd cgroup manager conmon|systemd not running on this host|
rule krs cgroup-support
 any|cannot enter cgroupv2|cgroup mountpoint does not exist|cgroup subsystem not mounted|cgroup v1 support is unsupported|
 any|cgroups: cannot find cgroup mount|cgroups: cannot found cgroup mount|cgroups_cpu: missing|cgroups_cpuset: missing|cgroups_memory: missing|
 any|cgroups_pids: missing|devices cgroup isn~|failed to find cpuset cgroup|failed to find memory cgroup|failed to find subsystem mount|
 any|failed to get mounted cgroup subsystems|failed to initialize top level qos containers|has some missing controllers|invalid cgroup-root|
 any|missing cgroups:|missing required cgroups|mountpoint for cpu not found|not run on a host using cgroup v1|unsupported or unknown cgroup|
 not|optional|
rule krs cgroup-exit
 any|[error systemverification|@12|failed to start cadvisor|@13|
 with|cgroup~|
 not|allocatable configuration|inotify|kernel flag|swap on|
rule krds runtime-config
 any|containerd: failed to|error initializing graphdriver|error starting daemon|failed to create cri service|
 any|failed to load plugin io.containerd.grpc.v1.cri|failed to load toml|failed to run cri service|failed to start daemon|found multiple cri|
 any|invalid cri image config|invalid disabled plugin uri|invalid plugin config|no corresponding runtime configured|unable to configure the docker daemon|
 any|unable to load cri|unknown runtime specified|validating runtime config|
rule krds cri-version
 any|docker api version is older than|image api is not implemented|minimum supported api version|runtime api is not implemented|
 any|runtime api version is not supported|unknown service runtime.v1~|
rule krds runtime-socket
 any|containerd.sock|cri-dockerd.sock|crio.sock|docker.sock|dockershim.sock|
 with|cannot connect|cannot find the file|connection error|@7|deadline exceeded|failed to connect|no such file|permission denied|
 not|default endpoints|
rule krds runtime-down
 any|[error cri]|[error service-docker]|and the runtime has been started|cannot connect to the docker daemon|container runtime is not running|
 any|container runtime sanity check failed|dial unix: missing address|dockershim is not supported|failed to create new cri runtime service|
 any|failed to get docker version|failed to get info from docker|failed to get runtime version|get remote runtime typed version failed|
 any|get runtime version failed|is the docker daemon running|runtime endpoint address was not specified|server is not initialized yet|
 any|unable to determine runtime api version|validate service connection|version from runtime service failed|windows_cse_error_containerd_not_|
rule krds runtime-unit-failed
 any|containerd could not be started|containerd.service is masked|containerd.service not found|containerd.service: failed with result|
 any|containerd.service: main process exited, code=exited, status=1/|containerd.service: start request repeated|crio.service: failed with result|
 any|crio.service: main process exited, code=exited, status=1/|docker.service: failed with result|docker.service: start request repeated|
 any|failed to start container runtime interface|failed to start containerd|failed to start cri interface|failed to start docker application|
 any|failed to start open container initiative|job for containerd.service failed|job for crio.service failed|job for docker.service failed|
rule krds runtime-status-failed
 any|active: activating (auto-restart)|active: failed|
 near|bin/containerd (code=exited|bin/crio $crio_~|containerd.sock (code=exited|
rule r runtime-exits
 any|]: containerd: |]: fatal error: |]: panic: |level=fatal|
rule kr oci-runtime-absent
 any|binary not installed|runc did not terminate successfully|runc: error while loading shared|runc: no such file|runc: symbol lookup error|
 with|oci runtime create failed|sandbox|
symptom ki runtime-stays-down
 any|container runtime is down|
rule krs sandbox-image
 any|@1|/pause/blobs|/pause?|failed to get sandbox image|
 with|denied|error unpacking|failed pulling|failed to pull|failed to resolve|forbidden|manifest unknown|no basic auth|not found|toomanyrequests|
 with|unauthorized|x509|
 not|[error imagepull]|dial unix|unknown service|
symptom ds sandbox-image-unit
 any|failed to start pull sandbox image|failed to start sandbox-image|sandbox-image.service: main process exited, code=exited|
 not|status=0/|
rule krs sandbox-image-local
 any|localhost/kubernetes/pause|
 with|failed to get sandbox image|failed to pull|not found|
mark ksi refused
 any|@14|
mark krdsi nodeclass-ready
 any|type: ready, status: false -> true|type: ready, status: unknown -> true|
mark krdsi launched
 any|launched instance|launched machine|launched new instance|launched nodeclaim|
mark krdsi booted
 any|cloud-init v.|reached target multi-user|reached target multi-user.target|
mark krdsi provisioned
 any|[eks-bootstrap] info: complete!|custom script finished|
mark krdsi provisioned
 any|done!|
 with|init/init.go|
mark krdsi provisioned,registered
 any|control-plane has initialized successfully|node has joined the cluster|node join complete|
mark krdsi runtime-up
 any|containerd successfully booted|
mark ri runtime-up
 any|api listen on |daemon has completed initialization|
mark ki kubelet-started,version
 any|] version: v1.|kubeletversion=|
 not|kubernetes version|
mark ki kubelet-started,version
 any|kubelet version|
 with|server.go|
mark ki runtime-connected
 any|container runtime initialized|initialized, version:|
mark ki kubelet-running
 any|started kubelet|
 with|server.go|
mark krdsi kubelet-running
 any|attempting to register node|kubelet is healthy after|starting kubelet main sync loop|unable to register node|
hint ki kubelet-running
 any|error getting node|failed to ensure lease exists|failed to get summary stats|system:anonymous|
mark ksi connected
 any|* connected to|* established connection|] succeeded!|x509: |
mark ksi trusted
 any|caches populated for *v1|is forbidden: user|jws signature|
 not|system:anonymous|
hint ksi trusted
 any|system:anonymous|
mark krdsi trusted
 any|api server connection check code: 0|
mark krdsi token-accepted
 any|bootstrap token credential is valid|cluster info signature and contents are valid|reading configuration from the|
mark ki authenticated
 any|certificate rotation detected|signing request is issued|
 not|kubelet-serving|
mark ki authenticated
 any|is issued|
 with|csr.go|
 not|kubelet-serving|
mark krdsi registered
 any|event: registered node|registered machine|registered nodeclaim|successfully registered node|was previously registered|
mark ki registered
 any|syncloop (add|syncloop add|
mark krdsi cloud-synced
 any|node synced successfully|successfully initialized node|
mark krdsi ready
 any|just became ready|kubelet is posting ready status|recording nodeready event|status is now: nodeready|
mark krdsi ready
 any|nodeready|
 with|recording event message|
mark krdsi initialized
 any|initialized machine|initialized nodeclaim|
mark krdsi gave-up
 any|enable failed|@10|failed to start eks nodeadm|failed to start nodeadm|vmextensionprovisioningerror|
mark krdsi kubeadm-failed
 any|error execution phase|some fatal errors occurred|
mark krdsi kubelet-exited
 any|@12|failed to start cadvisor|@13|kubelet.service: main process exited|
 not|status=0/|status=15/term|
mark ki kubelet-exited
 any|command failed|panic: |
mark krdsi registration-failed
 any|unable to register|
 with|api server|apiserver|
mark ki node-absent
 any|error getting node|error getting the current node|failed to get node info|unable to register node|
mark kdsi bootstrapping
 any|--bootstrap-kubeconfig=/|bootstrap credentials to request a cert|bootstrap kubeconfig to generate|perform the tls bootstrap|
 any|will bootstrap in background|
mark ki bootstrapping
 any|rotating certificates|v1.certificatesigningrequest|
 not|kubelet-serving|
mark ki has-certificate
 any|contents are still valid|kubelet-client-current.pem|
 not|flag:|no such file|
mark ki certificate-stale
 any|existing bootstrap client certificate|
mark krdsi held-back
 any|dependency failed for|
 with|applies settings|configuration complete|isolates |kubelet|nodeadm|
mark krdsi egress-works
 any|[tcp/https] succeeded|
 not|azmk8s|
mark krdsi listed-ready
 any|  ready  |
 with| v1.|
 not|control-plane|master|
mark krdsi listed-not-ready
 any|  notready  |  notready,|
 with| v1.|
mark krdsi listed-not-ready
 any|unhealthy nodes in the kubernetes cluster|
mark krdsi not-ready
 any|kubelet stopped posting node status|node became not ready|status is now: nodenotready|
 not|csinode is not yet initialized|has yet to be successful|may not have completed yet|
mark krdsi not-ready
 any|nodenotready|
 with|recording|
mark ki unfit
 any|container runtime network not ready|container runtime not ready|skipping pod synchronization|
 not|csinode is not yet initialized|has yet to be successful|may not have completed yet|
mark ki cannot-report
 any|error updating node status|failed to ensure lease exists|failed to update lease|unable to update node status|
 not|the object has been modified|
mark di kubelet-stopped
 any|kubelet.service: deactivated|kubelet.service: failed with result|kubelet.service: succeeded|stopped kubelet|stopped kubernetes kubelet|
mark ki kubelet-stopped
 any|shutdown manager processing shutdown event|
mark di unit-down
 any|active: activating (auto-restart)|active: failed|active: inactive|
mark si rebooted
 any|-- boot |-- reboot --|linux version |
mark krdsi awaits-kubelet
 any|[kubelet-start] starting the kubelet|waiting for a healthy kubelet|
mark ki logs-conditions
 any|nodehassufficientmemory|
 with|recording|
mark ki has-cni-pod
 any|aws-node-|azure-cns-|calico-node-|cilium-|kube-flannel-|ovnkube-node-|weave-net-|
 with|pod|
 not|termination|
mark sti exit-code
 any|+ exit |cse error|cse failed|cse has failed|establish connection from agents to|exitcode|non-zero exit code of|terminated with exit status|
 any|unable to establish outbound connection|unable to resolve kubernetes api server|vmextensionerror|vmsscse|
 not|err_outbound_conn_fail=|
hint krdsi deprecation
 any|has been deprecated|
 with|flag --|
 not|should be set via the config file|
hint krdsi version
 any|kubelet version:|kubeletversion:|kubernetes v1.|
hint kdsti settings
 any|--feature-gates=|--kubeconfig=|--node-labels=|/kubelet --|_args=|bin/kubelet \|featuregates|kubelet-extra-args|kubelet_flags|kubelet_node_labels|
 any|kubelet_opts|kubeletconfiguration|kubeletextraargs|
 not|flag: --|
mark ksi request-failed
 any|: eof|: forbidden|@2|@5|@7|@8|@9|service unavailable|
mark ksi resolved
 any|connect: connection refused|connect: no route to host|
 not|@4|@8|
mark si shell-exited
 any|@3|
routine krdst error
 any|node has not yet been read at least once|nodes have not yet been read at least once|
routine krdst error
 any|checkpoint is not found|container runtime status check may not have completed yet|containerstatus from runtime service failed|
 any|continuing with defaults|could not setup watches for|csinode is not yet initialized|deletecontainer returned error|docker config file not found|
 any|error while processing event|failed to ensure process in container with oom score|failed to get system container stats|
 any|failed to get the kubelet?s cgroup|failed to initialize iptables rules|failed to process watch event|failed to update stats for container|
 any|flexvolume plugin directory at|has some missing paths|image garbage collection failed once|invalid capacity 0 on image filesystem|is now deprecated|
 any|nameserver limits|no imagefs label for configured runtime|no serving certificate available for the kubelet|orphaned pod|pleg has yet to be successful|
 any|trying auth path instead|unable to find data in memory cache|unable to parse kmsg message|unable to read config path|
 any|unable to read existing bootstrap client config|using lenient decoding|very short watch|
routine krdst error
 any|add cg to oom monitor|failed to migrate controller cgroups|loading cgroup for|loading cgroup2 for|
routine krdst error
 any|libgpg-error~|
routine krdst error
 any|registration of the containerd container factory failed|registration of the crio container factory failed|
 any|registration of the docker container factory failed|registration of the mesos container factory failed|
 any|registration of the podman container factory failed|registration of the rkt container factory failed|rkt api|
 any|runtimeconfig from runtime service failed|unable to connect to cri-o api service|unknown method runtimeconfig|
routine krdst error
 any|aws_credentials.go|while getting aws credentials|
routine krdst error
 any|cleaning up after shim disconnected|cleanup warnings|could not use snapshotter|devmapper not configured|failed to initialize a tracing processor|
 any|failed to reload cni configuration after receiving fs change event|no opentelemetry endpoint|skip loading plugin|
routine krdst error
 any|cannot add dependency job for unit|cannot be preloaded|continuing without it|dpkg: warning|no authorized ssh keys|
 any|no authorized ssh keys fingerprints found|nvidia-smi not found|sysctl: cannot stat|sysctl: setting key|unable to initialize frontend|
 any|unable to re-open stdin|
routine krdst error
 any|application/node.eks.aws|
 not|media type|mime|userdata: ?|
routine krdst error
 any|application/node.eks.aws|
 with|userdata: ?b?|
routine d error
 any|sandbox-image.service failed.|sandbox-image.service: main process exited, code=killed|unit sandbox-image.service entered failed state|
routine krdst error
 any|awaitingreconciliation|node not launched|node not registered with cluster|nodenotfound|the object has been modified|unhealthydependents|
 not|amisready|imagesready|instanceprofileready|kubernetesversionready|nodeclassready|securitygroupsready|subnetsready|validationsucceeded|
'
