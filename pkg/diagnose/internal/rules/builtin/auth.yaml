# The node reaches the API server, and one side does not accept the other.
causes:
- reason: ClockSkew
  stage: TLS
  meaning: The node's clock makes valid certificates or signatures look invalid.
  confirm: Compare `date -u` on the machine with a true clock, and read `chronyc tracking`.
  fix: Let the node reach a time source (chrony or systemd-timesyncd), and have it synchronize before kubelet starts. If its time is right, check the clock of
    the control plane.
  writers: &clients [kubelet, kubeadm, script, unknown]
  info: true
  traits: [transient, per-machine]
  blocks: trusted
  explains: [APIServerCertificateUntrusted, NodeUnauthorized, NodeCloudAccessDenied, BootstrapTokenInvalid, UserDataUnavailable]
  rules:
  - name: clock-measured
    inspect: clock-off
  - name: not-yet-valid
    says: The node's clock is earlier than the start of the certificate that it is shown
    phrases: is not yet valid
    with: [' is before ', SSL certificate problem]
    target: [none, api-server, outside, local]
    capture: '(current time \S+ is before [\w:+-]+)'
    examples: 'kubelet[812]: x509: certificate has expired or is not yet valid: current time 2020-01-01T00:00:10Z is before 2025-03-01T09:00:00Z'
    lookAlikes: 'x509: certificate has expired or is not yet valid: current time 2025-03-01T09:00:00Z is after 2025-01-01T00:00:00Z'
  - name: package-index-time
    says: A package index is dated after the node's clock
    strength: command
    phrases: ~Release is not valid yet
    examples: 'E: Release file for http://apt.example.com/dists/stable/InRelease is not valid yet (invalid for another 5h).'
    lookAlikes: "E: Release file for http://apt.example.com/dists/stable/InRelease is not valid yet\nkubelet[812]: Successfully registered node web-0"
  - name: signature-time
    says: A signature is refused for its time, so the node's clock is off
    phrases: [Signature expired, Signature not yet current, RequestTimeTooSkewed, RequestExpired, token used before issued, token is not valid yet,
      Clock skew too great, the certificate is not valid yet]
    blocks: authenticated
    examples: 'cloud-init[900]: SignatureDoesNotMatch: Signature expired: 20250301T080000Z is now earlier than 20250301T084500Z'
    lookAlikes: 'amazon-ssm-agent[600]: Signature expired: 20250301T080000Z is now earlier than 20250301T084500Z'

