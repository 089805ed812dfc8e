# Requests from the node that get no answer. The same errors mean different faults, by the kind of host that was asked.
causes:
- reason: ProxyMisconfigured
  stage: Network
  meaning: An HTTP proxy is in the way of a request that should go direct, or cannot be reached itself.
  confirm: Read HTTPS_PROXY and NO_PROXY in /etc/environment and in `systemctl show kubelet -p Environment`.
  fix:
    default: Add the API server, the cluster's networks and 169.254.169.254 to NO_PROXY, or make the proxy reachable from the node and let it pass this host.
    aks: Make the proxy reachable from the node's subnet and let it pass this host, or correct httpsProxy and noProxy with `az aks update --http-proxy-config`.
    bottlerocket: Add the API server and the VPC's endpoints to settings.network.no-proxy, or make settings.network.https-proxy reachable and let it pass this
      host.
    eks-auto-mode: Add the API server and the VPC's endpoints to advancedNetworking.noProxy in the NodeClass, or make its httpsProxy reachable and let it pass
      this host.
  writers: &clients [kubelet, kubeadm, script, unknown]
  info: true
  traits: transient
  blocks: trusted
  explains: [APIServerDNSFailed, APIServerUnreachable, OutboundConnectivityFailed, InstanceMetadataUnavailable, ArtifactDownloadFailed, SandboxImageMissing]
  rules:
  - name: proxy-error
    says: A request fails at the HTTP proxy
    writers: [kubelet, kubeadm, runtime, script, unknown]
    phrases: &proxyErrors [proxyconnect, socks connect, Proxy Authentication Required, Could not resolve proxy, from proxy after CONNECT,
      CONNECT tunnel failed, Proxy CONNECT aborted, Failed to connect to proxy, Cannot connect to proxy, Unable to connect to proxy, invalid proxy address,
      Proxy tunneling failed, Unsupported proxy, Tunnel connection failed]
    capture: 'proxyconnect tcp: dial tcp:? (?:lookup )?([\w.:-]+)|socks connect tcp ([\w.:]+)|resolve proxy: ([\w.-]+)'
    examples: 'kubelet[812]: Get "https://api.example.com/api/v1/nodes": proxyconnect tcp: dial tcp 192.0.2.8:3128: connect: connection refused'
    lookAlikes: 'kubelet[812]: "Error syncing pod" err="Head \"https://quay.io/v2/shop/web\": proxyconnect tcp: i/o timeout" pod="shop/web"'
  - name: proxy-in-the-way
    says: Requests for the API server go through an HTTP proxy, and fail
    phrases: '[WARNING HTTPProxy]'
    when: request-failed
    capture: 'uses proxy "?(?:https?://)?(?:[^@"]*@)?([\w.:-]+)'
    detail: failed-request
    examples: |-
      [WARNING HTTPProxy]: Connection to "https://192.0.2.1" uses proxy "http://squid:3128".
      error execution phase preflight: Get https://192.0.2.1:6443/api/v1/namespaces/kube-public/configmaps/cluster-info: Service Unavailable
    lookAlikes: '[WARNING HTTPProxy]: Connection to "https://192.0.2.1" uses proxy "http://squid:3128".'
  - name: proxy-refuses
    says: Something between the node and the API server, most likely an HTTP proxy, refuses the request
    strength: coded
    # The API server words a 403 as "is forbidden". A bare status text after the URL is a proxy's answer to CONNECT.
    phrases: ': Forbidden'
    regexp: 'https://\S+: Forbidden'
    except: [is forbidden, is invalid]
    target: api-server
    examples: 'kubelet[812]: failed to list *v1.Node: Get "https://192.0.2.1:6443/api/v1/nodes": Forbidden'
    lookAlikes: 'Get "https://192.0.2.1:6443/api/v1/nodes": nodes is forbidden: Forbidden'
  - name: probe-proxy
    strength: coded
    inspect: probe-proxy
    unless: registered

