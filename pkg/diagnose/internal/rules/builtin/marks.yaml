# Lines that show how far a node got, and what kind of node it is. marks.go says what each mark means and implies.
marks:
- {shows: nodeclass-ready, phrases: ['Type: Ready, Status: Unknown -> True', 'Type: Ready, Status: False -> True']}
- {shows: launched, phrases: [launched nodeclaim, launched machine, launched instance, launched new instance]}
- {shows: booted, phrases: [Cloud-init v., Reached target Multi-User, Reached target multi-user.target]}
- {shows: provisioned, phrases: [Custom script finished, '[eks-bootstrap] INFO: complete!']}
- {shows: provisioned, phrases: 'done!', with: init/init.go}
- {shows: [provisioned, registered], phrases: [Node has joined the cluster, Node join complete, control-plane has initialized successfully]}
- {shows: runtime-up, phrases: containerd successfully booted}
- {shows: runtime-up, writers: runtime, phrases: [Daemon has completed initialization, 'API listen on ']}
- {shows: [kubelet-started, version], writers: &kubelet [kubelet, unknown], phrases: [kubeletVersion=, '] Version: v1.'], except: Kubernetes Version}
- {shows: [kubelet-started, version], writers: *kubelet, phrases: Kubelet version, with: server.go}
- {shows: runtime-connected, writers: *kubelet, phrases: [Container runtime initialized, 'initialized, version:']}
- {shows: kubelet-running, writers: *kubelet, phrases: Started kubelet, with: server.go}
- {shows: kubelet-running, phrases: [Attempting to register node, Starting kubelet main sync loop, Unable to register node, kubelet is healthy after]}
- {shows: kubelet-running, weak: true, writers: *kubelet, phrases: [failed to get summary stats, Failed to ensure lease exists, Error getting node,
  'system:anonymous']}
- {shows: connected, writers: &clients [kubelet, kubeadm, script, unknown], phrases: ['x509: ', '* Connected to', '* Established connection', '] succeeded!'],
  target: api-server}