- reason: APIServerCertificateUntrusted
  stage: TLS
  meaning: "The node does not trust the API server's certificate: a wrong CA, a wrong name, intercepted TLS or an expired certificate."
  confirm: Compare `openssl s_client -connect HOST:443` with the CA in the node's kubeconfig.
  fix:
    default: Give the node this cluster's current CA, and an endpoint that the certificate names. Exempt the API server from TLS inspection, and renew its
      certificate if that has expired.
    aks: Exempt the API server from TLS inspection in the firewall or proxy. After a certificate rotation, restart the provisioner, so that new nodes get the
      current CA.
    eks: Give the node the certificateAuthority and endpoint that `aws eks describe-cluster` prints today, and exempt the API server from TLS inspection.
    kubeadm: Remove files left by an earlier cluster with `kubeadm reset`, and join by a name that the certificate holds (apiServer.certSANs). If it has
      expired, run `kubeadm certs renew` on the control plane.
    eks-auto-mode: Exempt the API server from TLS inspection, or add the proxy's CA to certificateBundles in the NodeClass.
  writers: *clients
  info: true
  traits: permanent
  blocks: trusted
  explains: [APIServerUnreachable]
  rules:
  - name: x509
    says: The node does not trust the API server's certificate
    phrases: ['x509: ', failed to verify certificate, 'curl: (60)', SSL certificate problem]
    except: authenticate the request
    target: api-server
    examples:
    - 'kubelet[812]: failed to list *v1.Node: Get "https://192.0.2.1/api/v1/nodes": tls: failed to verify certificate: x509: certificate is valid for
      10.0.0.1, not 192.0.2.1'
    - "+ curl https://web.hcp.westus.azmk8s.io:443\ncurl: (60) SSL certificate problem: unable to get local issuer certificate"
    lookAlikes:
    - 'failed to pull image: Head "https://registry.example.com/v2/web": x509: certificate signed by unknown authority'
    - "+ curl https://mcr.microsoft.com/v2/\ncurl: (60) SSL certificate problem: unable to get local issuer certificate"
  - name: api-check-untrusted
    says: The provisioning script does not trust the API server's certificate
    writers: [script, provisioner, cluster, unknown]
    phrases: ['curl: (60)', SSL certificate problem]
    target: none
    check: api-check-failed
    examples: "command terminated with exit status=51\ncurl: (60) SSL certificate problem: unable to get local issuer certificate"
    lookAlikes: "command terminated with exit status=50\ncurl: (60) SSL certificate problem: unable to get local issuer certificate"
    strength: command
    refines: [egress-failed, issuer-untrusted]
  - name: ca-pin
    says: The cluster's CA does not match the hash that the node was given
    phrases: [none of the public keys, cluster CA found in cluster-info, CA hash does not match]
    blocks: token-accepted
    fix: Take the join command anew with `kubeadm token create --print-join-command`, and check that it names the right cluster.
    examples: 'cluster CA found in cluster-info ConfigMap is invalid: none of the public keys "sha256:0a1b" are pinned'
    lookAlikes: "none of the public keys are pinned\n[discovery] Cluster info signature and contents are valid"
  - name: x509-unplaced
    says: The node does not trust the certificate that it is shown
    strength: vague
    phrases: ['x509: certificate signed by unknown', 'x509: certificate is valid for', 'x509: certificate has expired', 'x509: cannot validate certificate']
    except: [authenticate the request, download~, /v2/, pull~]
    target: [none, outside]
    traits: []
    examples: 'kubelet[812]: tls: failed to verify certificate: x509: certificate signed by unknown authority'
    lookAlikes: 'failed calling webhook "a.example.com": x509: certificate signed by unknown authority'
  - name: probe-untrusted
    says: The node does not trust the API server's certificate
    strength: coded
    inspect: probe-untrusted
    unless: trusted
    traits: transient

