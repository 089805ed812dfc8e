# Errors that healthy nodes print. No built-in rule takes one for a fault, and no finding quotes one as unexplained.
routine:
# kubelet misses its own Node until it has registered, whatever holds that up.
- phrases: not found
  regexp: '(?i)\bnodes? ["''][^"'']+["''] not found'
  except: [error getting existing node, could not find the requested resource]
- phrases: [nodes have not yet been read at least once, node has not yet been read at least once]
# kubelet's parts start in any order.
- phrases: [unable to find data in memory cache, invalid capacity 0 on image filesystem, Image garbage collection failed once,
    container runtime status check may not have completed yet, pleg has yet to be successful, checkpoint is not found, no imagefs label for configured runtime,
    Failed to get system container stats, CSINode is not yet initialized, Flexvolume plugin directory at, Unable to read config path, very short watch,
    unable to parse kmsg message, failed to get the kubelet's cgroup, unable to read existing bootstrap client config, Continuing with defaults,
    Trying auth path instead, has some missing paths, Docker config file not found, no serving certificate available for the kubelet,
    Failed to initialize iptables rules, Failed to ensure process in container with oom score, Could not setup watches for,
    Failed to update stats for container, Error while processing event, Failed to process watch event, orphaned pod, Nameserver limits, is now deprecated,
    Using lenient decoding, ContainerStatus from runtime service failed, DeleteContainer returned error]
# A shim cannot watch a container that it has started, or systemd cannot move a process that runs.
- phrases: [loading cgroup for, loading cgroup2 for, add cg to OOM monitor, Failed to migrate controller cgroups]
# A package's name.
- phrases: libgpg-error~
# kubelet asks for what older runtimes lack, and cAdvisor tries every runtime that it knows.
- phrases: [RuntimeConfig from runtime service failed, unknown method RuntimeConfig, Rkt api, Registration of the crio container factory failed,
    Registration of the docker container factory failed, Registration of the podman container factory failed,
    Registration of the containerd container factory failed, Registration of the mesos container factory failed,
    Registration of the rkt container factory failed, unable to connect to CRI-O api service]
# kubelet's old credential providers look for every cloud.
- phrases: [aws_credentials.go, while getting AWS credentials]
# containerd tries every plugin that it has.
- phrases: [skip loading plugin, devmapper not configured, no OpenTelemetry endpoint, failed to initialize a tracing processor,
    cleaning up after shim disconnected, cleanup warnings, could not use snapshotter, failed to reload cni configuration after receiving fs change event]
# Scripts and cloud-init.
- phrases: [no authorized ssh keys fingerprints found, no authorized SSH keys, unable to initialize frontend, unable to re-open stdin, 'dpkg: warning',
    'Continuing without it', cannot be preloaded, nvidia-smi not found, 'sysctl: cannot stat', 'sysctl: setting key',
    Cannot add dependency job for unit]
# AL2023's cloud-init leaves a NodeConfig to nodeadm. It runs on Python 3, which marks bytes with a b, and AL2's does not.
- {phrases: application/node.eks.aws, except: [MIME, media type, "userdata: '"]}
- {phrases: application/node.eks.aws, with: "userdata: 'b'"}
# AL2's bootstrap script restarts this unit, which systemd counts as a failure.
- {writers: systemd, phrases: [Unit sandbox-image.service entered failed state, sandbox-image.service failed.,
  'sandbox-image.service: main process exited, code=killed']}
# Karpenter and Cluster API, of any claim that has no node yet.
- phrases: [Node not registered with cluster, NodeNotFound, UnhealthyDependents, AwaitingReconciliation, the object has been modified, Node not launched]
  except: [SubnetsReady, SecurityGroupsReady, InstanceProfileReady, AMIsReady, ImagesReady, ValidationSucceeded, NodeClassReady, KubernetesVersionReady]