- reason: APIServerDNSFailed
  stage: Network
  meaning: The API server's name does not resolve on the node.
  confirm: Run `nslookup HOST` on the machine, and read its /etc/resolv.conf.
  fix:
    default: Make the node's DNS servers reachable and able to resolve that name, or correct the endpoint that the node is given.
    aks: Link the cluster's private DNS zone to the node's virtual network. With custom DNS servers, link it to theirs, have them forward to 168.63.129.16,
      and allow port 53 to them.
    eks: Check the endpoint that the node is given. Turn on enableDnsSupport and enableDnsHostnames for the VPC, and keep AmazonProvidedDNS in its DHCP
      options or forward to it.
    eks-auto-mode: Turn on enableDnsSupport and enableDnsHostnames for the VPC, and keep AmazonProvidedDNS in its DHCP options or forward to it.
  writers: *clients
  info: true
  traits: transient
  blocks: resolved
  explains: [APIServerUnreachable]
  rules:
  - name: api-dns
    says: The API server's name does not resolve
    phrases: &noName [no such host, server misbehaving, failure in name resolution, Could not resolve, Name or service not known, NXDOMAIN, SERVFAIL,
      Temporary failure resolving, unable to resolve host address, no servers could be reached, 'dial tcp: lookup ', failed to lookup address,
      No address associated with hostname, Name does not resolve, remote name could not be resolved]
    except: '[WARNING'
    target: api-server
    examples: 'kubelet[812]: failed to list *v1.Node: Get "https://api.example.com/api/v1/nodes": dial tcp: lookup api.example.com on 192.0.2.53:53: no such
      host'
    lookAlikes: '[WARNING Hostname]: hostname "web-0": lookup web-0 on 192.0.2.53:53: no such host'
  - name: api-lookup-retried
    says: Provisioning keeps looking up the API server's name, which does not resolve
    strength: coded
    writers: trace
    phrases: [nslookup, dig, getent]
    target: api-server
    check: retried
    examples: |-
      ++ nslookup -timeout=15 -retry=0 web.privatelink.westus.azmk8s.io
      ++ sleep 1
      ++ nslookup -timeout=15 -retry=0 web.privatelink.westus.azmk8s.io
      ++ sleep 1
      ++ nslookup -timeout=15 -retry=0 web.privatelink.westus.azmk8s.io
      ++ sleep 1
      ++ nslookup -timeout=15 -retry=0 web.privatelink.westus.azmk8s.io
      ++ sleep 1
      ++ nslookup -timeout=15 -retry=0 web.privatelink.westus.azmk8s.io
      ++ sleep 1
    lookAlikes: "++ nslookup -timeout=15 -retry=0 web.privatelink.westus.azmk8s.io\n++ sleep 1"
  - name: probe-dns
    says: The node cannot resolve the API server's name
    strength: coded
    inspect: probe-dns
    # The probe may not go quite as kubelet does, and knows nothing of a CA that only kubelet is given.
    unless: trusted