- reason: VersionSkewUnsupported
  stage: Auth
  meaning: Kubelet or kubeadm is too far from the control plane's version.
  confirm: Compare `kubelet --version` and `kubeadm version` with `kubectl version`.
  fix:
    default: Use a node image whose kubelet is no newer than the control plane, and at most three minors older.
    kubeadm: Use a node image whose kubeadm has the control plane's minor version, and whose kubelet is no newer than it and at most three minors older.
  writers: [kubelet, kubeadm, script, provisioner, cluster, unknown]
  traits: permanent
  explains: [ClusterInfoUnavailable, NodeForbidden, UserDataInvalid]
  rules:
  - name: kubeadm-skew
    says: The node's Kubernetes version does not suit the control plane's
    phrases: [only supports deploying clusters with the control plane version, '[ERROR KubeletVersion]', kubelet version is higher than the control plane,
      is lower than kubeadm can support, not a supported version skew, unsupported version skew, NodePoolMcVersionIncompatible,
      conform to the kubernetes version skew policy, conform to the kubeadm version skew policy]
    except: get kubelet version
    examples: 'this version of kubeadm only supports deploying clusters with the control plane version >= 1.30.0. Current version: v1.28.4'
    lookAlikes: '[WARNING KubeletVersion]: the kubelet version is higher than the control plane version.'
  - name: versioned-config-map
    says: kubeadm asks for the kubelet configuration of a version that the control plane does not have
    # Until 1.23 kubeadm asked for the config map of its own minor version.
    phrases: kubelet-config-1.
    with: [is forbidden, not found]
    capture: '(kubelet-config-1\.\d+)'
    examples: 'configmaps "kubelet-config-1.21" is forbidden: User "system:bootstrap:abcdef" cannot get resource "configmaps"'
    lookAlikes: '[kubelet-start] Downloading configuration for the kubelet from the "kubelet-config-1.21" ConfigMap'
  - name: config-version
    says: kubeadm cannot read the cluster's configuration, which is of a version that it does not know
    phrases: [failed to decode cluster configuration, unable to fetch the kubeadm-config]
    with: [is registered for version, old API spec]
    examples: 'unable to fetch the kubeadm-config ConfigMap: no kind "ClusterConfiguration" is registered for version "kubeadm.k8s.io/v1beta4"'
    lookAlikes: 'unable to fetch the kubeadm-config ConfigMap: configmaps "kubeadm-config" not found'
  - name: selector-unknown
    says: kubelet filters by a field that the control plane is too old to know
    strength: coded
    writers: [kubelet, unknown]
    phrases: [field label not supported, is not a known field selector]
    with: [to list *, to watch *]
    traits: [permanent, transient]
    examples: 'kubelet[812]: failed to list *v1.Service: "spec.clusterIP" is not a known field selector: only "metadata.name", "metadata.namespace"'
    lookAlikes: 'Error from server (BadRequest): field label not supported: spec.colour'
  - name: api-absent
    says: kubelet asks for an API that the control plane does not serve
    strength: coded
    writers: [kubelet, unknown]
    phrases: could not find the requested resource
    with: [CSINode, '*v1.CSIDriver', '*v1beta1.CSIDriver', '*v1.RuntimeClass', '*v1beta1.RuntimeClass', signing request, ensure lease, node lease]
    traits: [permanent, transient]
    examples: 'kubelet[812]: Failed to initialize CSINode: error updating CSINode annotation: the server could not find the requested resource'
    lookAlikes: 'Error from server (NotFound): the server could not find the requested resource (get services http:heapster:)'

- reason: BootstrapTokenInvalid
  stage: Auth
  meaning: The bootstrap token is missing, has expired, or is unknown to the cluster.
  confirm: Look for the Secret bootstrap-token-ID in kube-system, and at its expiration.
  fix:
    default: Give new nodes a bootstrap token that the cluster knows and that has not expired. If it expires during a slow boot, lengthen its life.
    aks: Give the provisioner a token that is among the cluster's bootstrap-token Secrets today (KUBELET_BOOTSTRAP_TOKEN, for Karpenter) and restart it. On a
      managed pool, reconcile the cluster with `az aks update`.
    kubeadm: Join with a new token from `kubeadm token create --print-join-command`. With Cluster API, raise --bootstrap-token-ttl if machines boot slowly,
      and replace the Machine.
  writers: *clients
  info: true
  traits: [permanent, transient]
  blocks: authenticated
  explains: [NodeUnauthorized, CSRNotApproved, NodeForbidden, ClusterInfoUnavailable]
  rules:
  - name: token-unknown
    says: The cluster does not know the node's bootstrap token, or it has expired
    phrases: [JWS signature, JWS signed token, is invalid for this cluster, bootstrap token is invalid, was not of the form, failed to verify JWS,
      invalid bootstrap token, bootstrap token has expired, bootstrap token not found]
    blocks: token-accepted
    capture: '(?i)token id:? "?([a-z0-9]{6})\b'
    examples: 'could not find a JWS signature in the cluster-info ConfigMap for token ID "abc123"'
    lookAlikes: "does not yet contain a JWS signature for token ID \"abc123\", will try again\n[discovery] Cluster info signature and contents are valid"
  - name: token-refused
    says: The API server answers 401 to the node's bootstrap token
    phrases: &unauthorized [Unauthori~, provide credentials, server has asked for the client, must be logged in to the server]
    with: [signing request, requesting a signed certificate, kubeadm-config, failed to get config map, certificatesigningrequests, bootstrap.go,
      retrieve configuration from server]
    except: kubelet-serving
    examples: 'kubelet[812]: "Failed while requesting a signed certificate from the control plane" err="cannot create certificate signing request:
      Unauthorized"'
    lookAlikes: 'kubernetes.io/kubelet-serving: cannot create certificate signing request: Unauthorized'
  - name: token-check
    says: The API server answers 401 to the node's bootstrap token
    phrases: 'code from apiserver: 401'
    blocks: token-accepted
    examples: 'bash[700]: (retry=29) received invalid HTTP status code from apiserver: 401'
    lookAlikes: "bash[700]: (retry=0) received invalid HTTP status code from apiserver: 401\nbash[700]: kubelet bootstrap token credential is valid"
  - name: token-absent
    says: kubelet asks for its certificate with no credentials, so its bootstrap token is missing or not accepted
    phrases: cannot create certificate signing request
    with: 'system:anonymous'
    examples: 'kubelet[812]: cannot create certificate signing request: certificatesigningrequests.certificates.k8s.io is forbidden: User "system:anonymous"
      cannot create resource'
    lookAlikes: 'kubelet[812]: cannot create certificate signing request: Post "https://192.0.2.1/apis/certificates.k8s.io": EOF'