- {shows: trusted, writers: *clients, phrases: ['is forbidden: User', Caches populated for *v1, JWS signature], except: 'system:anonymous'}
- {shows: trusted, weak: true, writers: *clients, phrases: 'system:anonymous'}
- {shows: trusted, phrases: 'API server connection check code: 0'}
- {shows: token-accepted, phrases: [Cluster info signature and contents are valid, Reading configuration from the, bootstrap token credential is valid]}
- {shows: authenticated, writers: *kubelet, phrases: [Certificate rotation detected, signing request is issued], except: kubelet-serving}
- {shows: authenticated, writers: *kubelet, phrases: is issued, with: csr.go, except: kubelet-serving}
- {shows: registered, phrases: [Successfully registered node, was previously registered, registered nodeclaim, registered machine, 'event: Registered Node']}
- {shows: registered, writers: kubelet, phrases: [SyncLoop ADD, SyncLoop (ADD], regexp: 'SyncLoop (?:ADD" source="api" pods=\[[^\]]|\(ADD, "api"\): "\w)'}
- {shows: cloud-synced, phrases: [Successfully initialized node, Node synced successfully]}
- {shows: ready, phrases: [just became ready, 'status is now: NodeReady', Recording NodeReady event, kubelet is posting ready status]}
- {shows: ready, phrases: NodeReady, with: Recording event message}
- {shows: initialized, phrases: [initialized nodeclaim, initialized machine]}

- shows: gave-up
  phrases: [Failed to run module scripts, Failed running /var/lib/cloud, Enable failed, VMExtensionProvisioningError, Failed to start Execute cloud user,
    Failed to start cloud-final, Failed to start EKS Nodeadm, Failed to start nodeadm, Exited with error on line]
- {shows: kubeadm-failed, phrases: [error execution phase, Some fatal errors occurred]}
- shows: kubelet-exited
  phrases: [failed to run kubelet, Failed to start ContainerManager, Failed to start cAdvisor, 'kubelet.service: Main process exited']
  except: [status=0/, status=15/TERM]
- {shows: kubelet-exited, writers: kubelet, phrases: [command failed, 'panic: '], regexp: '^(?:"command failed"|panic: )'}
- {shows: registration-failed, phrases: Unable to register, with: [API server, apiserver]}
- {shows: node-absent, writers: *kubelet, phrases: [Error getting node, failed to get node info, Error getting the current node, Unable to register node]}
- shows: bootstrapping
  writers: [kubelet, kubeadm, script, systemd, unknown]
  phrases: [will bootstrap in background, bootstrap credentials to request a cert, bootstrap kubeconfig to generate, perform the TLS Bootstrap,
    --bootstrap-kubeconfig=/]
- {shows: bootstrapping, writers: *kubelet, phrases: [Rotating certificates, v1.CertificateSigningRequest], except: kubelet-serving}
- {shows: has-certificate, writers: *kubelet, phrases: [kubelet-client-current.pem, contents are still valid], except: [no such file, 'FLAG:']}
- {shows: certificate-stale, writers: *kubelet, phrases: existing bootstrap client certificate}
- {shows: held-back, phrases: Dependency failed for, with: [kubelet, configuration complete, nodeadm, Applies settings, 'Isolates ']}
- {shows: egress-works, phrases: '[tcp/https] succeeded', except: azmk8s}
- {shows: listed-ready, phrases: '  Ready  ', with: ' v1.', except: [master, control-plane]}
- {shows: listed-not-ready, phrases: ['  NotReady  ', '  NotReady,'], with: ' v1.'}
# A managed node group says this of nodes that registered and did not become Ready.
- {shows: listed-not-ready, phrases: Unhealthy nodes in the kubernetes cluster}
- shows: listed-waiting
  writers: [cluster, unknown]
  phrases: [NotReady, ' <unknown>', ' False', "\tFalse", ',False', ' Unknown', "\tUnknown", ',Unknown', '  Pending  ', '  Provisioning  ', '  Provisioned  ', '  Failed  ']
  # A Node's status in any table; a False or Unknown before an AGE; a Machine's PHASE, AGE and VERSION.
  regexp: '^\s*[a-z0-9][\w./-]*(?:\s+|[,;])(?:NotReady|Unknown|False|<unknown> +<unknown>)(?:$|[\s,;])|^\s*[a-z0-9][\w./-]* .* (?:Unknown|False)  (?:.* )?(?:\d+[smhdy]){1,2}(?: |$)|
    (?:Pending|Provisioning|Provisioned|Failed) +(?:\d+[smhdy]){1,2} +v1\.|"[Ss]tatus": ?"NotReady"|,"?NotReady"?,'
- shows: not-ready
  phrases: [Node became not ready, 'status is now: NodeNotReady', Kubelet stopped posting node status]
  # Every kubelet starts so.
  except: &starting [may not have completed yet, has yet to be successful, CSINode is not yet initialized]
- {shows: not-ready, phrases: NodeNotReady, with: Recording}
- {shows: unfit, writers: kubelet, phrases: [Container runtime network not ready, Container runtime not ready, Skipping pod synchronization], except: *starting}
- {shows: cannot-report, writers: kubelet, phrases: [Error updating node status, Unable to update node status, Failed to update lease, Failed to ensure lease exists],
  except: the object has been modified}
- {shows: kubelet-stopped, writers: systemd, phrases: [Stopped kubelet, Stopped Kubernetes Kubelet, 'kubelet.service: Deactivated', 'kubelet.service: Succeeded',
  'kubelet.service: Failed with result']}
- {shows: kubelet-stopped, writers: kubelet, phrases: Shutdown manager processing shutdown event}
- {shows: unit-down, writers: systemd, phrases: ['Active: activating (auto-restart)', 'Active: failed', 'Active: inactive']}
- {shows: rebooted, writers: [kernel, unknown], phrases: ['Linux version ', '-- Boot ', '-- Reboot --']}
# A form that we do not know must not pass for good news.
- shows: doubt
  writers: [provisioner, cluster, pod, unknown]
  phrases: [NotReady, not ready, unhealthy, not healthy, Ready is Unknown, Ready is False, Ready=Unknown, Ready=False]
  regexp: '(?i)node|machine'
  except: [UnhealthyDependents, unhealthy-zone, Unhealthy pod, probe failed]
- {shows: doubt, writers: [cluster, unknown], phrases: [Error from server, Unable to connect to the server, 'taint {node.kubernetes.io/unreachable']}
- {shows: doubt, writers: provisioner, phrases: [terminating due to registration ttl, terminating due to timeout]}
- {shows: doubt, writers: [cluster, unknown], phrases: kube_node_status_condition, regexp: '"Ready".*status="(?:false|unknown)".*\} 1'}
- {shows: cloud-skipped, writers: [provisioner, pod, unknown], phrases: [has no cloud taint, registered without the cloud taint]}
- {shows: awaits-kubelet, phrases: ['[kubelet-start] Starting the kubelet', Waiting for a healthy kubelet]}
- {shows: logs-conditions, writers: kubelet, phrases: NodeHasSufficientMemory, with: Recording}
- {shows: has-cni-pod, writers: [kubelet, pod], phrases: [aws-node-, calico-node-, cilium-, kube-flannel-, azure-cns-, weave-net-, ovnkube-node-], with: pod,
  except: termination}

- shows: exit-code
  writers: [script, trace, provisioner, cluster, unknown]
  phrases: [terminated with exit status, ExitCode, VMExtensionError, Unable to establish outbound connection, establish connection from agents to,
    unable to resolve Kubernetes API server, CSE has failed, CSE failed, CSE Error, vmssCSE, non-zero exit code of, '+ exit ']
  except: ERR_OUTBOUND_CONN_FAIL=
- {shows: deprecation, phrases: has been deprecated, with: Flag --, except: should be set via the config file}
- {shows: version, phrases: [Kubernetes v1., 'Kubelet Version:', 'kubeletVersion:']}
- shows: settings
  writers: [kubelet, kubeadm, script, trace, systemd, cluster, unknown]
  phrases: [KUBELET_FLAGS, _ARGS=, KUBELET_NODE_LABELS, KUBELET_OPTS, /kubelet --, 'bin/kubelet \', KubeletConfiguration, featureGates, kubeletExtraArgs,
    kubelet-extra-args, --node-labels=, --feature-gates=, --kubeconfig=]
  except: 'FLAG: --'
- {shows: provider-image, phrases: 'aks/karpenter/controller:'}

- shows: on-aks
  writers: &anyone [kubelet, runtime, systemd, kernel, kubeadm, script, trace, provisioner, cluster, pod, unknown]
  phrases: [retrycmd_, logs_to_events, /opt/azure/containers/, azmk8s, kubernetes.azure.com/, karpenter.azure.com, vmssCSE, cse-agent, AKSNodeClass,
    WINDOWS_CSE_ERROR_, Microsoft.ContainerService, aks/karpenter, bootstrap token credential is valid, aks-node-controller, /resourceGroups/MC_,
    VMExtensionError_, CSE failed, CSE has failed]
- {shows: on-aks, writers: *anyone, phrases: ' aks-', regexp: '(?:^|[ "])aks-[a-z0-9]+-'}
- {shows: on-azure, writers: *anyone, phrases: [management.azure.com, Microsoft.Compute, Microsoft.Network, 'azure:///', Standard_D~, Standard_E~, Standard_N~,
  Standard_B~, Standard_F~, AADSTS~, AzureCredential, VMExtension~, AzureMachine, DataSourceAzure, 'ERROR CODE: ']}
- {shows: on-eks, writers: *anyone, phrases: [-eks-, .eks.amazonaws.com, /etc/eks/, localhost/kubernetes/pause, nodeadm, eks-bootstrap, EC2NodeClass,
  karpenter.k8s.aws, eks.amazonaws.com/, 'eks:']}
- {shows: [on-eks-auto-mode, on-eks, on-aws], writers: *anyone, phrases: ['NMA::LOG', eks.amazonaws.com/nodeclass]}
- {shows: on-aws, writers: *anyone, phrases: [compute.internal, ec2.internal, 'arn:aws', 'aws:///', fleet error, 'ec2:', DataSourceEc2, api.ecr., https://ec2.]}
- {shows: [on-bottlerocket, on-aws], writers: *anyone, phrases: [Bottlerocket, sundog, early-boot-config, settings-committer], except: [amiFamily, alias]}
- {shows: on-kubeadm, writers: *anyone, phrases: ['[preflight]', '[kubelet-start]', '[discovery]', error execution phase, kubeadm join, KUBELET_KUBEADM_ARGS,
  10-kubeadm.conf, kubeadm-config, KubeadmConfig, '[ERROR ']}
- {shows: on-karpenter, writers: *anyone, phrases: [karpenter.sh/, karpenter.azure.com, aks/karpenter, cse-agent-karpenter, nodeclaim]}