- reason: APIServerUnreachable
  stage: Network
  meaning: The API server's name resolves, but connections time out, are refused or reset, or get only 5xx.
  confirm: Run `curl -kv https://HOST/version` on the machine.
  fix:
    default: Check that the address is right and the API server is up, then open the path from the node to that host and port in firewalls and routes.
    aks: Allow port 443 from the node's subnet to the API server in its NSG, route table and firewall, and add the cluster's outbound address to the
      authorized IP ranges. Check that the cluster is not stopped.
    eks: Allow port 443 from the node's security group in the cluster's. Then turn on the private endpoint, or give the subnet a NAT route whose address is
      among the public access CIDRs.
    kubeadm: Check that the control plane endpoint is right, that its load balancer has a healthy API server behind it, and that firewalls and routes let the
      node reach that port.
  writers: *clients
  info: true
  traits: transient
  blocks: connected
  rules:
  - name: api-unreachable
    says: The node cannot connect to the API server
    phrases: &noPath [i/o timeout, connection refused, connection timed out, no route to host, network is unreachable, connection reset, TLS handshake timeout,
      Client.Timeout exceeded, request canceled while waiting, context deadline exceeded, Operation timed out, 'curl: (7)', 'curl: (28)', ~t connect to server,
      connect timeout, host is down, 'connectex:', Unable to connect to the remote server, forcibly closed by the remote host, was refused - did you specify,
      SSL_ERROR_SYSCALL]
    except: [rate limiter, JWS signature, is forbidden, rpc error]
    target: api-server
    examples: 'kubelet[812]: "Unable to register node with API server" err="Post \"https://192.0.2.1:6443/api/v1/nodes\": dial tcp 192.0.2.1:6443: i/o timeout"'
    lookAlikes:
    - "Get \"https://192.0.2.1:6443/api/v1/nodes\": dial tcp 192.0.2.1:6443: connect: connection refused\n\"Successfully registered node\""
    - 'Error: Get "https://10.96.0.1:443/api/v1/namespaces/shop/configmaps/web": dial tcp 10.96.0.1:443: i/o timeout'
  - name: api-check-failed
    says: The node's own check finds the API server unreachable
    strength: coded
    writers: [script, provisioner, cluster, unknown]
    phrases: WINDOWS_CSE_ERROR_CHECK_API_SERVER_CONNECTIVITY
    except: '$global:'
    examples: 'ExitCode: |5|, Output: |WINDOWS_CSE_ERROR_CHECK_API_SERVER_CONNECTIVITY|, Error: |Failed to connect|'
    lookAlikes: '$global:WINDOWS_CSE_ERROR_CHECK_API_SERVER_CONNECTIVITY=5'
  - name: api-broken
    says: The API server, or a load balancer before it, gives no usable answer
    strength: coded
    phrases: &badAnswer [': EOF', unexpected EOF, Service Unavailable, Bad Gateway, Gateway Timeout, currently unable to handle the request,
      an error on the server, unable to return a response in the time, client connection lost, 'etcdserver: ', 'code from apiserver: 000',
      'code from apiserver: 50~', gave HTTP response to HTTPS, does not look like a TLS handshake]
    target: api-server
    examples: 'kubelet[812]: failed to list *v1.Node: Get "https://192.0.2.1:6443/api/v1/nodes": EOF'
    lookAlikes: 'Failed to watch *v1.Pod: failed calling webhook: EOF'
  - name: api-dial-cut
    says: The node cannot connect to the API server
    strength: vague
    phrases: 'dial tcp '
    target: api-server
    examples: 'kubelet[812]: "Unable to register node with API server" err="Post \"https://192.0.2.1:6443/api/v1/nodes\": dial tcp 192.0.2.1:6443: conn>'
    lookAlikes: 'Get "http://localhost:10248/healthz": dial tcp 127.0.0.1:10248: conn>'
  - name: api-request-retried
    says: Provisioning keeps trying the API server, and gets no answer
    strength: vague
    writers: trace
    phrases: [curl, wget, 'nc -']
    target: api-server
    check: retried
    explains: [BootstrapScriptFailed]
    examples: |-
      + timeout 15 curl -v https://web.hcp.westus.azmk8s.io:443
      + sleep 1
      + timeout 15 curl -v https://web.hcp.westus.azmk8s.io:443
      + sleep 1
      + timeout 15 curl -v https://web.hcp.westus.azmk8s.io:443
      + sleep 1
      + timeout 15 curl -v https://web.hcp.westus.azmk8s.io:443
      + sleep 1
      + timeout 15 curl -v https://web.hcp.westus.azmk8s.io:443
      + sleep 1
    lookAlikes: "+ timeout 15 curl -v https://web.hcp.westus.azmk8s.io:443\n* Connected to web.hcp.westus.azmk8s.io (192.0.2.1) port 443"
  - name: probe-connect
    says: The node cannot get an answer from the API server
    strength: coded
    inspect: probe-connect
    unless: trusted

