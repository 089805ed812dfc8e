# What commit 97b8b01 had written when it stopped in mid-incident at 2000-01-01T01:01:00Z, on simulated time.
# Never change it: every release must take over from it.
---
apiVersion: karpenter.azure.com/v1beta1
kind: AKSNodeClass
metadata:
  creationTimestamp: "2000-01-01T00:40:00Z"
  generation: 1
  name: default
  uid: uid-11
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  creationTimestamp: "2000-01-01T00:00:00Z"
  generation: 2
  name: earlier
  uid: earlier
spec:
  disruption:
    consolidateAfter: Never
  template:
    metadata: {}
    spec:
      expireAfter: Never
      nodeClassRef: null
      requirements: null
  weight: 1
status:
  nodes: null
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-fallback
    nodeclaim-doctor.io/auto-brake: "true"
  creationTimestamp: "2000-01-01T00:40:00Z"
  generation: 1
  name: fallback
  uid: fallback
spec:
  disruption:
    consolidateAfter: Never
  limits:
    cpu: 4k
  template:
    metadata: {}
    spec:
      expireAfter: Never
      nodeClassRef:
        group: karpenter.azure.com
        kind: AKSNodeClass
        name: default
      requirements: null
  weight: 10
status:
  nodes: null
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  name: mended
  uid: mended
spec:
  disruption:
    consolidateAfter: Never
  template:
    metadata: {}
    spec:
      expireAfter: Never
      nodeClassRef: null
      requirements: null
status:
  nodes: null
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  name: nap
  uid: nap
spec:
  disruption:
    consolidateAfter: Never
  template:
    metadata: {}
    spec:
      expireAfter: Never
      nodeClassRef: null
      requirements: null
status:
  nodes: null
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  annotations:
    nodeclaim-doctor.io/rehearse: monday
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  name: pool
  uid: pool
spec:
  disruption:
    consolidateAfter: Never
  template:
    metadata: {}
    spec:
      expireAfter: Never
      nodeClassRef: null
      requirements: null
status:
  nodes: null
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-preferred
    nodeclaim-doctor.io/auto-brake: "true"
    nodeclaim-doctor.io/brake-state: '{"phase":"On","since":"2000-01-01T00:47:26Z","automatic":true,"managedSince":"2000-01-01T00:47:26Z","revisions":{"pool":"fad072e6","class":"e0d26a63"},"canaries":{"sent":1,"lastAt":"2000-01-01T00:52:26Z","step":1,"pinned":true}}'
  creationTimestamp: "2000-01-01T00:40:00Z"
  generation: 2
  name: preferred
  uid: preferred
spec:
  disruption:
    consolidateAfter: Never
  limits:
    cpu: 4k
    nodeclaim-doctor.io/brake: "-1"
  template:
    metadata: {}
    spec:
      expireAfter: Never
      nodeClassRef:
        group: karpenter.azure.com
        kind: AKSNodeClass
        name: default
      requirements: null
  weight: 100
status:
  nodes: null
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  creationTimestamp: "2000-01-01T00:05:00Z"
  generation: 2
  name: route
  uid: route
spec:
  disruption:
    consolidateAfter: Never
  template:
    metadata: {}
    spec:
      expireAfter: Never
      nodeClassRef: null
      requirements: null
  weight: 1
status:
  nodes: null
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  creationTimestamp: "2000-01-01T00:07:00Z"
  generation: 2
  name: unheard
  uid: unheard
spec:
  disruption:
    consolidateAfter: Never
  template:
    metadata: {}
    spec:
      expireAfter: Never
      nodeClassRef: null
      requirements: null
  weight: 1
status:
  nodes: null
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-fallback
  creationTimestamp: "2000-01-01T00:47:30Z"
  finalizers:
  - karpenter.sh/termination
  generation: 1
  labels:
    karpenter.sh/nodepool: fallback
    node.kubernetes.io/instance-type: type-0
    topology.kubernetes.io/zone: zone-1
  name: fallback-00008
  uid: uid-26
spec:
  expireAfter: Never
  nodeClassRef:
    group: karpenter.azure.com
    kind: AKSNodeClass
    name: default
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:47:35Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:48:35Z"
    message: ""
    reason: Registered
    status: "True"
    type: Registered
  - lastTransitionTime: "2000-01-01T00:47:30Z"
    message: object is awaiting reconciliation
    observedGeneration: 1
    reason: AwaitingReconciliation
    status: Unknown
    type: Ready
  - lastTransitionTime: "2000-01-01T00:49:00Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  imageID: image
  lastPodEventTime: null
  nodeName: fallback-00008
  providerID: azure:///vms/fallback-00008
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-fallback
  creationTimestamp: "2000-01-01T00:47:30Z"
  finalizers:
  - karpenter.sh/termination
  generation: 1
  labels:
    karpenter.sh/nodepool: fallback
    node.kubernetes.io/instance-type: type-1
    topology.kubernetes.io/zone: zone-2
  name: fallback-00009
  uid: uid-27
spec:
  expireAfter: Never
  nodeClassRef:
    group: karpenter.azure.com
    kind: AKSNodeClass
    name: default
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:47:35Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:48:35Z"
    message: ""
    reason: Registered
    status: "True"
    type: Registered
  - lastTransitionTime: "2000-01-01T00:47:30Z"
    message: object is awaiting reconciliation
    observedGeneration: 1
    reason: AwaitingReconciliation
    status: Unknown
    type: Ready
  - lastTransitionTime: "2000-01-01T00:49:00Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  imageID: image
  lastPodEventTime: null
  nodeName: fallback-00009
  providerID: azure:///vms/fallback-00009
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-fallback
  creationTimestamp: "2000-01-01T00:47:30Z"
  finalizers:
  - karpenter.sh/termination
  generation: 1
  labels:
    karpenter.sh/nodepool: fallback
    node.kubernetes.io/instance-type: type-0
    topology.kubernetes.io/zone: zone-0
  name: fallback-00010
  uid: uid-28
spec:
  expireAfter: Never
  nodeClassRef:
    group: karpenter.azure.com
    kind: AKSNodeClass
    name: default
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:47:35Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:48:35Z"
    message: ""
    reason: Registered
    status: "True"
    type: Registered
  - lastTransitionTime: "2000-01-01T00:47:30Z"
    message: object is awaiting reconciliation
    observedGeneration: 1
    reason: AwaitingReconciliation
    status: Unknown
    type: Ready
  - lastTransitionTime: "2000-01-01T00:49:00Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  imageID: image
  lastPodEventTime: null
  nodeName: fallback-00010
  providerID: azure:///vms/fallback-00010
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-mended
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: mended
    node.kubernetes.io/instance-type: type-0
    topology.kubernetes.io/zone: zone-0
  name: mended-00016
  uid: mended-00016
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: Launched=True, Registered=Unknown, Initialized=Unknown
    observedGeneration: 1
    reason: ReconcilingDependents
    status: Unknown
    type: Ready
  - lastTransitionTime: "2000-01-01T00:59:00Z"
    message: ""
    reason: Registered
    status: "True"
    type: Registered
  - lastTransitionTime: "2000-01-01T00:59:00Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  imageID: image-3
  lastPodEventTime: null
  providerID: azure:///vms/mended-00016
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-pool
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: pool
    node.kubernetes.io/instance-type: ""
    topology.kubernetes.io/zone: ""
  name: pool-00020
  uid: pool-00020
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: Launched=True, Registered=Unknown, Initialized=Unknown
    observedGeneration: 1
    reason: ReconcilingDependents
    status: Unknown
    type: Ready
  - lastTransitionTime: "2000-01-01T00:57:00Z"
    message: ""
    reason: Registered
    status: "True"
    type: Registered
  - lastTransitionTime: "2000-01-01T00:57:00Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  lastPodEventTime: null
  providerID: azure:///vms/pool-00020
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-preferred
  creationTimestamp: "2000-01-01T00:40:00Z"
  finalizers:
  - karpenter.sh/termination
  generation: 1
  labels:
    karpenter.sh/nodepool: preferred
    node.kubernetes.io/instance-type: type-0
    topology.kubernetes.io/zone: zone-0
  name: preferred-00004
  uid: uid-14
spec:
  expireAfter: Never
  nodeClassRef:
    group: karpenter.azure.com
    kind: AKSNodeClass
    name: default
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:40:05Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:41:05Z"
    message: ""
    reason: Registered
    status: "True"
    type: Registered
  - lastTransitionTime: "2000-01-01T00:40:00Z"
    message: object is awaiting reconciliation
    observedGeneration: 1
    reason: AwaitingReconciliation
    status: Unknown
    type: Ready
  - lastTransitionTime: "2000-01-01T00:41:30Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  imageID: image
  lastPodEventTime: null
  nodeName: preferred-00004
  providerID: azure:///vms/preferred-00004
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-preferred
  creationTimestamp: "2000-01-01T00:52:26Z"
  finalizers:
  - karpenter.sh/termination
  generation: 1
  labels:
    karpenter.azure.com/aksnodeclass: default
    karpenter.sh/nodepool: preferred
    node.kubernetes.io/instance-type: type-1
    nodeclaim-doctor.io/canary: "946687646"
    topology.kubernetes.io/zone: zone-1
  name: preferred-canarybf7980
  ownerReferences:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    name: preferred
    uid: preferred
  uid: uid-32
