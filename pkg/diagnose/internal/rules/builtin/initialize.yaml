# The Node is registered, and never becomes fit for pods, or is replaced as soon as it is.
causes:
- reason: CloudNodeNotInitialized
  stage: Initialize
  meaning: The cloud controller never lifts its `uninitialized` taint from the Node.
  confirm: The Node has the taint node.cloudprovider.kubernetes.io/uninitialized. The log of cloud-controller-manager, or on Azure of cloud-node-manager, says
    why.
  fix:
    default: Check that cloud-controller-manager runs, tolerates the node's taints and can find this machine in the cloud. Its log for this node says why it
      cannot.
    azure: Check that the DaemonSet cloud-node-manager has a pod on this node, tolerates its taints and can reach instance metadata and the API server. That
      pod's log says why it cannot.
  writers: &watchers [provisioner, cluster, unknown]
  info: true
  traits: transient
  blocks: cloud-synced
  explains: [NetworkPluginNotReady, StartupTaintNotRemoved, ExtendedResourceMissing]
  rules:
  - name: cloud-taint
    says: &cloudTaint The cloud controller has not lifted the taint node.cloudprovider.kubernetes.io/uninitialized
    phrases: node.cloudprovider.kubernetes.io/uninitialized
    with: &taintStays [still exists, untolerated taint, had taint, is still on the node, 'Taints:']
    examples: 'KnownEphemeralTaint "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule" still exists'
    lookAlikes: 'Tolerations: node.cloudprovider.kubernetes.io/uninitialized:NoSchedule op=Exists'
  - name: cloud-taint-object
    inspect: cloud-taint
  - name: cloud-taint-listed
    says: *cloudTaint
    strength: vague
    phrases: node.cloudprovider.kubernetes.io/uninitialized
    except: ['.go:', register-with-taints]
    unless: live
    check: among-taints
    examples: "$ kubectl get node web-0 -o jsonpath='{.spec.taints}'\n[{\"effect\":\"NoSchedule\",\"key\":\"node.cloudprovider.kubernetes.io/uninitialized\"}]"
    lookAlikes: "tolerations:\n- key: node.cloudprovider.kubernetes.io/uninitialized"
  - name: cloud-controller-error
    says: The cloud controller fails to initialize the Node
    phrases: [error syncing, failed to initialize node, failed to get instance metadata, failed to get provider ID]
    with: [node_controller.go, nodemanager.go]
    examples: "E0203 10:00:01.100000 1 node_controller.go:240] error syncing 'web-0': failed to get provider ID for node web-0, requeuing"
    lookAlikes: |-
      E0203 10:00:01.100000 1 node_controller.go:240] error syncing 'web-0': failed to get provider ID for node web-0, requeuing
      I0203 10:00:09.100000 1 node_controller.go:484] Successfully initialized node web-0 with cloud provider