- reason: InstanceMetadataUnavailable
  stage: Provision
  meaning: The node cannot read instance metadata, or cannot get its cloud credentials from it.
  confirm: From the machine, request the instance metadata service at 169.254.169.254, with a token on AWS.
  fix:
    default: Enable the instance metadata endpoint, attach the node's identity to the machine, and keep 169.254.169.254 out of proxies and firewalls.
    azure: Attach the kubelet or node identity to the VM, and keep 169.254.169.254 out of proxies, NSG rules (AzurePlatformIMDS) and the node's firewall.
    aws: Set httpEndpoint to enabled in the metadata options, attach the node's instance profile, and keep 169.254.169.254 out of proxies. With httpTokens
      required, scripts must use IMDSv2.
  writers: [kubelet, script, unknown]
  traits: transient
  blocks: [authenticated, provisioned]
  explains: [NodeCloudAccessDenied, NodeUnauthorized, KubeletConfigInvalid, OutboundConnectivityFailed]
  rules:
  - name: metadata-error
    says: The node cannot read instance metadata, or get its credentials from it
    phrases: [EC2MetadataError, EC2MetadataRequestError, no EC2 IMDS role found, Unable to locate credentials, NoCredentialProviders, EC2RoleRequestError,
      operation error ec2imds, Giving up on md from, Unable to get API token, failure of getting instance metadata, Identity not found, Failed to fetch IMDS,
      IMDS request failed, Failed to retrieve IMDS, Unable to fetch IMDS, Error fetching IMDS, IMDS is not reachable, IMDS endpoint is disabled,
      Failed to retrieve metadata, <title>401 - Unauthorized, request to EC2 IMDS failed, failed to get MAC from IMDS, IMDS fetch failed, IMDS session failed,
      Timed out fetching IMDS, Timed out fetching data from IMDS, no EC2 instance role found, access disabled to EC2 IMDS,
      Error when retrieving credentials from iam-role]
    except: [cloudwatch, SSM Agent]
    examples: 'nodeadm[700]: Command failed {"error": "operation error ec2imds: GetMetadata, request canceled"}'
    lookAlikes: 'amazon-ssm-agent[600]: WARN EC2RoleRequestError: no EC2 instance role found'
  - name: metadata-request
    says: The node cannot read instance metadata
    strength: command
    phrases: [169.254.169.254, 'fd00:ec2::254', instance metadata, metadata service, from ec2 metadata]
    with: [*noPath, failed, error, Unauthorized, Forbidden, timed out, unable]
    except: [no_proxy, '404', cadvisor, SSM Agent]
    examples: 'curl: (7) Failed to connect to 169.254.169.254 port 80: No route to host'
    lookAlikes: '+ curl --fail --retry 5 http://169.254.169.254/latest/meta-data/instance-id || echo error'
  - name: metadata-curl
    says: The node cannot read instance metadata
    strength: command
    phrases: ['curl: (7)', 'curl: (28)']
    # Its error need not name the address that the traced command does.
    target: metadata
    except: 168.63.129.16
    examples: "+ curl -m 5 http://169.254.169.254/latest/api/token\ncurl: (28) Connection timed out after 5001 milliseconds"
    lookAlikes: "+ curl -m 5 http://localhost:9100/metrics\ncurl: (28) Connection timed out after 5001 milliseconds"
  - name: no-datasource
    says: cloud-init found no instance metadata, and so no user data
    strength: command
    phrases: [No instance datasource found, Used fallback datasource, Did not find any data source]
    examples: 'cc_final_message.py[WARNING]: Used fallback datasource'
    lookAlikes: "cc_final_message.py[WARNING]: Used fallback datasource\nkubelet[812]: Successfully registered node web-0"
  - name: metadata-ends-kubelet
    says: kubelet exits, as it cannot read instance metadata
    phrases: [169.254.169.254, metadata service, instance metadata, from ec2 metadata]
    with: [failed to run kubelet, Failed running kubelet, failed to create kubelet, failed to construct kubelet dependencies]
    examples: 'kubelet[812]: failed to run Kubelet: could not init cloud provider: Get http://169.254.169.254/metadata/instance: i/o timeout'
    lookAlikes: 'kubelet[812]: "Using instance metadata for the address of the node"'