spec:
  expireAfter: 30m0s
  nodeClassRef:
    group: karpenter.azure.com
    kind: AKSNodeClass
    name: default
  requirements:
  - key: karpenter.sh/nodepool
    operator: In
    values:
    - preferred
  - key: karpenter.azure.com/aksnodeclass
    operator: In
    values:
    - default
  - key: node.kubernetes.io/instance-type
    operator: In
    values:
    - type-0
    - type-1
  resources: {}
  taints:
  - effect: NoSchedule
    key: nodeclaim-doctor.io/canary
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:52:30Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:52:30Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T00:54:50Z"
    message: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
      --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
      Fix: The provisioner writes these flags, so upgrade it to a release that knows
      this Kubernetes version; on managed NAP, ask Azure support. Until then, scale
      an ordinary node pool. Diagnosis: doctor/preferred-kubeletflagunknown-4faa7f'
    observedGeneration: 1
    reason: KubeletFlagUnknown
    status: "True"
    type: Diagnosed
  imageID: image
  lastPodEventTime: null
  providerID: azure:///vms/preferred-canarybf7980
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-route
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: route
    node.kubernetes.io/instance-type: type-0
    topology.kubernetes.io/zone: zone-0
  name: route-00011
  uid: route-00011
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T00:58:20Z"
    message: 'The node cannot connect to the API server: 10.0.0.1:443. Log: "Unable
      to register node with API server: Post ''https://10.0.0.1:443/api/v1/nodes'':
      dial tcp 10.0.0.1:443: connect: connection refused". Fix: Allow port 443 from
      the node''s subnet to the API server in its NSG, route table and firewall, and
      add the cluster''s outbound address to the authorized IP ranges. Check that
      the cluster is not stopped. Changed: image image-1 -> image-2. Diagnosis: doctor/route-apiserverunreachable-274b13'
    observedGeneration: 1
    reason: APIServerUnreachable
    status: "True"
    type: Diagnosed
  imageID: image-2
  lastPodEventTime: null
  providerID: azure:///vms/route-00011
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-route
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: route
    node.kubernetes.io/instance-type: type-1
    topology.kubernetes.io/zone: zone-1
  name: route-00012
  uid: route-00012
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T00:58:20Z"
    message: 'The node cannot connect to the API server: 10.0.0.1:443. Log: "Unable
      to register node with API server: Post ''https://10.0.0.1:443/api/v1/nodes'':
      dial tcp 10.0.0.1:443: connect: connection refused". Fix: Allow port 443 from
      the node''s subnet to the API server in its NSG, route table and firewall, and
      add the cluster''s outbound address to the authorized IP ranges. Check that
      the cluster is not stopped. Changed: image image-1 -> image-2. Diagnosis: doctor/route-apiserverunreachable-274b13'
    observedGeneration: 1
    reason: APIServerUnreachable
    status: "True"
    type: Diagnosed
  imageID: image-2
  lastPodEventTime: null
  providerID: azure:///vms/route-00012
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-route
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: route
    node.kubernetes.io/instance-type: type-0
    topology.kubernetes.io/zone: zone-2
  name: route-00013
  uid: route-00013
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T00:58:20Z"
    message: 'The node cannot connect to the API server: 10.0.0.1:443. Log: "Unable
      to register node with API server: Post ''https://10.0.0.1:443/api/v1/nodes'':
      dial tcp 10.0.0.1:443: connect: connection refused". Fix: Allow port 443 from
      the node''s subnet to the API server in its NSG, route table and firewall, and
      add the cluster''s outbound address to the authorized IP ranges. Check that
      the cluster is not stopped. Changed: image image-1 -> image-2. Diagnosis: doctor/route-apiserverunreachable-274b13'
    observedGeneration: 1
    reason: APIServerUnreachable
    status: "True"
    type: Diagnosed
  imageID: image-2
  lastPodEventTime: null
  providerID: azure:///vms/route-00013
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-route
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: route
    node.kubernetes.io/instance-type: type-1
    topology.kubernetes.io/zone: zone-0
  name: route-00014
  uid: route-00014
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T00:58:20Z"
    message: 'The node cannot connect to the API server: 10.0.0.1:443. Log: "Unable
      to register node with API server: Post ''https://10.0.0.1:443/api/v1/nodes'':
      dial tcp 10.0.0.1:443: connect: connection refused". Fix: Allow port 443 from
      the node''s subnet to the API server in its NSG, route table and firewall, and
      add the cluster''s outbound address to the authorized IP ranges. Check that
      the cluster is not stopped. Changed: image image-1 -> image-2. Diagnosis: doctor/route-apiserverunreachable-274b13'
    observedGeneration: 1
    reason: APIServerUnreachable
    status: "True"
    type: Diagnosed
  imageID: image-2
  lastPodEventTime: null
  providerID: azure:///vms/route-00014
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-route
  creationTimestamp: "2000-01-01T00:56:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: route
    node.kubernetes.io/instance-type: type-0
    topology.kubernetes.io/zone: zone-1
  name: route-00015
  uid: route-00015
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:56:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T00:58:20Z"
    message: 'The node cannot connect to the API server: 10.0.0.1:443. Log: "Unable
      to register node with API server: Post ''https://10.0.0.1:443/api/v1/nodes'':
      dial tcp 10.0.0.1:443: connect: connection refused". Fix: Allow port 443 from
      the node''s subnet to the API server in its NSG, route table and firewall, and
      add the cluster''s outbound address to the authorized IP ranges. Check that
      the cluster is not stopped. Changed: image image-1 -> image-2. Diagnosis: doctor/route-apiserverunreachable-274b13'
    observedGeneration: 1
    reason: APIServerUnreachable
    status: "True"
    type: Diagnosed
  imageID: image-2
  lastPodEventTime: null
  providerID: azure:///vms/route-00015
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-unheard
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: unheard
    node.kubernetes.io/instance-type: ""
    topology.kubernetes.io/zone: ""
  name: unheard-00021
  uid: unheard-00021
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T01:00:20Z"
    message: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
      --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
      Fix: The provisioner writes these flags, so upgrade it to a release that knows
      this Kubernetes version; on managed NAP, ask Azure support. Until then, scale
      an ordinary node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
    observedGeneration: 1
    reason: KubeletFlagUnknown
    status: "True"
    type: Diagnosed
  imageID: image-5
  lastPodEventTime: null
  providerID: azure:///vms/unheard-00021
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-unheard
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: unheard
    node.kubernetes.io/instance-type: ""
    topology.kubernetes.io/zone: ""
  name: unheard-00022
  uid: unheard-00022
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T01:00:20Z"
    message: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
      --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
      Fix: The provisioner writes these flags, so upgrade it to a release that knows
      this Kubernetes version; on managed NAP, ask Azure support. Until then, scale
      an ordinary node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
    observedGeneration: 1
    reason: KubeletFlagUnknown
    status: "True"
    type: Diagnosed
  imageID: image-5
  lastPodEventTime: null
  providerID: azure:///vms/unheard-00022
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-unheard
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: unheard
    node.kubernetes.io/instance-type: ""
    topology.kubernetes.io/zone: ""
  name: unheard-00023
  uid: unheard-00023
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T01:00:20Z"
    message: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
      --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
      Fix: The provisioner writes these flags, so upgrade it to a release that knows
      this Kubernetes version; on managed NAP, ask Azure support. Until then, scale
      an ordinary node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
    observedGeneration: 1
    reason: KubeletFlagUnknown
    status: "True"
    type: Diagnosed
  imageID: image-5
  lastPodEventTime: null
  providerID: azure:///vms/unheard-00023
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-unheard
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: unheard
    node.kubernetes.io/instance-type: ""
    topology.kubernetes.io/zone: ""
  name: unheard-00024
  uid: unheard-00024
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T01:00:20Z"
    message: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
      --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
      Fix: The provisioner writes these flags, so upgrade it to a release that knows
      this Kubernetes version; on managed NAP, ask Azure support. Until then, scale
      an ordinary node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
    observedGeneration: 1
    reason: KubeletFlagUnknown
    status: "True"
    type: Diagnosed
  imageID: image-5
  lastPodEventTime: null
  providerID: azure:///vms/unheard-00024
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-unheard
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: unheard
    node.kubernetes.io/instance-type: ""
    topology.kubernetes.io/zone: ""
  name: unheard-00025
  uid: unheard-00025
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T01:00:20Z"
    message: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
      --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
      Fix: The provisioner writes these flags, so upgrade it to a release that knows
      this Kubernetes version; on managed NAP, ask Azure support. Until then, scale
      an ordinary node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
    observedGeneration: 1
    reason: KubeletFlagUnknown
    status: "True"
    type: Diagnosed
  imageID: image-5
  lastPodEventTime: null
  providerID: azure:///vms/unheard-00025
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-unheard
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: unheard
    node.kubernetes.io/instance-type: ""
    topology.kubernetes.io/zone: ""
  name: unheard-00026
  uid: unheard-00026
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T01:00:20Z"
    message: 'Inferred from unheard-00021, unheard-00022, unheard-00023, unheard-00024,
      unheard-00025 (made alike; this machine was not read): kubelet v1.35.0 exits
      at start: it is given flags that it does not accept: --no-such-flag. Log: "failed
      to parse kubelet flag: unknown flag: --no-such-flag". Fix: The provisioner writes
      these flags, so upgrade it to a release that knows this Kubernetes version;
      on managed NAP, ask Azure support. Until then, scale an ordinary node pool.
      Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
    observedGeneration: 1
    reason: KubeletFlagUnknown
    status: "True"
    type: Diagnosed
  imageID: image-5
  lastPodEventTime: null
  providerID: azure:///vms/unheard-00026
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: hash-of-unheard
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: unheard
    node.kubernetes.io/instance-type: ""
    topology.kubernetes.io/zone: ""
  name: unheard-00027
  uid: unheard-00027