- reason: NetworkPluginNotReady
  stage: Initialize
  meaning: The Node is registered, and stays NotReady for want of a CNI. Every node shows this for some seconds.
  confirm: "`kubectl get pods -n kube-system -o wide --field-selector spec.nodeName=NODE` shows the CNI's pod missing or failing."
  fix:
    default: Install a CNI, check that its DaemonSet selects this node and tolerates its taints, and read the log of its pod there.
    aks: Check that azure-cns, and cilium if the cluster has it, has a pod on this node that tolerates its taints, and read that pod's log.
    eks: Check that the aws-node DaemonSet, or the CNI in its place, has a pod on this node, and read that pod's log. It needs AmazonEKS_CNI_Policy, free
      addresses in the subnet and a route to the EC2 API.
    eks-auto-mode: AWS runs the network plugin of an Auto Mode node. Check that the subnets of the NodeClass have free addresses, and that the cluster's IAM
      role has AmazonEKSNetworkingPolicy. If both hold, ask AWS Support.
  writers: [kubelet, runtime, pod, provisioner, cluster, unknown]
  info: true
  traits: transient
  blocks: ready
  explains: [StartupTaintNotRemoved, ExtendedResourceMissing]
  rules:
  - name: cni-binary-absent
    says: The Node is registered, but a CNI plugin that its network configuration names is not installed
    strength: vague
    phrases: failed to find plugin
    with: cni
    capture: 'find plugin "([\w.-]+)'
    examples: 'Failed to create pod sandbox: failed to find plugin "bridge" in path [/opt/cni/bin]'
    lookAlikes: 'kubectl: failed to find plugin "krew"'
  - name: cni-pod-crashed
    says: The pod of the network plugin (CNI) crashes
    strength: vague
    writers: [pod, unknown]
    phrases: ['panic: ', 'fatal error: ', level=fatal, '[FATAL]', Initialization failure, Calico node failed to start]
    near: [ipamd, IPAM daemon, aws-k8s-agent, azure-container-networking, cilium/daemon, subsys=daemon, cilium-agent, calico/node, Calico node, flannel-io]
    fix: Mend what the crash names. If it names nothing, upgrade the CNI to a release that supports this machine type and Kubernetes version.
    examples: "panic: assignment to entry in nil map\ngithub.com/aws/amazon-vpc-cni-k8s/pkg/ipamd.New(0x0)"
    lookAlikes: "panic: assignment to entry in nil map\nexample.com/shop/cart.New(0x0)"
  - name: cni-never-loaded
    says: The Node is registered and has not become Ready, and the runtime found no network plugin (CNI)
    strength: vague
    # containerd says so at every start, long before any CNI could be there.
    phrases: failed to load cni during init
    when: never-ready
    examples: |-
      2025-02-03T10:00:00Z web-0 containerd[600]: level=error msg="failed to load cni during init" error="no network config found in /etc/cni/net.d"
      2025-02-03T10:00:05Z web-0 kubelet[812]: "Recording event message for node" node="web-0" event="NodeHasSufficientMemory"
      2025-02-03T10:00:06Z web-0 kubelet[812]: "Successfully registered node" node="web-0"
      2025-02-03T10:01:30Z web-0 kubelet[812]: "Failed to get system container stats"
    lookAlikes: 'containerd[600]: level=error msg="failed to load cni during init" error="no network config found in /etc/cni/net.d"'
  - name: cni-absent
    says: The Node is registered, but stays NotReady as its network plugin (CNI) is not initialized
    strength: coded
    phrases: [NetworkPluginNotReady, cni plugin not initialized, cni config uninitialized, No CNI configuration file, No networks found in,
      Network plugin returns error, cni config load failed]
    except: failed to load cni during init
    check: cni-overdue
    examples:
    - 'Ready=False KubeletNotReady: container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:cni plugin not initialized'
    - "kubelet[812]: Unable to update cni config: no networks found in /etc/cni/net.d\nNodeCreationFailure: Unhealthy nodes in the kubernetes cluster"
    lookAlikes: 'kubelet[812]: "Container runtime network not ready" networkReady="NetworkReady=false reason:NetworkPluginNotReady"'

- reason: StartupTaintNotRemoved
  stage: Initialize
  meaning: A startup or ephemeral taint stays on the Node, so the claim never initializes.
  confirm: Compare the Node's taints with the pool's `startupTaints`.
  fix: Check that the agent which lifts this taint runs on the node and tolerates all its taints. If nothing lifts it, take it out of the pool's startupTaints.
  writers: *watchers
  info: true
  traits: transient
  rules:
  - name: startup-taint
    says: A startup taint stays on the Node
    strength: coded
    phrases: [StartupTaint, Startup taint, KnownEphemeralTaint]
    with: [still exists, is still on the node]
    except: [node.kubernetes.io/not-ready, node.kubernetes.io/unreachable]
    capture: '(?i)taint(?:s:)? +["{]?([\w.-]+[./:][\w./=:-]+)'
    examples: 'Initialized=Unknown StartupTaintsExist: StartupTaint "example.com/warming=true:NoSchedule" still exists'
    lookAlikes: 'startupTaints: [{key: example.com/warming}]'
  - name: startup-taint-object
    strength: coded
    inspect: startup-taint
  - name: agent-taint
    says: A startup taint stays on the Node
    strength: vague
    phrases: /agent-not-ready
    with: *taintStays
    capture: '([\w.-]+/agent-not-ready)'
    examples: '0/3 nodes are available: 3 node(s) had untolerated taint {ebs.csi.aws.com/agent-not-ready: }'
    lookAlikes: 'Tolerations: ebs.csi.aws.com/agent-not-ready:NoExecute op=Exists'
  - name: cluster-api-taint-object
    strength: coded
    inspect: cluster-api-taint
    fix: &clusterAPITaint Cluster API lifts this taint once it matches the Node with a Machine. Compare their provider IDs letter by letter, and check that
      the management cluster reaches this cluster.
  - name: cluster-api-taint
    says: Cluster API has not lifted the taint node.cluster.x-k8s.io/uninitialized
    strength: vague
    phrases: node.cluster.x-k8s.io/uninitialized
    with: *taintStays
    fix: *clusterAPITaint
    examples: '0/3 nodes are available: 3 node(s) had untolerated taint {node.cluster.x-k8s.io/uninitialized: }'
    lookAlikes: 'Tolerations: node.cluster.x-k8s.io/uninitialized:NoSchedule op=Exists'