- reason: ClusterInfoUnavailable
  stage: Auth
  meaning: kubeadm cannot read `cluster-info`, or the config maps `kubeadm-config` and `kubelet-config`.
  confirm: Run `kubectl get configmap -n kube-public cluster-info`, and `-n kube-system kubeadm-config kubelet-config`.
  fix: Create the config map and its RBAC (`kubeadm init phase upload-config all`, `kubeadm init phase bootstrap-token`), and allow anonymous reads of
    cluster-info, or join with a discovery file.
  writers: [kubeadm, script, unknown]
  info: true
  traits: [permanent, transient]
  explains: [NodeUnauthorized, NodeForbidden]
  rules:
  - name: cluster-info
    says: kubeadm cannot read cluster-info, which it reads with no credentials
    phrases: [cluster-info, cluster info]
    with: [not found, is forbidden, Unauthorized, no kubeconfig, failed to parse]
    except: command not found
    blocks: token-accepted
    examples: "error execution phase preflight: couldn't validate the identity of the API Server: failed to request the cluster-info ConfigMap: Unauthorized"
    lookAlikes: "[discovery] Failed to request cluster-info, will try again: not found\n[discovery] Cluster info signature and contents are valid"
  - name: config-map
    says: kubeadm cannot read a config map that it joins by
    phrases: [kubeadm-config, kubelet-config]
    with: [not found, is forbidden, 403 Forbidden]
    except: [kubelet-config., command not found]
    # On the first control plane, an earlier command should have made it.
    follows: Provision
    capture: 'configmaps "([\w.-]+)"'
    quote: complaint
    examples: 'error execution phase preflight: unable to fetch the kubeadm-config ConfigMap: failed to get config map: configmaps "kubeadm-config" not found'
    lookAlikes: '[preflight] Reading configuration from the "kubeadm-config" ConfigMap in namespace "kube-system"...'
  - name: config-map-unread
    says: kubeadm cannot read the cluster's configuration
    strength: vague
    phrases: [unable to fetch the kubeadm-config, failed to decode cluster configuration, failed to get component configs]
    except: rate limiter
    examples: 'unable to fetch the kubeadm-config ConfigMap: unexpected error when reading kubeadm-config ConfigMap: ClusterConfiguration key value pair
      missing'
    lookAlikes: 'unable to fetch the kubeadm-config ConfigMap: Get "https://192.0.2.1:6443/api/v1/namespaces": dial tcp 192.0.2.1:6443: i/o timeout'