spec:
  expireAfter: Never
  nodeClassRef: null
  requirements: null
  resources: {}
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: Launched
    status: "True"
    type: Launched
  - lastTransitionTime: "2000-01-01T00:58:00Z"
    message: ""
    reason: NodeNotFound
    status: Unknown
    type: Registered
  - lastTransitionTime: "2000-01-01T01:00:20Z"
    message: 'Inferred from unheard-00021, unheard-00022, unheard-00023, unheard-00024,
      unheard-00025 (made alike; this machine was not read): kubelet v1.35.0 exits
      at start: it is given flags that it does not accept: --no-such-flag. Log: "failed
      to parse kubelet flag: unknown flag: --no-such-flag". Fix: The provisioner writes
      these flags, so upgrade it to a release that knows this Kubernetes version;
      on managed NAP, ask Azure support. Until then, scale an ordinary node pool.
      Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
    observedGeneration: 1
    reason: KubeletFlagUnknown
    status: "True"
    type: Diagnosed
  imageID: image-5
  lastPodEventTime: null
  providerID: azure:///vms/unheard-00027
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2000-01-01T00:48:30Z"
  generation: 1
  labels:
    karpenter.sh/initialized: "true"
    karpenter.sh/nodepool: fallback
    karpenter.sh/registered: "true"
    kubernetes.io/hostname: fallback-00008
    node.kubernetes.io/instance-type: type-0
    topology.kubernetes.io/zone: zone-1
  name: fallback-00008
  uid: uid-29
spec:
  providerID: azure:///vms/fallback-00008
status:
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ""
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2000-01-01T00:48:30Z"
  generation: 1
  labels:
    karpenter.sh/initialized: "true"
    karpenter.sh/nodepool: fallback
    karpenter.sh/registered: "true"
    kubernetes.io/hostname: fallback-00009
    node.kubernetes.io/instance-type: type-1
    topology.kubernetes.io/zone: zone-2
  name: fallback-00009
  uid: uid-30
spec:
  providerID: azure:///vms/fallback-00009
status:
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ""
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2000-01-01T00:48:30Z"
  generation: 1
  labels:
    karpenter.sh/initialized: "true"
    karpenter.sh/nodepool: fallback
    karpenter.sh/registered: "true"
    kubernetes.io/hostname: fallback-00010
    node.kubernetes.io/instance-type: type-0
    topology.kubernetes.io/zone: zone-0
  name: fallback-00010
  uid: uid-31
spec:
  providerID: azure:///vms/fallback-00010
status:
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ""
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    karpenter.sh/do-not-disrupt: "true"
  creationTimestamp: "2000-01-01T00:41:00Z"
  generation: 1
  labels:
    karpenter.sh/initialized: "true"
    karpenter.sh/nodepool: preferred
    karpenter.sh/registered: "true"
    kubernetes.io/hostname: preferred-00004
    node.kubernetes.io/instance-type: type-0
    nodeclaim-doctor.io/held: preferred
    topology.kubernetes.io/zone: zone-0
  name: preferred-00004
  uid: uid-15
spec:
  providerID: azure:///vms/preferred-00004
status:
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ""
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: nodeclaim-doctor.io/v1alpha1
kind: Diagnosis
metadata:
  creationTimestamp: "2000-01-01T00:02:20Z"
  generation: 1
  labels:
    nodeclaim-doctor.io/pool: earlier
    nodeclaim-doctor.io/reason: SwapEnabled
    nodeclaim-doctor.io/state: Inactive
  name: earlier-swapenabled-2bbcaf
  namespace: doctor
  uid: uid-3
spec:
  openedAt: "2000-01-01T00:02:20Z"
  owner:
    apiVersion: karpenter.sh/v1
    kind: NodePool
    name: earlier
    uid: earlier
  reason: SwapEnabled
status:
  claims: 1
  closedAt: "2000-01-01T00:35:01Z"
  evidence: H4sIAAAAAAAA/9SZT2/bOBDF7/spCF56kW1Sf+KYQA/FbgMU2+2hf/bQxAdGmiRqZNIgqaTZIN99Qce2LMVkJIQXGbnYYN6MHn95E4wf8ZVUK27+BaVLKTCjEdb15S/IDWZYyALyiperGXBVlaAmhBBCcYRzWVWQGyg+2HMxIWRC6ITQ74QwErOYTGOS/MQRlhstjdn5I74tRYEZ/iIL+NOq4ggLvgLM8At5BdxA8VLa/ljZtZJ3ZQHq01+YYf5frYDNZrO7lT7SqShKU0rx3IN5WNuCn3kt8hsocIS14abWmOHvqgYcYQVcWydaZ0qRg6ubp2gv+xWuS21AtYV/iFsh78WhtvXgizRnshav6y+flhEuhTZ8c+oR55Wsi92Du11cy3tQmGFVC1GKaxxhfg3CXpgCXjy87vNThG+kNtuS+a3/quu1KVfwDazjGjOakgjf1pdQQYMXvqPTJJsSK31VVvB8Kdv+f8laCV7Ntr+EI1yVYnekXl3ah6ERNvD7CHSEpdlPZIlF+kEbWBXndMnQN8OVgQJtNaca1F2ZA5qgv7efbO5vJx/3kN9KnS+ILfCRUELR7siUbF7IvhaEIlWL6bVk83iJLnAuVysuCnTFywqKC4xAqfcX+PktMtKe3rXF0PbW0H1pbpC+52skBSo1EtIgXa/X0j5XhNYVcA2oKDW/rGB7UCENBk0mVnpiP5pIga4qfm2rXPFKwwVuPXcy0NaOnQz9w0uB1krmoDWC3+Wmt1wW8H735vnP4T2dnX349PnH14+t+ulb6589m7gxS4GuK4Pe2coT28O79iVn7mJZ/HaGTnrINwzFHYayuM1QPBqG5gNtDc3Q6VvrD2Fo4Sm2eDtDlPTQbyBKuhAt2hAlo4GIegL+qLGhKaKeEdCvgSEYUWfwUkZOAnDkDNYD/YajtMWRPdLmKB0PR86QdxgbnCPnGOjbwCCOnOFLGU0CcOQM1wP9hqOswxFN2hxl4+HIGfQOY0NzFDsnQd8GhnAUO+OXspgE+P/ama4H+g1HJx2OYtLm6GQ0HMWeoD9qbHCOPJOgXwODOPLEbzwPwJEnXff6DUfzLkfzNkfz8XDkCfqjxgbnyDMJ+jUwiCNP/Cbp2zlKPOm61284Ou1wlKRtjk5Hw1HiCfqjxobmKPFMgn4NDOEo8cRvSgNw5EnXvX7D0aLDUUrbHC3Gw5En6I8aG5wjzyTo18Agjjzxm54G4MiTrnv9PUeUdDk6bXFEyXg48gT9UWODbyA9k6BfA0M4Sj3xmwXYY6eedM1eLLIp7XCUtRfZdDyL7NQT9EeNDc6RZxL0a2AQR874jRkJsMtOnel6oN9w1F5m2yNtjsazzE6dQe8wNjhHzknQt4FBHDnjN2YkwD47c6brgX7DUdLlqL3PpuPZZ2fOoHcYG5qjzDkJ+jYw6Ks1Z/zGjAbYZ2fOdD3QbzhKOxzR9j6bjmefnXmC/qixwTnyTIJ+DbzK0fJp+fTH/wEAAP//0YZFJZIiAAA=
  finding:
    claim: earlier-00001
    confidence: certain
    fix: 'Turn swap off in the image (swapoff -a, and remove it from /etc/fstab or
      zram), or set failSwapOn: false in kubelet''s configuration.'
    message: 'kubelet refuses to run while swap is on. Log: "failed to run Kubelet:
      running with swap on is not supported, please disable swap or set --fail-swap-on
      flag to false".'
    stage: Kubelet
  firstFailed:
    kubeletVersion: v1.35.0
    poolRevision: hash-of-earlier
  firstSeen: "2000-01-01T00:00:00Z"
  lastSeen: "2000-01-01T00:05:00Z"
  latestClaims:
  - earlier-00001
  machineTimeWasted: 5m0s
  state: Inactive
  warnedAt: "2000-01-01T00:02:21Z"
---
apiVersion: nodeclaim-doctor.io/v1alpha1
kind: Diagnosis
metadata:
  annotations:
    nodeclaim-doctor.io/acknowledged: "true"
  creationTimestamp: "2000-01-01T00:58:20Z"
  generation: 1
  labels:
    nodeclaim-doctor.io/pool: mended
    nodeclaim-doctor.io/reason: SwapEnabled
    nodeclaim-doctor.io/state: Ongoing
  name: mended-swapenabled-d1287c
  namespace: doctor
  uid: uid-78
spec:
  openedAt: "2000-01-01T00:58:20Z"
  owner:
    apiVersion: karpenter.sh/v1
    kind: NodePool
    name: mended
    uid: mended
  reason: SwapEnabled