- reason: UserDataUnavailable
  stage: Provision
  meaning: The node cannot fetch its configuration from where its user data points, such as Ignition's config server or a secret store.
  confirm: From the node's subnet, request the address in the message.
  fix: "Check that the server or secret that the user data points at exists and is up, and that the node may reach and read it: its DNS name, its port in
    firewalls and load balancers, and its certificate."
  writers: [script, unknown]
  info: true
  traits: transient
  blocks: [provisioned, kubelet-started]
  explains: [UserDataInvalid, OutboundConnectivityFailed, ArtifactDownloadFailed, APIServerDNSFailed, APIServerUnreachable, APIServerCertificateUntrusted]
  rules:
  - name: ignition-fetch
    says: Ignition cannot fetch the node's configuration
    phrases: ['GET error: ', 'GET result: ', failed to fetch config, failed to acquire config, ':22623/config/', downloading source Ignition config]
    with: [*noName, *noPath, x509, ': EOF', Internal Server Error, Service Unavailable, Forbidden, resource not found, unable to fetch resource, dial tcp,
      Caused by]
    target: [none, outside, in-cluster, api-server]
    examples: 'ignition[702]: GET error: Get "https://api-int.example.com:22623/config/worker": dial tcp 192.0.2.21:22623: connect: connection refused'
    lookAlikes: 'ignition[702]: GET error: Get "http://169.254.169.254/latest/user-data": dial tcp 169.254.169.254:80: connect: network is unreachable'
  - name: user-data-secret
    says: The node cannot read the secret or object that holds its user data
    phrases: [could not get secret value, could not retrieve secret, could not get SSM parameter, secret-userdata.txt, failed to get node config from server,
      error loading NodeupConfig, error loading Cluster]
    with: [could not, failed, error, No such file]
    examples: 'cloud-init[900]: !!! [2025-03-01T09:00:00+00:00] aws.cluster.x-k8s.io encountered an error: could not get secret value, deleting secret'
    lookAlikes: 'cloud-init[900]: +++ [2025-03-01T09:00:00+00:00] decompressing userdata to /etc/secret-userdata.txt'
  - name: cloud-init-disabled
    says: No user data has run, as /etc/cloud/cloud-init.disabled turns cloud-init off
    strength: vague
    inspect: cloud-init-disabled
    unless: [provisioning, provisioned, kubelet-started]
    explains: []
    fix: Delete that file from the node image, and then replace the node.
  - name: kops-controller
    says: The node gets no configuration from kops-controller
    fix: Open port 3988 from the node to the control plane, and read the log of kops-controller for why it refuses the node.
    phrases: [request to kops-controller failed, kops-controller returned status code]
    atLeast: 2
    examples: |
      nodeup[900]: retrying after error kops-controller returned status code 403: failed to verify token
      nodeup[900]: retrying after error kops-controller returned status code 403: failed to verify token
    lookAlikes: 'nodeup[900]: retrying after error kops-controller returned status code 503'