- reason: CSRNotApproved
  stage: Auth
  meaning: The node's request for a client certificate is pending, denied, or approved and never signed.
  confirm: '`kubectl get csr` shows the request, with the signer kubernetes.io/kube-apiserver-client-kubelet.'
  fix:
    default: Look at `kubectl get csr`. If it is Pending, bind the bootstrap group to the ClusterRole
      system:certificates.k8s.io:certificatesigningrequests:nodeclient, or mend the approver. If Approved but not Issued, check kube-controller-manager's
      signer.
    aks: Look at `kubectl get csr`; `kubectl certificate approve` lets this node in. AKS approves these itself, so restore its ClusterRoleBindings for
      system:bootstrappers with `az aks update`, or ask Azure support.
    kubeadm: Look at `kubectl get csr`. If it is Pending, restore the approval binding with `kubeadm init phase bootstrap-token`. If Approved but not Issued,
      check that kube-controller-manager runs and has the CA's key.
  writers: [kubelet, unknown]
  info: true
  traits: [permanent, transient]
  blocks: authenticated
  # Until it has its certificate, kubelet sends no credentials.
  explains: [NodeUnauthorized, NodeForbidden]
  rules:
  - name: csr-object
    inspect: request-not-issued
  - name: csr-unsigned
    says: The node's certificate request is denied or not signed
    phrases: [request was not signed, signing request is denied, signing request is not approved, signing request failed,
      cannot watch on the certificate signing request, signing request was not approved, signing request was denied]
    except: kubelet-serving
    examples: 'kubelet[812]: "Certificate request was not signed" err="timed out waiting for the condition"
      logger="kubernetes.io/kube-apiserver-client-kubelet"'
    lookAlikes: '"Certificate request was not signed" err="timed out waiting for the condition" logger="kubernetes.io/kubelet-serving"'
  - name: csr-approver-refuses
    says: The approver refuses the node's certificate request
    writers: [pod, provisioner, unknown]
    phrases: [subject access review was not approved, 'not authorized: failed to find machine for node']
    with: [nodeclient, failed to find machine]
    examples: 'E0203 10:00:01.100000 1 certificate_controller.go:139] Sync csr-x4k2p failed with : recognized csr "csr-x4k2p" as [nodeclient] but subject
      access review was not approved'
    lookAlikes: 'recognized csr "csr-x4k2p" as [selfnodeserver] but subject access review was not approved'
  - name: csr-listed
    says: The node's certificate request is not issued
    strength: coded
    writers: [cluster, unknown]
    phrases: [' Pending', ' Denied', '  Approved']
    with: [kube-apiserver-client-kubelet, 'system:bootstrap:', csr-, kubelet-bootstrap, node-bootstrapper]
    except: [Issued, kubelet-serving, '.go:']
    capture: '^\s*((?:node-)?csr-[\w-]+)'
    examples: 'csr-x4k2p   6m   kubernetes.io/kube-apiserver-client-kubelet   system:bootstrap:abcdef   <none>   Pending'
    lookAlikes: 'csr-x4k2p   6m   kubernetes.io/kubelet-serving   system:node:web-0   <none>   Pending'
  - name: csr-approved-only
    says: The node's certificate request is approved, and no certificate follows
    strength: vague
    phrases: 'approved, waiting to be issued'
    except: kubelet-serving
    check: log-goes-on
    examples: |-
      I0203 10:00:01.100000 812 csr.go:261] certificate signing request csr-x4k2p is approved, waiting to be issued
      E0203 10:01:01.100000 812 kubelet.go:2] node "web-0" not found
    lookAlikes: 'I0203 10:00:01.100000 812 csr.go:261] certificate signing request csr-x4k2p is approved, waiting to be issued'
  - name: still-anonymous
    says: kubelet is still system:anonymous, so it has been given no client certificate
    # A pending request logs no error for 15 minutes. All that shows is that kubelet stays anonymous.
    strength: vague
    phrases: 'system:anonymous'
    with: forbidden
    unless: authenticated
    check: stays-anonymous
    examples: |-
      I0203 10:00:00.100000 812 server.go:956] "Client rotation is on, will bootstrap in background"
      E0203 10:00:01.100000 812 reflector.go:1] nodes is forbidden: User "system:anonymous"
      E0203 10:00:41.100000 812 reflector.go:1] nodes is forbidden: User "system:anonymous"
    lookAlikes: |-
      E0203 10:00:01.100000 812 reflector.go:1] nodes is forbidden: User "system:anonymous"
      E0203 10:00:02.100000 812 reflector.go:1] nodes is forbidden: User "system:anonymous"
  - name: still-without-certificate
    says: kubelet asked for a client certificate and has been given none, so the API server answers 401
    # AKS refuses anonymous requests, so there a pending request shows as 401 and not as 403.
    strength: coded
    phrases: *unauthorized
    target: api-server
    when: [bootstrapping, on-aks]
    unless: [authenticated, has-certificate, on-kubeadm]
    refines: api-401
    examples: |-
      bash[700]: kubelet bootstrap token credential is valid
      kubelet[812]: I0203 10:00:00.100000 812 server.go:956] "Client rotation is on, will bootstrap in background"
      kubelet[812]: E0203 10:00:41.100000 812 kubelet_node_status.go:107] "Unable to register node with API server" err="Unauthorized"
    lookAlikes: |-
      bash[700]: kubelet bootstrap token credential is valid
      kubelet[812]: I0203 10:00:00.100000 812 server.go:956] "Client rotation is on, will bootstrap in background"
      kubelet[812]: I0203 10:00:00.200000 812 certificate_store.go:147] "Loading cert/key pair from a file" filePath="/var/lib/kubelet/pki/kubelet-client-current.pem"
      kubelet[812]: E0203 10:00:41.100000 812 kubelet_node_status.go:107] "Unable to register node with API server" err="Unauthorized"

