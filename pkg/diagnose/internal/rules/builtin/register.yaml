# The node is let in, and its Node is refused or never matched with its claim.
causes:
- reason: AdmissionWebhookDenied
  stage: Register
  meaning: An admission webhook or policy refuses the Node, or is down. From 1.32 kubelet does not log a 403 on creating its Node, only that it then cannot
    find it.
  confirm: Look for rules on nodes in `kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations,validatingadmissionpolicies -o yaml`, and for
    the refused create in the API server's audit log.
  fix: 'Find the admission webhook or policy that covers nodes, and make the Node comply or exempt it. A webhook that runs on the nodes it guards needs
    failurePolicy: Ignore.'
  writers: &kubelet [kubelet, kubeadm, unknown]
  traits: [permanent, transient]
  explains: [NodeObjectInvalid]
  rules:
  - name: admission
    says: Admission control refuses the Node
    phrases: [admission webhook, failed calling webhook, failed calling admission, ValidatingAdmissionPolicy]
    with: [register node, kubelet_node_status, 'nodes ', node lease, ensure lease, signing request]
    except: mirror pod
    capture: '(?:webhook|AdmissionPolicy) ["'']([^"'']+)'
    examples: 'kubelet[812]: "Unable to register node with API server" err="Internal error occurred: failed calling webhook \"nodes.example.com\": context
      deadline exceeded"'
    lookAlikes: '"Failed creating a mirror pod for" err="admission webhook \"pods.example.com\" denied the request"'
  - name: silent-refusal
    says: The API server refuses to create the Node with a 403 that kubelet does not log, most likely from an admission webhook or policy
    strength: vague
    phrases: error getting existing node
    with: not found
    examples: 'kubelet[812]: "Unable to register node with API server, error getting existing node" err="nodes \"web-0\" not found"'
    lookAlikes: 'kubelet[812]: "Unable to register node with API server, error getting existing node" err="Unauthorized"'

- reason: NodeObjectInvalid
  stage: Register
  meaning: 'The API server rejects the Node as invalid: its name, a label or a taint.'
  confirm: Kubelet's `Unable to register node` line names the field and the value.
  fix: "Correct that name, label or taint where it is set: the pool's template, --node-labels, --register-with-taints or --hostname-override."
  writers: *kubelet
  traits: permanent
  rules:
  - name: node-field-invalid
    says: The API server rejects the Node as invalid
    strength: coded
    writers: [kubelet, kubeadm, provisioner, cluster, unknown]
    phrases: ['metadata.taints[', ' is invalid: metadata.', ' is invalid: [metadata.', ' is invalid: spec.taints']
    # Only a Node's validation reports taints under metadata.
    regexp: '\bNode "[^"]*" is invalid|metadata\.taints\['
    capture: &field '((?:metadata|spec)\.[\w.\[\]]+: \w+ value: "[^"]*")'
    examples: 'Node "web-0" is invalid: metadata.taints[1].effect: Unsupported value: "Never"'
    lookAlikes: 'Pod "web" is invalid: metadata.labels: Invalid value: "a b"'
  - name: node-invalid
    says: The API server rejects the Node as invalid
    phrases: [' is invalid', Invalid value, Duplicate value]
    with: [register node, kubelet_node_status]
    except: [providerID, updating node status]
    capture: *field
    examples: 'kubelet[812]: "Unable to register node with API server" err="Node \"Web_0\" is invalid: metadata.name: Invalid value: \"Web_0\": a lowercase
      RFC 1123 subdomain"'
    lookAlikes: '"Server rejected event" err="Event \"web-0.17\" is invalid: involvedObject.namespace: Invalid value"'

- reason: RegistrationHookPending
  stage: Register
  meaning: The Node joined, and one of the provider's registration hooks holds the claim.
  confirm: The claim's Registered condition has the reason RegistrationHookPending, and lists the hooks.
  fix: Search Karpenter's log for the hook's name, and mend what it waits for or fails on.
  writers: &watchers [provisioner, cluster, unknown]
  info: true
  traits: transient
  blocks: initialized
  rules:
  - name: hook
    says: The Node joined, but a registration hook of the provider holds the claim
    phrases: [RegistrationHookPending, awaiting registration hooks, 'registration hook ']
    check: claim-not-registered
    examples: 'Registered=Unknown RegistrationHookPending: placement-group'
    lookAlikes: "DEBUG awaiting registration hooks\nINFO initialized nodeclaim"