- reason: OutboundConnectivityFailed
  stage: Provision
  meaning: Egress to registries, package mirrors or cloud APIs is blocked.
  confirm: From the machine or its subnet, run `curl -v` against the host in the message.
  fix:
    default: "Let the node's subnet resolve and reach the registries, mirrors and cloud APIs that it needs: check its routes, NAT, firewall and DNS."
    aks: Let the node's subnet reach mcr.microsoft.com and any host named here on port 443 in its NSG, route table and firewall (the FQDN tag
      AzureKubernetesService covers what AKS needs), and check its DNS servers and NAT.
    aws: Give the node's subnet a route to a NAT gateway, or VPC endpoints with private DNS for that service (ec2, ecr.api, ecr.dkr, s3, sts, eks), and allow
      port 443 out in its security groups and ACLs.
  writers: [kubelet, kubeadm, script, unknown]
  blocks: [provisioned, registered]
  explains: [ArtifactDownloadFailed, SandboxImageMissing, GPUDriverFailed, KubeletConfigInvalid]
  rules:
  - name: cloud-api-unreachable
    says: The node cannot reach its cloud's API
    phrases: [Could not connect to the endpoint URL, Connect timeout on endpoint URL, private DNS name from EC2, Timed out retrieving,
      Timed-out waiting for response from, Timed-out waiting for EKS Describe, Read timeout on endpoint URL]
    target: [none, outside]
    traits: transient
    examples: 'Connect timeout on endpoint URL: "https://eks.eu-west-1.amazonaws.com/clusters/web"'
    lookAlikes: "Connect timeout on endpoint URL: \"https://eks.eu-west-1.amazonaws.com/\"\n[eks-bootstrap] INFO: complete!"
  - name: cloud-sdk-unreachable
    says: The node cannot reach its cloud's API
    phrases: ['https://ec2.', 'https://sts.', 'https://eks.', 'https://api.ecr.', 'https://management.azure.com', 'https://login.microsoftonline.com']
    with: [*noName, *noPath]
    except: [reconcile~, launching, SSM Agent]
    capture: 'https://([\w.-]+)'
    traits: transient
    examples: 'kubelet[812]: could not init cloud provider "aws": Post https://ec2.eu-west-1.amazonaws.com/: dial tcp 192.0.2.9:443: i/o timeout'
    lookAlikes: 'amazon-ssm-agent[600]: Post https://sts.eu-west-1.amazonaws.com/: dial tcp 192.0.2.9:443: i/o timeout'
  - name: cloud-call-unanswered
    says: The node's call to its cloud's API gets no answer
    writers: [kubelet, script]
    phrases: ['response error StatusCode: 0,', Error describing cluster, Error describing instance~]
    with: [*noName, *noPath, dispatch failure, request send failed]
    target: [none, outside]
    capture: 'operation error (\w+: \w+)'
    traits: transient
    examples: 'nodeadm[700]: Command failed: operation error EKS: DescribeCluster, https response error StatusCode: 0, RequestID: , canceled, context deadline
      exceeded'
    lookAlikes: 'listing subnets, operation error EC2: DescribeSubnets, https response error StatusCode: 0, RequestID: , canceled, context deadline exceeded'
  - name: nodeadm-retries-ec2
    says: nodeadm keeps retrying the EC2 API without an answer
    strength: coded
    info: true
    phrases: [retrying request EC2/, retrying request EKS/]
    atLeast: 2
    traits: transient
    blocks: [provisioned, kubelet-started]
    examples: "nodeadm[700]: SDK DEBUG retrying request EC2/DescribeInstances, attempt 2\nnodeadm[700]: SDK DEBUG retrying request EC2/DescribeInstances,
      attempt 3"
    lookAlikes: 'nodeadm[700]: SDK DEBUG retrying request EC2/DescribeInstances, attempt 2'
  - name: registry-unreachable
    says: The node cannot reach the registry of an image that it needs
    strength: coded
    writers: [kubelet, kubeadm, runtime, script, pod, cluster, unknown]
    phrases: &neededImage [sandbox image, '[ERROR ImagePull]', '/pause:', /pause-amd64, /pause-arm64, /pause/manifests, host-ctr]
    with: [*noName, *noPath]
    except: [dial unix, '//localhost/', dial tcp 127.0.0.1]
    capture: 'https?://([\w.-]+)'
    blocks: ready
    # A control plane's own API server is a pod.
    explains: [SandboxImageMissing, ArtifactDownloadFailed, APIServerUnreachable, NetworkPluginNotReady]
    examples: 'kubelet[812]: failed to get sandbox image "registry.k8s.io/pause:3.9": Head "https://registry.k8s.io/v2/pause/manifests/3.9": dial tcp
      192.0.2.9:443: i/o timeout'
    lookAlikes: 'kubelet[812]: failed to get sandbox image "localhost/kubernetes/pause": Head "https://localhost/v2/kubernetes/pause/manifests/latest":
      connection refused'
  - name: registry-untrusted
    says: The node does not trust the issuer of a registry's certificate
    strength: coded
    writers: [kubelet, kubeadm, runtime, script, pod, cluster, unknown]
    phrases: *neededImage
    with: certificate signed by unknown authority
    refines: [sandbox-image, image-refused]
    capture: 'https?://([\w.-]+)'
    blocks: initialized
    explains: [SandboxImageMissing, ArtifactDownloadFailed, APIServerUnreachable, NetworkPluginNotReady]
    fix: &untrustedIssuer
      default: The host answers, so no port needs opening. Exempt it from TLS inspection in the firewall or proxy, or make the node trust the CA that
        issued the certificate.
      aks: The host answers, so no port needs opening. Exempt it from TLS inspection in the firewall or proxy, or give the cluster the CA that issued the
        certificate, as trustedCa of its HTTP proxy or with `az aks update --custom-ca-trust-certificates`.
    examples: '[ERROR ImagePull]: failed to pull image: Head "https://registry.k8s.io/v2/etcd/manifests/3.5": x509: certificate signed by unknown authority'
    lookAlikes: 'failed to get sandbox image "registry.example.com/pause:3.9": no basic auth credentials'
  - name: issuer-untrusted
    says: The node does not trust the issuer of the certificate of a host that its set-up needs
    strength: command
    writers: [script, unknown]
    phrases: [unable to get local issuer certificate, signed certificate in certificate chain, certificate issuer is unknown, Unable to locally verify the issuer,
      ~t have a known issuer, Certificate issuer is not recognized, certificate issuer has been marked as not trusted]
    except: [motd, snapd]
    target: [none, outside]
    refines: [egress-failed, package-absent, download-refused, command-failed]
    fix: *untrustedIssuer
    examples: "+ curl https://packages.example.com/kubelet\ncurl: (60) SSL certificate problem: unable to get local issuer certificate"
    lookAlikes: "+ curl https://localhost:10250/pods\ncurl: (60) SSL certificate problem: self-signed certificate in certificate chain"
  - name: issuer-untrusted-by-go
    says: The node does not trust the issuer of the certificate of a host that its set-up needs
    strength: command
    writers: script
    phrases: certificate signed by unknown authority
    # A request that names no host may be one to the API server.
    target: outside
    refines: [package-absent, download-refused, command-failed]
    fix: *untrustedIssuer
    examples: 'nodeadm[700]: Get "https://files.example.com/kubelet": tls: failed to verify certificate: x509: certificate signed by unknown authority'
    lookAlikes: 'nodeadm[700]: tls: failed to verify certificate: x509: certificate signed by unknown authority'
  - name: connection-never-opens
    says: A download during the node's set-up never gets a connection
    strength: command
    phrases: ['* Trying ', '*   Trying ']
    target: outside
    when: gave-up
    check: never-connects
    examples: "Enable failed\n*   Trying 192.0.2.9:443...\n+ exit 41"
    lookAlikes: "Enable failed\n*   Trying 192.0.2.9:443...\n* Connected to packages.example.com (192.0.2.9) port 443\n+ exit 41"
  - name: egress-failed
    says: The node cannot reach a host that its set-up needs
    strength: command
    writers: [script, unknown]
    phrases: [*noName, *noPath, 'curl: (6)', Failed to connect to, 'curl: (35)', 'curl: (60)', Could not connect to, Cannot initiate the connection,
      Could not retrieve mirrorlist, Cannot find a valid baseurl, Timeout was reached, ConnectTimeoutError, Failed to establish a new connection,
      'Transient problem: timeout']
    with: [curl, wget, 'http://', 'https://', port 443, ':443', ':80', resolving, resolve host, baseurl, server can~, port=443, Transient problem]
    except: [motd, snapd, reconcile~, probe, webhook, 'sudo:', version.go, rpc error, while reading body]
    target: [none, outside]
    examples: 'curl: (28) Failed to connect to packages.example.com port 443 after 130000 ms: Connection timed out'
    lookAlikes: 'curl: (7) Failed to connect to localhost port 9100: Connection refused'
  - name: download-retried
    says: Provisioning keeps trying a host, and gets no further
    strength: vague
    writers: trace
    phrases: [curl, wget, 'nc -', nslookup]
    target: outside
    check: retried
    unless: gave-up
    traits: transient
    examples: |-
      + timeout 15 curl -v https://mcr.microsoft.com/v2/
      + sleep 1
      + timeout 15 curl -v https://mcr.microsoft.com/v2/
      + sleep 1
      + timeout 15 curl -v https://mcr.microsoft.com/v2/
      + sleep 1
      + timeout 15 curl -v https://mcr.microsoft.com/v2/
      + sleep 1
      + timeout 15 curl -v https://mcr.microsoft.com/v2/
      + sleep 1
    lookAlikes: "+ timeout 15 curl -v https://mcr.microsoft.com/v2/\n+ sleep 1\n+ timeout 15 curl -v https://mcr.microsoft.com/v2/"

marks:
- shows: request-failed
  writers: *clients
  phrases: [*noName, *noPath, *badAnswer, ': Forbidden']
  target: api-server
- shows: resolved
  writers: *clients
  phrases: ['connect: connection refused', 'connect: no route to host']
  except: [*noName, *proxyErrors]
  target: api-server