- reason: NodeUnauthorized
  stage: Auth
  meaning: "The API server answers 401 to the node's credentials: its IAM role is not mapped, or its client certificate is stale."
  confirm: On EKS, look for the node role in `aws eks list-access-entries` or in the aws-auth ConfigMap. Elsewhere, check the dates and issuer of
    /var/lib/kubelet/pki/kubelet-client-current.pem.
  fix:
    default: "Give the node credentials that this cluster knows: renew its token or client certificate or, where nodes sign in with a cloud role, map that
      role."
    aws: Give the node's IAM role an EC2_LINUX access entry, or map it in aws-auth without its path. Check the cluster name in the user data.
    aks: Replace the node. If new ones fail too, the provisioner holds credentials from before a rotation, so restart it or reconcile the cluster with `az aks
      update`.
    kubeadm: Run `kubeadm reset` to remove the credentials of an earlier join, and join again with a new token.
    eks-auto-mode: Give the role of the NodeClass an access entry of type EC2, and associate the access policy AmazonEKSAutoNodePolicy with it. EKS makes that
      entry only for the role of its built-in node pools.
  writers: *clients
  info: true
  traits: [permanent, transient]
  blocks: authenticated
  rules:
  - name: client-certificate-stale
    says: The node's client certificate has expired or is refused
    phrases: [existing bootstrap client certificate, 'remote error: tls: bad certificate', 'remote error: tls: expired certificate',
      'remote error: tls: unknown certificate authority']
    target: [none, api-server]
    explains: [KubeletFileMissing, KubeletConfigInvalid]
    fix: Delete the stale certificate in /var/lib/kubelet/pki and give kubelet a bootstrap kubeconfig with a valid token, or join the node again.
    examples: 'kubelet[812]: bootstrap.go:265] part of the existing bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired: 2024-01-01'
    lookAlikes: 'http: TLS handshake error from 192.0.2.7:4100: remote error: tls: bad certificate'
  - name: client-certificate-left
    says: kubelet signs in with a client certificate that it found on disk, and the API server does not know it
    writers: kubelet
    phrases: Loading cert/key pair from
    with: kubelet-client-current.pem
    check: then-unauthorized
    refines: [token-refused]
    capture: '(/[\w/.-]*kubelet-client-current\.pem)'
    fix: Delete that file, and keep it out of what new nodes start from. kubelet uses its bootstrap token only when it has no certificate.
    examples: |
      kubelet[812]: I0203 10:00:01.100000 812 certificate_store.go:147] "Loading cert/key pair from a file" filePath="/var/lib/kubelet/pki/kubelet-client-current.pem"
      kubelet[812]: E0203 10:00:02.100000 812 reflector.go:205] "Failed to watch" err="failed to list *v1.Node: Unauthorized"
    lookAlikes: 'kubelet[812]: "Loading cert/key pair from a file" filePath="/var/lib/kubelet/pki/kubelet-client-current.pem"'
  - name: role-not-mapped
    says: The node's IAM role is not mapped to a Kubernetes identity
    writers: [pod, unknown]
    phrases: [ARN is not mapped, identity is not mapped]
    capture: '(arn:aws[\w:/+=.@-]+)'
    examples: 'level=warning msg="access denied" arn="arn:aws:iam::1:role/node" error="ARN is not mapped"'
    lookAlikes: "error=\"ARN is not mapped\"\nkubelet[812]: Successfully registered node web-0"
  - name: api-401
    says: The API server answers 401 Unauthorized to the node's credentials
    strength: coded
    phrases: *unauthorized
    target: api-server
    # A token that is signed with the wrong time is refused.
    follows: ClockSkew
    examples: 'kubelet[812]: "Unable to register node with API server" err="Unauthorized" node="web-0"'
    lookAlikes: 'failed to pull image "registry.example.com/web": 401 Unauthorized'
  - name: serving-request-refused
    says: The API server answers 401 Unauthorized to the node's credentials
    # On EKS a node has no token, and asks only for a serving certificate.
    phrases: *unauthorized
    with: [signing request, requesting a signed certificate]
    except: kube-apiserver-client-kubelet
    when: on-aws
    unless: [bootstrapping, on-kubeadm]
    refines: token-refused
    examples: 'kubelet[812]: cannot create certificate signing request for ip-10-0-0-1.ec2.internal: Unauthorized'
    lookAlikes: 'kubelet[812]: cannot create certificate signing request: Unauthorized'
  - name: credential-plugin
    says: kubelet's credential plugin gives it no token
    strength: vague
    phrases: 'getting credentials: exec'
    follows: [Provision, InstanceMetadataUnavailable]
    fix:
      default: "Run the exec command of kubelet's kubeconfig by hand on the node: it needs the instance's role and a route to the cloud's token service."
      eks-auto-mode: Check that the role of the NodeClass exists, and that EC2 may assume it. If both hold, ask AWS Support.
    examples: 'kubelet[812]: Post "https://api.example.com/api/v1/nodes": getting credentials: exec: executable aws failed with exit code 255'
    lookAlikes: 'kubelet[812]: getting credentials: exec: executable aws not found'