status:
  acknowledgedAt: "2000-01-01T00:59:00Z"
  claims: 1
  evidence: H4sIAAAAAAAA/9SZS2/bOBSF9/MrCG66kW1SDz8IdFHMNEAxnS76mEUTLxTpJlEjkQZJJc0E+e8DOrZlKSYjIdzIOwvMuVeHX84Nbh7xlZBVqv8FqQrBMaMBVvXlL8g0ZpiLHLIyLapZBTyHfEIIoXMc4EyUJWQa8g/mWEgImRA6IfQ7ISxZspBMQxL+xAEWWymF2fkjvi14jhn+InL404jiAPO0AsxwV11CqiF/qTxnhBjVjRR3RQ7y01+Y4fS/WgKbzWZ3lXrZJ88LXQj+3IF+2Jhyn9OaZzeQ4wArnepaYYa/yxpwgCWkytjQOlPwDGzNPAUH2a9wXSgNsi38g99ycc+PtY0DX4Q+EzV/XX/9tA5wwZVOt6cecVaKOt+/t9XDjbgHiRmWNecFv8YBTq+Bm9uSkOYPr7v8FOAbofSuYnbrvud6o4sKvoExXGFGYxLg2/oSSmjQwnd0GiVTYqSvihKe72TX/i9RS56Ws90P4QCXBd8fqatL8zI0wBp+nyBuzuLkJzK0IvWgNFT5OV0z9E2nUkOOdppTBfKuyABN0N+7J9vr28uHPeR3UucrYgp8JJRQtD8yJdsPMp8VoUjWfHot2CJcowuciapKeY6u0qKE/AIjkPL9BX7+irQwp/dtMbS7NXRf6Buk7tMNEhwVCnGhkao3G2HeK0CbElIFKC9UelnC7qBECjSaTIz0xDyaCI6uyvTaVLlKSwUXuPXe0UBbO3Yy9E9acLSRIgOlEPwutr1lIof3+y/Pvw3v6ezsw6fPP75+bNWP31r/7NnErVkSVF1q9M5Unpge3rUvObEXS8K3MzTvId8wFHYYSsI2Q+FoGFoMtNU3Q8u31h/C0MpRbPV2hijpod9AFHUhWrUhikYDEXUE/EljfVNEHSOgXwNDMKLW4F0wMvfAkTVYj/QbjuIWR+ZIm6N4PBxZQ95irHeOrGOgbwODOLKG74LRyANH1nA90m84Sjoc0ajNUTIejqxBbzHWN0ehdRL0bWAIR6E1fhcsJB7+vram65F+w9G8w1FI2hzNR8NR6Aj6k8Z658gxCfo1MIgjR/yGCw8cOdL1oN9wtOhytGhztBgPR46gP2msd44ck6BfA4M4csRvFL+do8iRrgf9hqNlh6MobnO0HA1HkSPoTxrrm6PIMQn6NTCEo8gRvzH1wJEjXQ/6DUerDkcxbXO0Gg9HjqA/aax3jhyToF8DgzhyxG+89MCRI10P+geOKOlytGxxRMl4OHIE/UljvW8gHZOgXwNDOIod8Zt42GPHjnRNXiyyKe1wlLQX2XQ8i+zYEfQnjfXOkWMS9GtgEEfW+F0y4mGXHVvT9Ui/4ai9zDZH2hyNZ5kdW4PeYqx3jqyToG8Dgziyxu+SEQ/77MSarkf6DUdRl6P2PpuOZ5+dWIPeYqxvjhLrJOjbwKB/rVnjd8moh312Yk3XI/2Go7jDEW3vs+l49tmJI+hPGuudI8ck6NfAqxytn9ZPf/wfAAD//768bYuOIgAA
  finding:
    claim: mended-00016
    confidence: certain
    fix: 'Turn swap off in the image (swapoff -a, and remove it from /etc/fstab or
      zram), or set failSwapOn: false in kubelet''s configuration.'
    message: 'kubelet refuses to run while swap is on. Log: "failed to run Kubelet:
      running with swap on is not supported, please disable swap or set --fail-swap-on
      flag to false".'
    stage: Kubelet
  firstFailed:
    image: image-3
    kubeletVersion: v1.35.0
    poolRevision: hash-of-mended
  firstSeen: "2000-01-01T00:56:00Z"
  instanceTypes:
  - type-0
  joinedAgain:
    at: "2000-01-01T00:59:00Z"
    claim: mended-00016
  lastSeen: "2000-01-01T00:59:00Z"
  latestClaims:
  - mended-00016
  ledger: H4sIAAAAAAAA/7SRsU7DQBBEez5j6g3ac2zL2Q+goKaiO8IaHZizdT4LEiv/js52EBFGqShH2p03uzOi0/BuvfoIiWFQgvoYnPaQESXv60ILo6baJv0E2eVlWVWmZEJ9VltmQvOtciZ8QEzFhM+z6xvkB4oQIXnGhCMEx9brhkE4QBAP3Sx0Xj2dCI3t4511zRAUgoyZN2w2bB6Ypagk40fMQ/et878ndsLTROJMdy1AGVFb1+gzxBBqF64ZXEOkrCn/BFkO+RfIa+v8akP2ooXLvv56dTLs7Ium/d75/cqPyyXb4KNr1iu4zTlP4W6+AgAA///pN+gXUwIAAA==
  machineTimeWasted: 3m0s
  state: Ongoing
  warnedAt: "2000-01-01T00:58:21Z"
  zones:
  - zone-0
---
apiVersion: nodeclaim-doctor.io/v1alpha1
kind: Diagnosis
metadata:
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  labels:
    nodeclaim-doctor.io/pool: nap
    nodeclaim-doctor.io/reason: BootstrapScriptFailed
    nodeclaim-doctor.io/state: Ongoing
  name: nap-bootstrapscriptfailed-c5cb20
  namespace: doctor
  uid: uid-74
spec:
  openedAt: "2000-01-01T00:58:00Z"
  owner:
    apiVersion: karpenter.sh/v1
    kind: NodePool
    name: nap
    uid: nap
  reason: BootstrapScriptFailed