- reason: UnregisteredTaintMissing
  stage: Register
  meaning: The Node joined without the taint `karpenter.sh/unregistered`. Some releases of Karpenter before v1.3 refuse to register it. The others register it
    with a Warning event, and pods may land before its labels and taints are set.
  confirm: Look for `--register-with-taints` or `registerWithTaints` in the node's kubelet settings, and for a bootstrap call in the NodeClass's user data.
  fix:
    default: Have kubelet register with the taint karpenter.sh/unregistered:NoExecute. A bootstrap of your own must set it, and must not start kubelet before
      Karpenter's does.
    aks: Karpenter's Azure provider sets the taint karpenter.sh/unregistered itself, so upgrade it, and remove anything that strips taints from new Nodes.
    aws: Have kubelet register with the taint karpenter.sh/unregistered:NoExecute. Custom user data must set it; under a managed AMI family, do not call the
      bootstrap script yourself.
  writers: *watchers
  info: true
  traits: permanent
  blocks: []
  rules:
  - name: taint-absent
    says: The Node joined without the karpenter.sh/unregistered taint
    phrases: [UnregisteredTaintNotFound, UnregisteredTaintMissing, missing required startup taint, unregistered taint must be present,
      Missing karpenter.sh/unregistered, missing taint prevents registration]
    detail: user-data
    examples: 'Registered=False UnregisteredTaintNotFound: Invariant violated, karpenter.sh/unregistered taint must be present on Karpenter-managed nodes'
    lookAlikes: '+ echo without it Karpenter logs: missing required startup taint'

- reason: DuplicateNode
  stage: Register
  meaning: Two Nodes match one claim, or another Node has taken the name.
  confirm: Run `kubectl get nodes -o custom-columns=NAME:.metadata.name,ID:.spec.providerID`.
  fix: Delete the stale Node object. If this recurs, give each machine one unique node name, and check that kubelet does not start under one name and restart
    under another.
  writers: [kubelet, kubeadm, script, provisioner, cluster, unknown]
  traits: per-machine
  blocks: initialized
  explains: [ProviderIDMismatch]
  rules:
  - name: duplicate-objects
    inspect: duplicate-nodes
  - name: name-taken
    says: Another Node has this machine's name
    strength: coded
    phrases: already exists
    with: Unable to register node
    blocks: registered
    examples: 'kubelet[812]: Unable to register node "web-0" with API server: object is being deleted: nodes "web-0" already exists'
    lookAlikes: 'Failed creating a mirror pod: pods "etcd-web-0" already exists'
  - name: duplicate
    says: Another Node has this machine's name or provider ID
    phrases: [MultipleNodesFound, matched multiple nodes, multiple nodes found, already exists in the cluster, duplicate hostname, more than one Node matching,
      will delete and recreate, found multiple nodes, multiple matching nodes, multiple nodes with the same provider, Node password rejected,
      duplicate node name]
    blocks: registered
    capture: 'Node with name "([^"]+)'
    examples: 'error execution phase kubelet-start: a Node with name "web-0" and status "Ready" already exists in the cluster.'
    lookAlikes: "a Node with name \"web-0\" already exists in the cluster.\nThis node has joined the cluster:"

- reason: ProviderIDMismatch
  stage: Register
  meaning: The Node joined, but its provider ID is empty or differs from the claim's, so the two are never matched.
  confirm: Compare the Node's `spec.providerID` with the claim's, letter by letter.
  fix: Make kubelet's --provider-id, or the cloud controller manager, set exactly the claim's provider ID, and check that the cloud controller runs. A Node's
    ID cannot change, so replace the node.
  writers: [kubelet, provisioner, cluster, unknown]
  traits: [permanent, transient]
  blocks: initialized
  explains: [StartupTaintNotRemoved]
  rules:
  - name: provider-id-objects
    inspect: provider-id-differs
  - name: provider-id-text
    says: The Node's provider ID is missing or wrong
    strength: coded
    info: true
    phrases: [has no providerID, have a providerID, providerID is empty, empty providerID, missing providerID, may not change providerID, invalid providerID,
      failed to parse ProviderID, providerID mismatch, 'wrong id: expected format', Invalid format for AWS instance, parsing instance id, has no provider ID,
      does not have providerID, provider ID is empty, providerID is not set, unable to parse provider, error splitting providerID, in Azure resource ID format,
      providerID cannot be empty, providerID does not match]
    except: Machine
    examples: 'Failed to get node group for web-0: node web-0 has no providerID'
    lookAlikes: 'AzureMachine web-0 has no providerID yet'
  - name: never-initialized
    strength: coded
    # The cloud controller says the same of every Node that it has initialized, so the Node must show it too.
    when: cloud-skipped
    inspect: node-lacks-provider-id
    fix: Start kubelet with --cloud-provider=external, so that it registers with that taint, and replace the node.
  - name: joined-unmatched
    says: kubelet registered its Node, yet no Node has the claim's provider ID
    strength: vague
    inspect: joined-unmatched