- reason: NodeForbidden
  stage: Auth
  meaning: 'The node is authenticated but gets 403: from RBAC, from NodeRestriction, or because its name differs from its identity.'
  confirm: The error names the user. Try `kubectl auth can-i create nodes --as USER --as-group GROUP`.
  fix:
    default: "Make the node's identity system:node: plus its Node name, in the group system:nodes, and check --hostname-override. Bind a bootstrap user's
      group to system:node-bootstrapper."
    eks: Map the node role as an EC2_LINUX access entry, or in aws-auth as system:node:{{EC2PrivateDNSName}} with the groups system:bootstrappers and
      system:nodes. The Node's name must be that private DNS name.
    eks-auto-mode: Give the role of the NodeClass an access entry of type EC2, and associate the access policy AmazonEKSAutoNodePolicy with it. An entry of
      another type does not let the node join.
  writers: *clients
  info: true
  traits: [permanent, transient]
  explains: [AdmissionWebhookDenied]
  rules:
  - name: node-restriction
    says: The node's identity is not allowed to register this Node, by its name, labels or taints
    phrases: [is not allowed to modify node, cannot modify node, only its own Node object, same name as the requesting node,
      is not allowed to set the following labels, is not allowed to modify labels, is not allowed to modify taints, unknown node for user,
      could not determine node from user]
    capture: '(?:User|node) "([^"]+)" (?:cannot|is not)|labels: ([\w./, -]+)'
    examples: 'kubelet[812]: nodes "web-0" is forbidden: node "web-0.example.com" is not allowed to modify node "web-0"'
    lookAlikes: "kubelet[812]: node \"a\" is not allowed to modify node \"web-0\"\nkubelet[990]: Successfully registered node web-0"
  - name: registration-forbidden
    says: The API server forbids kubelet to register its Node
    strength: vague
    phrases: ['is forbidden: node', does not allow access to the requested resource]
    with: Unable to register node
    examples: 'kubelet[812]: Unable to register node "web-0" with API server: the server does not allow access to the requested resource (post nodes)'
    lookAlikes: 'the server does not allow access to the requested resource (get pods)'
  - name: anonymous-by-design
    says: The API server takes kubelet for system:anonymous and forbids its requests, so it presents no credentials that the server accepts
    strength: vague
    phrases: 'system:anonymous'
    with: forbidden
    # Kubelets that log this way bootstrap in the background, and an excerpt may not show it.
    except: err=
    unless: [authenticated, bootstrapping, live]
    check: stays-anonymous
    refines: still-anonymous
    examples: 'kubelet[812]: Unable to register node "web-0" with API server: nodes is forbidden: User "system:anonymous" cannot create nodes at the cluster
      scope'
    lookAlikes: 'kubelet[812]: failed to list *v1.Service: services is forbidden: User "system:anonymous" cannot list resource "services"'
  - name: bootstrap-identity
    says: kubelet uses its bootstrap token as its own identity, and the API server forbids it all but the request for a certificate
    writers: kubelet
    phrases: 'system:bootstrap:'
    # While kubelet waits for its certificate, it makes these requests as nobody.
    with: ['*v1.Service', '*v1.CSIDriver', '*v1.Node', Unable to register node]
    regexp: 'forbidden: User'
    refines: rbac
    fix: Give kubelet the token's file as --bootstrap-kubeconfig, and another path as --kubeconfig, where it will write its own.
    examples: 'kubelet[812]: failed to list *v1.Service: services is forbidden: User "system:bootstrap:abcdef" cannot list resource "services"'
    lookAlikes: 'kubelet[812]: pods is forbidden: User "system:bootstrap:abcdef" cannot create resource "pods"'
  - name: rbac
    says: The API server answers 403 Forbidden to the node's user
    phrases: ['forbidden: User', 'signing request: User']
    with: [nodes, signing request, certificatesigningrequests, leases, '*v1.Service', '*v1.Pod', '*v1.CSIDriver']
    except: ['system:anonymous', no relationship found, 'system:serviceaccount:', 'system:kube-', Error from server, kube-apiserver-kubelet-client, nodes/proxy]
    regexp: &user 'User "+([^"]+)"|request: User "([^"s][^"]*)'
    capture: *user
    examples: 'kubelet[812]: certificatesigningrequests.certificates.k8s.io is forbidden: User "system:bootstrap:abcdef" cannot create resource'
    lookAlikes: 'leases.coordination.k8s.io "x" is forbidden: User "system:serviceaccount:kube-system:karpenter" cannot get resource "leases"'

marks:
- shows: refused
  writers: *clients
  phrases: *unauthorized
  target: api-server