- reason: ExtendedResourceMissing
  stage: Initialize
  meaning: A resource that the claim asked for, such as a GPU or a DRA pool, is never advertised by the Node.
  confirm: The resource is absent or zero under Allocatable in `kubectl describe node`.
  fix: Install the device plugin or DRA driver for this resource, check that its DaemonSet selects this node and tolerates its taints, and that the image has
    the device's driver.
  writers: *watchers
  info: true
  traits: transient
  rules:
  - name: resource-absent
    says: The Node does not advertise a resource that its claim asked for
    strength: coded
    phrases: [was requested but not registered, ~t register on the node, has not published a complete resource pool, ResourceNotRegistered, but found 0 (,
      DRADriverPoolsNotPublished]
    capture: '(?:[Rr]esource|driver) "([^"]+)"|of resource ([\w./-]+)'
    examples: 'Initialized=Unknown ResourceNotRegistered: Resource "nvidia.com/gpu" was requested but not registered'
    lookAlikes: "Resource \"nvidia.com/gpu\" was requested but not registered\nINFO initialized nodeclaim"
  - name: gpu-plugin-without-driver
    says: The NVIDIA device plugin finds no driver, so it advertises no GPU
    strength: vague
    writers: [pod, unknown]
    phrases: [Incompatible platform detected, Incompatible strategy detected, 'initialize NVML: could not load']
    near: [NVML, NVIDIA]
    # It says the same on every node that has no GPU.
    unless: ready
    fix:
      default: Use a node image that has the NVIDIA driver and container toolkit, and run the plugin with NVIDIA's runtime. If the machine has no GPU, keep
        the plugin off it with a node selector.
      eks-auto-mode: Auto Mode brings its own driver and device plugin, so keep yours off its nodes with a node selector.
    examples: "Detected non-NVML platform: could not load NVML library\nIncompatible platform detected"
    lookAlikes: "Detected non-NVML platform: could not load NVML library\nIncompatible platform detected\nNode web-0 status is now: NodeReady"

- reason: DriftLoop
  stage: Steady
  meaning: Claims are replaced as drifted as soon as they are made. Each one joins, so only the pool's history shows it.
  confirm: '`kubectl get nodeclaims -w` shows young claims being replaced, and their Drifted condition gives the reason.'
  fix: Read the reason of the claims' Drifted condition, and make the NodePool and NodeClass agree with what is launched. Meanwhile, give the pool a
    disruption budget of 0 nodes for Drifted.
  writers: *watchers
  info: true
  traits: permanent
  blocks: []
  rules:
  - name: young-claims-drift
    says: Karpenter replaces nodes as drifted minutes after it made them
    strength: coded
    phrases: [via drift, marking drifted, marking machine as drifted, disrupting node]
    with: drift~
    check: drifts-when-new
    examples: |-
      {"level":"INFO","time":"2025-02-03T10:00:00Z","logger":"controller","message":"initialized nodeclaim","NodeClaim":{"name":"web-aaaaa"}}
      {"level":"DEBUG","time":"2025-02-03T10:00:20Z","logger":"controller","message":"marking drifted","NodeClaim":{"name":"web-aaaaa"}}
      {"level":"INFO","time":"2025-02-03T10:02:00Z","logger":"controller","message":"initialized nodeclaim","NodeClaim":{"name":"web-bbbbb"}}
      {"level":"DEBUG","time":"2025-02-03T10:02:20Z","logger":"controller","message":"marking drifted","NodeClaim":{"name":"web-bbbbb"}}
    lookAlikes: |-
      {"level":"INFO","time":"2025-02-03T10:00:00Z","logger":"controller","message":"initialized nodeclaim","NodeClaim":{"name":"web-aaaaa"}}
      {"level":"DEBUG","time":"2025-02-03T10:00:20Z","logger":"controller","message":"marking drifted","NodeClaim":{"name":"web-older"}}
      {"level":"INFO","time":"2025-02-03T10:02:00Z","logger":"controller","message":"initialized nodeclaim","NodeClaim":{"name":"web-bbbbb"}}
      {"level":"DEBUG","time":"2025-02-03T10:02:20Z","logger":"controller","message":"marking drifted","NodeClaim":{"name":"web-oldest"}}