status:
  claims: 3
  evidence: H4sIAAAAAAAA/7SSQW8TMRCF7/wKa65s1t5FrSrfqnRBCKWpkihIsD243sliWI9XY2+gRPnvyCGIioob+GBZo/E37z3NAXaBvUlb5OgCga4KiNPDZ7QJNFDo0A7GeUlmnCmlqisowIZhQJuwu849tVJqpqqZqjZK6YsrrdQHKCCcGBH0xwN8cdSBhtvQ4TzToAAyHvOAp1hGk7B7jrw8I0cOe9chv70BDeb7xKillHsfn6g73heAe6Tz5PQ45jHvDZOjHgpgNDHbhOv4SPYuE7NvR33DHBgK8Bij6fOv18YN2IkUBGPvYkLW4iTSUS+2CzFfN2IXOD/b305a0OJNsxGfUhqjltIbMj16pFSeNJc2eBmnh2jZjckFirKSv6xFuXCWQwy7VM6DH6eEcgjW/Oz7ijHhxGFEGUbkc7VuafaPT0urZn23vF03olZK50ss37XUrFbLlZgvbxottovmW0LK6T2L8X8oOrQkRAsxGU4b5zHn3P6xKkrpSpUX6vJVXV+9PBXKsoQCzF839Xh/fPEjAAD//13iLQUFAwAA
  finding:
    claim: nap-00018
    confidence: likely
    fix: 'Azure''s activity log has the whole error 3 to 20 minutes later: `az monitor
      activity-log list -g ''NODE_RESOURCE_GROUP'' --status Failed --offset 1d --query
      "[?contains(resourceId, ''nap-00018'')].properties.statusMessage" -o tsv`. Pipe
      that to `nodeclaim-doctor diagnose -`.'
    message: 'The extension that provisions the machine failed. Karpenter''s Azure
      provider cut the error off before its cause, and deleted the VM. Status: "AsyncProvisioningError:
      Failed to register: creating VM CSE for VM ''nap-00018'': GET https://management.azure.com/subscriptions/1/providers/Microsoft.Compute/locations/westeurope/operations/2
      RESPONSE 200: 200 OK ERROR CODE: VMExtensionProvisioningError { ''startTime'':
      ''2000-01-01T00:00:10.5063228+00:00".'
    stage: Provision
  firstFailed:
    image: image-4
    poolRevision: hash-of-nap
  firstSeen: "2000-01-01T00:56:00Z"
  lastSeen: "2000-01-01T00:58:00Z"
  latestClaims:
  - nap-00018
  - nap-00017
  - nap-00019
  ledger: H4sIAAAAAAAA/7SOMWrEMBBF+xzj17Mw8sqz8hwgJ0iVbmzJQUSYxZZJsfjuQWRTBLLldvOGz3//hrTUNacNekOQzs+cfAzeGo/QwYuE4IQJ8y91gQnlD31BXceETyjmvFgBoUJ9+yVoXfdEuP4cByHGKDJczsPY908VzZPJaO4Sx+n8RNFBKLbVV8tlXxMUHTOf2J3YvTFrH5T5HYSrfaQ2Y8vL9E9M7rF9qbk8ajlazVqzlbv85TsAAP//sbQokMQBAAA=
  machineTimeWasted: 6m0s
  state: Ongoing
  warnedAt: "2000-01-01T00:58:01Z"
---
apiVersion: nodeclaim-doctor.io/v1alpha1
kind: Diagnosis
metadata:
  creationTimestamp: "2000-01-01T00:47:25Z"
  generation: 1
  labels:
    nodeclaim-doctor.io/pool: preferred
    nodeclaim-doctor.io/reason: KubeletFlagUnknown
    nodeclaim-doctor.io/state: Ongoing
  name: preferred-kubeletflagunknown-4faa7f
  namespace: doctor
  uid: uid-19
spec:
  openedAt: "2000-01-01T00:47:25Z"
  owner:
    apiVersion: karpenter.sh/v1
    kind: NodePool
    name: preferred
    uid: preferred
  reason: KubeletFlagUnknown
status:
  brake:
    appliedAt: "2000-01-01T00:47:26Z"
    automatic: true
    canaries: 1
    message: 'The brake has been on since 2000-01-01T00:47:26Z. The next canary goes
      at 2000-01-01T01:02:26Z at the earliest, or when the pool, its NodeClass or
      the provider changes. To release it: nodeclaim-doctor release nodepool/preferred'
    nextCanaryAt: "2000-01-01T01:02:26Z"
  claims: 4
  evidence: H4sIAAAAAAAA/7yZTW/bOBCG7/sriLn0ItukPqyYQA/FbgMU2+2hH3tI4oMiTRI1MmlQVNJskP++UOxYlioyEkLINwXMO6PhgwfJ+BGupNok+l9UZS4FcOZBWV3+xFQDByEzTIsk3yy2Cq9QKcxmlFIagQepLApMNWYf6pM+pXRG2Yyy75TyMOZ+NPdpcAYeyOe0Evj5I9zmIgMOX2SGf9a54IFINggcegooTDRmv4dHnNI6eKvkXZ6h+vQXcEj+qxTyxWJxtyl7uxVZrnMpdn3oh21d9HNSifQGM/Cg1ImuSuDwXVUIHihMynoerTO5SLG3n+gMnrxD7Fe8zkuNqh38Q9wKeS+Os+s5fJH6VFbi9fz109qDXJQ6eT71CGkhq+zl1W2T3Mp7VMBBVULk4ho8SK5R1NemMMkeXpn187vBjSz1vmh6a7/waqvzDX7DeuYlcBZSD26rSyywwQzu2DyI5rSOvsoL3F3L/g1+ykqJpFjsfwk8KHLxcqTaXNYvwzzQ+KsHvYhH9IzU5JLyodS4yc7ZmpNvOlEaM7LPnJeo7vIUyYz8vf/J8w2+xPsD4vdR5ytaF/hIGWXk5cicPn9I/VlRRlQl5teSx/6aXEAqN5tEZOQqyQvMLoCgUu8vYPdItCTbRJWHfHJVJNecVDt89k+zmZCzskpvZvXzBbSaD0bOpjMTTv5JckG2SqZYlgR/5Rozj6Qyw/cvDzuq37PF6YdPn398/diqH761/uluEve5viEKy6rQ5F1deVb38K59U5GlWPx2EJYD4hsQ/C4IcRsEf1oQ4pGzcQ3CyVvrjwFhZSq25DR8OwiMDshvSAhaJNRH2iQE05LAjL40TMc1Csxo1KENjGGBGRW45Iw5gMGouKP8BoawAwNjbRjCiWEwOtMwHecwGK06tIFRMBg1uOTsxAEMRs0d5TcwRF0YTtowRBPDYPFm73Rcw+BbxDqsgTEw+BYR+pGDPxwtnjvkNzAsOzD4URuG5bQw+BZv9k7HOQwWsQ5rYBQMFhEGvgMYLJ475DcwxB0YAr8NQzwxDBZv9k7HOQwWsQ5rYBQMFhEGq7fDEFg8d8hvYDjpwrBqw3Ay8f+UFm/2Tsc1DIFFrMMaGANDYBFhuHQAg8Vzh/wGhlUHhnDZhmE1MQwWb/ZOxzkMFrEOa2AUDBYRRoEDGCyeO+QfYGC0A0MUtGBgdGIYLN7snY7zdZNFrMMaGANDaBRhzKmDzWNo9NxRfgNDe/VYH2nDMPHqMTR60zAd5zAYxTq0gVEwGEUYc+pg+xgaPXeU38Dgd2Forx/ZxOvH0OhNw3Scw2AU69AGRsFgFGHMmYMNZGT03FF+A0PQgYG1N5Bs4g1kZPFm73RcwxBZxDqsgVFfS1hE6DvYQEYWz/m/bSBZ2IHBb28g2cQbyMjizd7pOIfBItZhDbwKw/pp/fTH/wEAAP//jAmsX2AfAAA=
  finding:
    claim: preferred-00005
    confidence: certain
    fix: The provisioner writes these flags, so upgrade it to a release that knows
      this Kubernetes version; on managed NAP, ask Azure support. Until then, scale
      an ordinary node pool.
    message: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
      --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".'
    stage: Kubelet
  firstFailed:
    image: image
    kubeletVersion: v1.35.0
    poolRevision: hash-of-preferred
  firstSeen: "2000-01-01T00:45:00Z"
  instanceTypes:
  - type-0
  - type-1
  lastJoined:
    image: image
    poolRevision: hash-of-preferred
  lastSeen: "2000-01-01T01:00:50Z"
  latestClaims:
  - preferred-00005
  - preferred-00007
  - preferred-00006
  - preferred-canarybf7980
  ledger: H4sIAAAAAAAA/7SSMY+bQBCF+/yMV6+lWZgBdro0KVKnug7IEqGQPQvWOp0t/nu0GMvYPpeu0Bse+7557Al7P/6rgw8RGseDN/Ahjr2foCeId20rwmRbTrqBOi6KqnRcGHSrqsiRwXBRLGTwARVig7/QTYLBBGWDCOWMDY5QHN+D31kYfEIRP/dJzAZFSU3GDeck/iZaiK7RZcFyjS6LhPUBten5RbSs0fI82sCfi5gNKhbXOO+ES3kpQ7ZloBuGzhZV07q87Sh7KQM962E2GOop/qj74TB6KDIi2pHdkf1FpMIq9Iaz6ed7Hx4cbDVfHE09+aEP/nt87kksy91bofSEru4H/xtqZ3P5ZZtpdplmt97ZLKssZ6293p21brqZ5umrff1nuXFTH9rHdVmUJIEeQuyHu9dWUyH0hnn+9j8AAP//0jS52loDAAA=
  machineTimeWasted: 15m42s
  state: Ongoing
  warnedAt: "2000-01-01T00:47:26Z"
  zones:
  - zone-0
  - zone-1
  - zone-2
---
apiVersion: nodeclaim-doctor.io/v1alpha1
kind: Diagnosis
metadata:
  creationTimestamp: "2000-01-01T00:58:20Z"
  generation: 1
  labels:
    nodeclaim-doctor.io/pool: route
    nodeclaim-doctor.io/reason: APIServerUnreachable
    nodeclaim-doctor.io/state: Ongoing
  name: route-apiserverunreachable-274b13
  namespace: doctor
  uid: uid-77
spec:
  openedAt: "2000-01-01T00:58:20Z"
  owner:
    apiVersion: karpenter.sh/v1
    kind: NodePool
    name: route
    uid: route
  reason: APIServerUnreachable
status:
  changed: image image-1 -> image-2
  claims: 5
  evidence: H4sIAAAAAAAA/9SYQW/jNhOG79+vIOasWKQsWTaBHIKvKhC0WCy6uz1sZCwUaeJwI5MGSTlNA//3gra8XSel1QitUDmHJMZ45tE8MvSCz3Cn9Lqwv6I2QkngLADT3H7F0gIHqSos60KsQ60aixeUUpZAAKWqaywtVleuKqKUXlB2QdlHSnky5xGdRDT6DAGofScD/OYZHoSsgMM7VeH/XU8IQBZrBA4vmmssLFavG884pa7pRqutqFBf/wAcit8bjTwMw+3avKKUlbBCycN8+7Rxw34uGlneYwUBGFvYxgCHj7pBCEBjYdwOTmqELNHHsgu+tf0FV8JY1KeNP8kHqR7l973d9b9T9kfVyO7+y90yACGNLfZVz1DWqqmOl+3b4EY9onbvNlIKuYIAihVKp0pjUT1173gXwL0yth1YPpyX3GysWOMHdPs2wFlMA3hobrHGP28r2LLJNJlQ1/pO1HhQ0tJ/VY2WRR22H4IAaiGPJc361l0MC8Dib39xu814nHwm7k4l5slYXFc3bMnJB1toixVpe04M6q0okVyQn9p39vaO7aO/0b5tdbOgbsA1ZZSRY8mE7l/EvRaUETcO9WSleBItliSHdirZHjaSAzld0WV+XFEOJ2TTf42MRbPIob1Y1Yv58T88v6394j745fBFcTBp4lCurMX1xgq5IlYR3X6n9kNy2P+6zOHw3wlk8mbIrA8ko6mj/CSL2xpfEZJHYe/J1fvrdsc5ENT6Mof3yliS5zncW7sxPAwZnbgfxuN4GhYbEW5Z6DoYV8RJJYqa2HJDvq/jpFRSYmm//SGUJBrvGoPVi3XM/OtIok5nSTSIs/TNkFkfyLE4m59Zx6Lb2WIQZ4s3Q2Z9IMfijFHfPlJOZx3SXMkg0pj32emlzPpQjsaa92GfcjbttMamw1jzPvi9lFkfytFY8waRlEe001pEh7HmTSJeyqwP5WiseaNIyqO021o6jDVvFvFSZn0oR2PNG0ZSPo07rU3jYax504iXMutDORZr0Zk0ErNOazEbxFp0Jo14KLM+lKOxdiaNxPNua/NhrJ1JIx7KrA/laKydSSNJ17GIKxnG2pk04qHM+lCOxpo3jcw57ToYcSXDWPOmES9l1odyNNa8aWTOadfRiCsZxpo3jXgpsz6UY7E29aaROWddZyOuZBBrU28a8VJmfSj/09aWu+Xuf38EAAD//5X0aDUKHAAA
  finding:
    claim: route-00015
    confidence: certain
    fix: Allow port 443 from the node's subnet to the API server in its NSG, route
      table and firewall, and add the cluster's outbound address to the authorized
      IP ranges. Check that the cluster is not stopped.
    message: 'The node cannot connect to the API server: 10.0.0.1:443. Log: "Unable
      to register node with API server: Post ''https://10.0.0.1:443/api/v1/nodes'':
      dial tcp 10.0.0.1:443: connect: connection refused".'
    stage: Network
  firstFailed:
    image: image-2
    kubeletVersion: v1.35.0
    poolRevision: hash-of-route
  firstSeen: "2000-01-01T00:56:00Z"
  instanceTypes:
  - type-0
  - type-1
  lastJoined:
    image: image-1
    poolRevision: hash-of-route
  lastSeen: "2000-01-01T01:00:50Z"
  latestClaims:
  - route-00015
  - route-00012
  - route-00013
  - route-00014
  - route-00011
  ledger: H4sIAAAAAAAA/7SSP2vDMBTE936Mm2U4KbIiv61LKZ07dZPtZzB1nZI4lCT4uxenCTj9t3l8esf73R06Qfth2+oOcoKrqT5Gz2TDNJeQwocQow00aK7TijTorpPPafABcQUNXiF4S4dHTR0MBoh3NDhCcNz0mjkYHCAYDu+aEQYbyLDd62gQ/JoMtS3X62YRNudse8Ou8sYVPtkqrZbJbf9hR68MKU910OXZt51rztIVRRUYq+U7n7NHgy7thofUdvutQuBIZrQZ7TMpeRTHF3yJnjZt/0PBIDwryrTTru31fvhbM3k5f/CLKTmhSW2nNcSN5lrTb69u/mon21OU861Lptl+dVl/vzWOd58BAAD///CeFI5nAwAA
  machineTimeWasted: 24m10s
  state: Ongoing
  zones:
  - zone-0
  - zone-1
  - zone-2
---
apiVersion: nodeclaim-doctor.io/v1alpha1
kind: Diagnosis
metadata:
  creationTimestamp: "2000-01-01T01:00:20Z"
  generation: 1
  labels:
    nodeclaim-doctor.io/pool: unheard
    nodeclaim-doctor.io/reason: KubeletFlagUnknown
    nodeclaim-doctor.io/state: Ongoing
  name: unheard-kubeletflagunknown-38ada6
  namespace: doctor
  uid: uid-83
spec:
  openedAt: "2000-01-01T01:00:20Z"
  owner:
    apiVersion: karpenter.sh/v1
    kind: NodePool
    name: unheard
    uid: unheard
  reason: KubeletFlagUnknown
status:
  changed: image image-1 -> image-5
  claims: 7
  evidence: H4sIAAAAAAAA/7yZy27bOBSG9/MUxNl0I9ukLrFFIItipgGK6XTRyyyaeKFITKJGJg2KSpoJ/O4D+SZTpRgJJuSdCvbn8a8PH5KTV7gTcpWof5ksc8GBEg/K6vYnSxVQ4CJjaZHkq1nFH1giswnG2A/Bg1QUBUsVy97X53yM8QSTCSbfMKEYUx9Pfez/AA/ENqsEev0KjznPgMJnkbE/61TwgCcrBhR+i5csUSxrRWMaLSjGdexaiqc8Y/LjX0Ah+a+SjM5ms6dVaZiUZ7nKBd/NoF7W9YWfkoqnDywDD0qVqKoECt9kxcADyZKybkI7k/OUdU2z8Y6xX9h9Xiom9eDv/JGLZ36aXXfwWagrUfG385ebpQc5L1WyPfUKaSGq7PDFu1tci2cmgYKsOM/5PXiQ3DNevzDJkuzl7Z43HjyIUu2vTB/tr7paq3zFvrK68RIoCbEHj9UtK1iDFzyRaRBNcR19lxds91L28/8UleRJMdv/J/CgyPnhSLW6rb8M8UCxX23othOH0Q9UE4vKl1KxVXZNlhR9VYlULEP7zGnJ5FOeMjRBf+//Zfv+DvF+j/h91HWM6ws+YIIJOhyZ4u0H1Z8YEyQrPr0XdO4v0Q2kYrVKeIbukrxg2Q0gJuXlDewekRJoncjymI/uiuSeomoHz/5pMuFiUlbpw6R+vgFt+GBgN61OKPonyTlaS5GyskTsV65Y5qFUZOzy8LBj+pLMrt5//PT9ywft/vDc+692TTzn6gFJVlaFQu/qmyf1DO/0NxV1Xxb554Nw0SO+AcFvgRD5Ogj+uCDMB3bjGoTFufcPASG2XBafDwLBPfIbEoI2CbFOQjAuCcTiS2M7rlEgFqP2G2AIC6RTgTHFFw5g6FTcSX4DQ6jBUB/RYQhHhqHTmR3tOIeh06p9BxgEQ6cGY0oCBzB0au4kv4EhasFAAh2GaGQYOr3Z0Y5rGPxOsfYdYAgMfqcIY+pjBz84dnruJL+B4aIFg491GC7GhcG3eNPYjnMYLGLtN8AgGCwi9OcOYLB47pjfwDBvwzDXYZiPDIPFm8Z2nMNgEWu/AQbBYBFhEJ4PQ2Dx3DG/gWHRgiEIdRgWI/9OafGmsR3XMAQWsfYbYAgMgUWEIXEAg8Vzx/wGhrgFQ0h0GOKRYbB409iOcxgsYu03wCAYLCIMFw5gsHjumH+EgeA2DAsNBoJHhsHiTWM7ztdNFrH2G2AIDKFFhJGDzWNo8Vz02+qRkBYMkb56JCOvHkOLN43tOIfBItZ+AwyCwSzC7UIcO9g+hmbP6fkNDCfrx/0RHYaR14+h2Zvd7TiHwSzWAQMMgsEswt1tDjaQkdlzen4DQ9CGQd9AkpE3kJHZm93tuIYhMot1wACD/ixhFuH2NuJgAxmZPafnNzCELRiIvoEkI28gI4s3je04h8Ei1n4DvAnDcrPc/PF/AAAA//8rOLGWWB8AAA==
  finding:
    claim: unheard-00024
    confidence: certain
    fix: The provisioner writes these flags, so upgrade it to a release that knows
      this Kubernetes version; on managed NAP, ask Azure support. Until then, scale
      an ordinary node pool.
    message: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
      --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".'
    stage: Kubelet
  firstFailed:
    image: image-5
    kubeletVersion: v1.35.0
    poolRevision: hash-of-unheard
  firstSeen: "2000-01-01T00:58:00Z"
  lastJoined:
    image: image-1
    poolRevision: hash-of-unheard
  lastSeen: "2000-01-01T01:00:50Z"
  latestClaims:
  - unheard-00024
  - unheard-00023
  - unheard-00021
  - unheard-00025
  - unheard-00022
  - unheard-00026
  - unheard-00027
  ledger: H4sIAAAAAAAA/7SRPW/DIBCG9/6K6GYsHRiMzdalQ+dO/RjwcU5RHRLZWBki//fKidJWUbu5C9IrHr3PwZ3gwMPOJ04ZXB4mFsApD5FHcCeQkpW22Frb0ZJbcI2uqrpWNQrorkkrFNB/JYMCjuCkRQEf4H4YBERwEFPHw8ABBGRwWuEsoDKND9IEq3Szjum7moxtKtlaU6qVq63UgSkYJa1eubpVoWRbGSKD//v1JIlsQ53uWrvyI5iaEpvSk9dy1epZQO/H/OBjPw0MDhQiFigLlE8oHaJT+AwX6HEf0w2BDmuHZ6L1I/cx8X3+mzn4LS/jjzHRrQyduWJTyrH/bRZzvqZ3n7Ycli3s/JY357OQm+J1Qiyv2cAsYH9cuJeL+G2++wwAAP//3XxzhKYDAAA=
  machineTimeWasted: 19m50s
  state: Ongoing
  warnedAt: "2000-01-01T01:00:21Z"
---
apiVersion: v1
data:
  pools.json: '{"NodePool//fallback":{"build":{"image":"image","poolRevision":"hash-of-fallback"},"at":"2000-01-01T00:49:00Z"},"NodePool//mended":{"build":{"image":"image-3","poolRevision":"hash-of-mended"},"at":"2000-01-01T00:59:00Z"},"NodePool//pool":{"build":{"poolRevision":"hash-of-pool"},"at":"2000-01-01T00:57:00Z"},"NodePool//preferred":{"build":{"image":"image","poolRevision":"hash-of-preferred"},"at":"2000-01-01T00:41:30Z"},"NodePool//route":{"build":{"image":"image-1","poolRevision":"hash-of-route"},"at":"2000-01-01T00:06:00Z"},"NodePool//unheard":{"build":{"image":"image-1","poolRevision":"hash-of-unheard"},"at":"2000-01-01T00:08:00Z"}}'
kind: ConfigMap
metadata:
  name: nodeclaim-doctor-last-joined
  namespace: doctor
---
apiVersion: v1
data:
  rehearsals.json: |-
    [
      {
        "request": "monday",
        "target": {
          "apiVersion": "karpenter.sh/v1",
          "kind": "NodePool",
          "name": "pool",
          "uid": "pool"
        },
        "startedAt": "2000-01-01T00:58:00Z",
        "outcome": "Passed",
        "message": "The controller read nodeclaim/pool-00020 as it would a stuck one. Proved: signing in, the scope and the tag, reading a machine's state, running the command, reading kubelet's log, a verdict of Healthy.",
        "steps": [
          {
            "name": "Machine",
            "outcome": "Passed",
            "seconds": 0,
            "message": "nodeclaim/pool-00020 has a node, and its objects were read"
          },
          {
            "name": "Token",
            "outcome": "Passed",
            "seconds": 0.001,
            "message": "the controller's own identity is signed in"
          },
          {
            "name": "Scope",
            "outcome": "Passed",
            "seconds": 0.001,
            "message": "pool-00020 is in scope, and carries this cluster's tag"
          },
          {
            "name": "State",
            "outcome": "Passed",
            "seconds": 0,
            "message": "the machine is running"
          },
          {
            "name": "Command",
            "outcome": "Passed",
            "seconds": 20.001,
            "message": "the read-only script ran, and its reply came back whole"
          },
          {
            "name": "Reply",
            "outcome": "Passed",
            "seconds": 0,
            "message": "it holds 1 logs and files, with 31 lines of kubelet's journal"
          },
          {
            "name": "Verdict",
            "outcome": "Passed",
            "seconds": 0,
            "message": "Healthy, from the cluster's objects, the machine's state and its logs"
          }
        ]
      }
    ]
  requests: 1380066d2e545bf6
kind: ConfigMap
metadata:
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  name: nodeclaim-doctor-rehearsals
  namespace: doctor
  uid: uid-73
---
apiVersion: v1
eventTime: null
firstTimestamp: null
involvedObject:
  kind: NodeClaim
  name: nap-00017
  uid: nap-00017
kind: Event
lastTimestamp: "2000-01-01T00:58:00Z"
message: |-
  Failed to register: creating VM CSE for VM "nap-00017": GET https://management.azure.com/subscriptions/1/providers/Microsoft.Compute/locations/westeurope/operations/2
  --------------------------------------------------------------------------------
  RESPONSE 200: 200 OK
  ERROR CODE: VMExtensionProvisioningError
  --------------------------------------------------------------------------------
  {
    "startTime": "2000-01-01T00:00:10.5063228+00:00...
metadata:
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  name: nap-00017
  namespace: default
  uid: uid-56
reason: AsyncProvisioningError
reportingComponent: ""
reportingInstance: ""
source: {}
type: Warning
---
apiVersion: v1
eventTime: null
firstTimestamp: null
involvedObject:
  kind: NodeClaim
  name: nap-00018
  uid: nap-00018
kind: Event
lastTimestamp: "2000-01-01T00:58:00Z"
message: |-
  Failed to register: creating VM CSE for VM "nap-00018": GET https://management.azure.com/subscriptions/1/providers/Microsoft.Compute/locations/westeurope/operations/2
  --------------------------------------------------------------------------------
  RESPONSE 200: 200 OK
  ERROR CODE: VMExtensionProvisioningError
  --------------------------------------------------------------------------------
  {
    "startTime": "2000-01-01T00:00:10.5063228+00:00...
metadata:
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  name: nap-00018
  namespace: default
  uid: uid-57
reason: AsyncProvisioningError
reportingComponent: ""
reportingInstance: ""
source: {}
type: Warning
---
apiVersion: v1
eventTime: null
firstTimestamp: null
involvedObject:
  kind: NodeClaim
  name: nap-00019
  uid: nap-00019
kind: Event
lastTimestamp: "2000-01-01T00:58:00Z"
message: |-
  Failed to register: creating VM CSE for VM "nap-00019": GET https://management.azure.com/subscriptions/1/providers/Microsoft.Compute/locations/westeurope/operations/2
  --------------------------------------------------------------------------------
  RESPONSE 200: 200 OK
  ERROR CODE: VMExtensionProvisioningError
  --------------------------------------------------------------------------------
  {
    "startTime": "2000-01-01T00:00:10.5063228+00:00...
metadata:
  creationTimestamp: "2000-01-01T00:58:00Z"
  generation: 1
  name: nap-00019
  namespace: default
  uid: uid-58
reason: AsyncProvisioningError
reportingComponent: ""
reportingInstance: ""
source: {}
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:02:20.404000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:02:20Z"
  generation: 1
  name: earlier-00001.9721a68466233229
  namespace: default
  uid: uid-4
note: 'kubelet refuses to run while swap is on. Log: "failed to run Kubelet: running
  with swap on is not supported, please disable swap or set --fail-swap-on flag to
  false". Fix: Turn swap off in the image (swapoff -a, and remove it from /etc/fstab
  or zram), or set failSwapOn: false in kubelet''s configuration. Diagnosis: doctor/earlier-swapenabled-2bbcaf'
reason: SwapEnabled
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: earlier-00001
  uid: earlier-00001
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:02:21.205000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:02:21Z"
  generation: 1
  name: earlier.7dc4c40f6c5dbe8b
  namespace: default
  uid: uid-5
note: 'Claims of this pool fail (1 since 2000-01-01T00:00:00Z). kubelet refuses to
  run while swap is on. Log: "failed to run Kubelet: running with swap on is not supported,
  please disable swap or set --fail-swap-on flag to false". Fix: Turn swap off in
  the image (swapoff -a, and remove it from /etc/fstab or zram), or set failSwapOn:
  false in kubelet''s configuration. To stop the relaunches: nodeclaim-doctor brake
  nodepool/earlier (release undoes it). Diagnosis: doctor/earlier-swapenabled-2bbcaf'
reason: SwapEnabled
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: earlier
  uid: earlier
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:58:20.402000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:58:20Z"
  generation: 1
  name: mended-00016.572df6b006076f56
  namespace: default
  uid: uid-79
note: 'kubelet refuses to run while swap is on. Log: "failed to run Kubelet: running
  with swap on is not supported, please disable swap or set --fail-swap-on flag to
  false". Fix: Turn swap off in the image (swapoff -a, and remove it from /etc/fstab
  or zram), or set failSwapOn: false in kubelet''s configuration. Diagnosis: doctor/mended-swapenabled-d1287c'
reason: SwapEnabled
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: mended-00016
  uid: mended-00016
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:59:00.000000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:59:00Z"
  generation: 1
  name: mended-00016.c0a20308a608c967
  namespace: default
  uid: uid-81
note: The node got past the stage where it was stuck with SwapEnabled.
reason: Recovered
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: mended-00016
  uid: mended-00016
reportingController: nodeclaim-doctor.io/controller
type: Normal
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:58:21.203000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:58:21Z"
  generation: 1
  name: mended.1e4f95137c502b11
  namespace: default
  uid: uid-80
note: 'Claims of this pool fail (1 since 2000-01-01T00:56:00Z). kubelet refuses to
  run while swap is on. Log: "failed to run Kubelet: running with swap on is not supported,
  please disable swap or set --fail-swap-on flag to false". Fix: Turn swap off in
  the image (swapoff -a, and remove it from /etc/fstab or zram), or set failSwapOn:
  false in kubelet''s configuration. To stop the relaunches: nodeclaim-doctor brake
  nodepool/mended (release undoes it). Diagnosis: doctor/mended-swapenabled-d1287c'
reason: SwapEnabled
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: mended
  uid: mended
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:59:00.004000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:59:00Z"
  generation: 1
  name: mended.b60c468db4ef3bde
  namespace: default
  uid: uid-82
note: 'A node has joined, the first since this pool was warned of SwapEnabled. It
  is that of mended-00016. Diagnosis: doctor/mended-swapenabled-d1287c'
reason: NodeJoinedAgain
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: mended
  uid: mended
reportingController: nodeclaim-doctor.io/controller
type: Normal
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:58:01.002000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:58:01Z"
  generation: 1
  name: nap.b0740dc48ff0e1ce
  namespace: default
  uid: uid-75
note: 'Claims of this pool fail (3 since 2000-01-01T00:56:00Z). The extension that
  provisions the machine failed. Karpenter''s Azure provider cut the error off before
  its cause, and deleted the VM. Status: "AsyncProvisioningError: Failed to register:
  creating VM CSE for VM ''nap-00018'': GET https://management.azure.com/subscriptions/1/providers/Microsoft.Compute/locations/westeurope/operations/2
  RESPONSE 200: 200 OK ERROR CODE: VMExtensionProvisioningError { ''startTime'': ''2000-01-01T00:00:10.5063228+00:00".
  Fix: Azure''s activity log has the whole error 3 to 20 minutes later: `az monitor
  activity-log list -g ''NODE_RESOURCE_GROUP'' --status Failed --offset 1d --query
  "[?contains(resourceId, ''nap-00018'')].properties.statusMessage" -o tsv`. Pipe
  that to `nodeclaim-doctor diagnose -`. To stop the relaunches: nodeclaim-doctor
  brake nodepool/nap (release undoes it). Diagnosis: doctor/nap-bootstrapscriptfailed-c5cb20'
reason: BootstrapScriptFailed
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: nap
  uid: nap
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:58:20.007000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:58:20Z"
  generation: 1
  name: pool.e33960ecf353f849
  namespace: default
  uid: uid-76
note: 'Rehearsal monday. The controller read nodeclaim/pool-00020 as it would a stuck
  one. Proved: signing in, the scope and the tag, reading a machine''s state, running
  the command, reading kubelet''s log, a verdict of Healthy. Times: Machine 0.0 s,
  Token 0.0 s, Scope 0.0 s, State 0.0 s, Command 20.0 s, Reply 0.0 s, Verdict 0.0
  s.'
reason: RehearsalPassed
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: pool
  uid: pool
reportingController: nodeclaim-doctor.io/controller
type: Normal
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:47:25.404000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:47:25Z"
  generation: 1
  name: preferred-00005.98382fc452790ce8
  namespace: default
  uid: uid-22
note: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
  --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
  Fix: The provisioner writes these flags, so upgrade it to a release that knows this
  Kubernetes version; on managed NAP, ask Azure support. Until then, scale an ordinary
  node pool. Diagnosis: doctor/preferred-kubeletflagunknown-4faa7f'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: preferred-00005
  uid: uid-16
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:47:25.404000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:47:25Z"
  generation: 1
  name: preferred-00006.9ca4af33b04803f2
  namespace: default
  uid: uid-20
note: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
  --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
  Fix: The provisioner writes these flags, so upgrade it to a release that knows this
  Kubernetes version; on managed NAP, ask Azure support. Until then, scale an ordinary
  node pool. Diagnosis: doctor/preferred-kubeletflagunknown-4faa7f'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: preferred-00006
  uid: uid-17
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:47:25.404000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:47:25Z"
  generation: 1
  name: preferred-00007.dd4f398d5feca6cb
  namespace: default
  uid: uid-21
note: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
  --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
  Fix: The provisioner writes these flags, so upgrade it to a release that knows this
  Kubernetes version; on managed NAP, ask Azure support. Until then, scale an ordinary
  node pool. Diagnosis: doctor/preferred-kubeletflagunknown-4faa7f'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: preferred-00007
  uid: uid-18
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:54:50.202000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:54:50Z"
  generation: 1
  name: preferred-canarybf7980.cebb20620ea40f91
  namespace: default
  uid: uid-34
note: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
  --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
  Fix: The provisioner writes these flags, so upgrade it to a release that knows this
  Kubernetes version; on managed NAP, ask Azure support. Until then, scale an ordinary
  node pool. Diagnosis: doctor/preferred-kubeletflagunknown-4faa7f'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: preferred-canarybf7980
  uid: uid-32
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:47:26.228000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:47:26Z"
  generation: 1
  name: preferred.0a07d3d573fef890
  namespace: default
  uid: uid-25
note: 'Deleted the claims that had no Node, so that their pods can move to another
  pool: preferred-00005, preferred-00006, preferred-00007.'
reason: BrakeDeletedClaims
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: preferred
  uid: preferred
reportingController: nodeclaim-doctor.io/controller
type: Normal
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:52:26.006000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:52:26Z"
  generation: 1
  name: preferred.239e84ca657a8b06
  namespace: default
  uid: uid-33
note: 'Sent canary preferred-canarybf7980. If it initializes, the brake is released.
  The brake has been on since 2000-01-01T00:47:26Z. The next canary goes at 2000-01-01T01:02:26Z
  at the earliest, or when the pool, its NodeClass or the provider changes. To release
  it: nodeclaim-doctor release nodepool/preferred'
reason: BrakeCanarySent
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: preferred
  uid: preferred
reportingController: nodeclaim-doctor.io/controller
type: Normal
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:54:50.206000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:54:50Z"
  generation: 1
  name: preferred.2b89f48db381d238
  namespace: default
  uid: uid-35
note: 'Canary preferred-canarybf7980 has failed with KubeletFlagUnknown. The brake
  has been on since 2000-01-01T00:47:26Z. The next canary goes at 2000-01-01T01:02:26Z
  at the earliest, or when the pool, its NodeClass or the provider changes. To release
  it: nodeclaim-doctor release nodepool/preferred'
reason: BrakeCanaryFailed
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: preferred
  uid: preferred
reportingController: nodeclaim-doctor.io/controller
type: Normal
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:47:26.216000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:47:26Z"
  generation: 1
  name: preferred.b19fe0be4a03d10d
  namespace: default
  uid: uid-24
note: 'This pool''s launches are stopped, since its nodes do not join (3 claims have
  failed with KubeletFlagUnknown; see Diagnosis doctor/preferred-kubeletflagunknown-4faa7f).
  The brake has been on since 2000-01-01T00:47:26Z. The next canary goes at 2000-01-01T00:52:26Z
  at the earliest, or when the pool, its NodeClass or the provider changes. To release
  it: nodeclaim-doctor release nodepool/preferred'
reason: BrakeApplied
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: preferred
  uid: preferred
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T00:47:26.205000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T00:47:26Z"
  generation: 1
  name: preferred.ffdcfefaab4a89c4
  namespace: default
  uid: uid-23
note: 'Claims of this pool fail (3 since 2000-01-01T00:45:05Z). kubelet v1.35.0 exits
  at start: it is given flags that it does not accept: --no-such-flag. Log: "failed
  to parse kubelet flag: unknown flag: --no-such-flag". Fix: The provisioner writes
  these flags, so upgrade it to a release that knows this Kubernetes version; on managed
  NAP, ask Azure support. Until then, scale an ordinary node pool. To stop the relaunches:
  nodeclaim-doctor brake nodepool/preferred (release undoes it). Diagnosis: doctor/preferred-kubeletflagunknown-4faa7f'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  name: preferred
  uid: preferred
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T01:00:20.402000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T01:00:20Z"
  generation: 1
  name: unheard-00021.cd87cca94426709c
  namespace: default
  uid: uid-88
note: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
  --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
  Fix: The provisioner writes these flags, so upgrade it to a release that knows this
  Kubernetes version; on managed NAP, ask Azure support. Until then, scale an ordinary
  node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: unheard-00021
  uid: unheard-00021
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T01:00:20.402000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T01:00:20Z"
  generation: 1
  name: unheard-00022.43aa04ebcafd32a6
  namespace: default
  uid: uid-86
note: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
  --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
  Fix: The provisioner writes these flags, so upgrade it to a release that knows this
  Kubernetes version; on managed NAP, ask Azure support. Until then, scale an ordinary
  node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: unheard-00022
  uid: unheard-00022
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T01:00:20.402000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T01:00:20Z"
  generation: 1
  name: unheard-00023.aa08016285df6c21
  namespace: default
  uid: uid-87
note: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
  --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
  Fix: The provisioner writes these flags, so upgrade it to a release that knows this
  Kubernetes version; on managed NAP, ask Azure support. Until then, scale an ordinary
  node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: unheard-00023
  uid: unheard-00023
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T01:00:20.402000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T01:00:20Z"
  generation: 1
  name: unheard-00024.50232a14204dda1f
  namespace: default
  uid: uid-89
note: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
  --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
  Fix: The provisioner writes these flags, so upgrade it to a release that knows this
  Kubernetes version; on managed NAP, ask Azure support. Until then, scale an ordinary
  node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: unheard-00024
  uid: unheard-00024
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T01:00:20.402000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T01:00:20Z"
  generation: 1
  name: unheard-00025.a2735833c5153050
  namespace: default
  uid: uid-84
note: 'kubelet v1.35.0 exits at start: it is given flags that it does not accept:
  --no-such-flag. Log: "failed to parse kubelet flag: unknown flag: --no-such-flag".
  Fix: The provisioner writes these flags, so upgrade it to a release that knows this
  Kubernetes version; on managed NAP, ask Azure support. Until then, scale an ordinary
  node pool. Changed: image image-1 -> image-5. Diagnosis: doctor/unheard-kubeletflagunknown-38ada6'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: unheard-00025
  uid: unheard-00025
reportingController: nodeclaim-doctor.io/controller
type: Warning
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T01:00:20.402000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T01:00:20Z"
  generation: 1
  name: unheard-00026.edea09f86d38380c
  namespace: default
  uid: uid-85
note: 'Inferred from unheard-00021, unheard-00022, unheard-00023, unheard-00024, unheard-00025
  (made alike; this machine was not read): kubelet v1.35.0 exits at start: it is given
  flags that it does not accept: --no-such-flag. Log: "failed to parse kubelet flag:
  unknown flag: --no-such-flag". Fix: The provisioner writes these flags, so upgrade
  it to a release that knows this Kubernetes version; on managed NAP, ask Azure support.
  Until then, scale an ordinary node pool. Changed: image image-1 -> image-5. Diagnosis:
  doctor/unheard-kubeletflagunknown-38ada6'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: unheard-00026
  uid: unheard-00026
reportingController: nodeclaim-doctor.io/controller
type: Normal
---
action: Diagnose
apiVersion: events.k8s.io/v1
deprecatedFirstTimestamp: null
deprecatedLastTimestamp: null
deprecatedSource: {}
eventTime: "2000-01-01T01:00:20.402000Z"
kind: Event
metadata:
  creationTimestamp: "2000-01-01T01:00:20Z"
  generation: 1
  name: unheard-00027.9ed65cb7b8d8ca73
  namespace: default
  uid: uid-90
note: 'Inferred from unheard-00021, unheard-00022, unheard-00023, unheard-00024, unheard-00025
  (made alike; this machine was not read): kubelet v1.35.0 exits at start: it is given
  flags that it does not accept: --no-such-flag. Log: "failed to parse kubelet flag:
  unknown flag: --no-such-flag". Fix: The provisioner writes these flags, so upgrade
  it to a release that knows this Kubernetes version; on managed NAP, ask Azure support.
  Until then, scale an ordinary node pool. Changed: image image-1 -> image-5. Diagnosis:
  doctor/unheard-kubeletflagunknown-38ada6'
reason: KubeletFlagUnknown
regarding:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  name: unheard-00027
  uid: unheard-00027
reportingController: nodeclaim-doctor.io/controller
type: Normal
