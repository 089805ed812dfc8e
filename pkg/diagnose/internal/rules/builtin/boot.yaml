# The machine is gone, or its operating system does not come up.
causes:
- reason: InstanceNotFound
  stage: Boot
  meaning: The machine behind the provider ID is gone.
  confirm: '`az vm show --ids ID` or `aws ec2 describe-instances --instance-ids ID` finds nothing.'
  fix:
    default: Let the claim be replaced. If this recurs, find what deletes the machines in the cloud's audit log.
    azure: Let the claim be replaced. If this recurs, find what deletes the VMs in the activity log.
    aws: Let the claim be replaced. If this recurs, find what terminates the instances in CloudTrail.
  writers: &watchers [provisioner, cluster, unknown]
  info: true
  traits: [per-machine, replaceable]
  rules:
  - name: instance-missing
    inspect: instance-missing
    # Both clouds can deny knowing a machine that they have only just accepted.
    traits: [transient, per-machine, replaceable]
  - name: instance-not-found
    says: The cloud no longer knows the machine
    strength: coded
    phrases: [InvalidInstanceID.NotFound, instance not found, VM not found, has been deleted but is still referenced, vm has been deleted, VMDeleted,
      with no cloudprovider representation, no longer exists in the cloud provider, does not exist in the cloud provider, InstanceNotFound,
      not an active Virtual Machine Scale Set VM, instance cannot be found, no longer present in cloud provider, instance does not exist,
      instance no longer exists, unable to find instance, VM is not found, could not find instance]
    capture: '\b(i-[0-9a-f]{8,17})\b'
    examples: "getting instance, InvalidInstanceID.NotFound: The instance ID 'i-0aa11bb22cc33dd44' does not exist"
    lookAlikes: 'cloud-init[900]: tagging: InvalidInstanceID.NotFound, trying again'
  - name: vm-entity-not-found
    says: Azure no longer knows the machine
    strength: coded
    phrases: entity was not found in this Azure location
    near: /virtualMachines/
    examples: "GET https://management.azure.com/providers/Microsoft.Compute/virtualMachines/aks-web-1\n\"message\": \"The entity was not found in this Azure
      location.\""
    lookAlikes: "GET https://management.azure.com/providers/Microsoft.Compute/disks/data\n\"message\": \"The entity was not found in this Azure location.\""
  - name: own-instance-not-found
    says: kubelet's cloud provider finds no machine of the node's name
    strength: vague
    writers: [kubelet, unknown]
    phrases: 'from cloud provider: instance not found'
    refines: instance-not-found
    traits: transient
    fix: Check that the node's name is that of its machine, and that kubelet's cloud config names the right subscription, resource group and VM type.
    examples: 'kubelet[812]: Kubelet failed to get node info: failed to get instance ID from cloud provider: instance not found'
    lookAlikes: "kubelet[812]: failed to get instance ID from cloud provider: instance not found\nkubelet[812]: Successfully registered node web-0"
  - name: vm-not-found
    says: Azure no longer knows the machine
    strength: coded
    phrases: Microsoft.Compute/virtualMachines/
    # The VM itself, and not something that it uses.
    regexp: '(?i)virtualMachines/[\w.-]+\W{0,2} (?:under resource group \S+ )?(?:was not found|has been deleted)'
    capture: 'virtualMachines/([\w.-]+)'
    examples: "ResourceNotFound: The Resource 'Microsoft.Compute/virtualMachines/aks-web-1' under resource group 'nodes' was not found."
    lookAlikes:
    - "The Resource 'Microsoft.Compute/virtualMachines/aks-web-1/extensions/cse' under resource group 'nodes' was not found."
    - "The operation on 'Microsoft.Compute/virtualMachines/web-1' failed: Resource 'userAssignedIdentities/nodes' was not found."

- reason: InstanceNotRunning
  stage: Boot
  meaning: The machine exists, but is stopped, deallocated, evicted or terminated.
  confirm: Read the power state in `az vm get-instance-view --ids ID`, or `StateReason` in `aws ec2 describe-instances`.
  fix: Let the claim be replaced. If this recurs, look for spot evictions, or for automation that stops machines, in the cloud's audit log.
  writers: *watchers
  info: true
  traits: [per-machine, replaceable]
  explains: [InstanceNotFound, GuestAgentNotReady]
  rules:
  - name: instance-stopped
    inspect: instance-stopped
  - name: instance-stopped-text
    says: The machine is not running
    strength: coded
    phrases: [PowerState/deallocat~, PowerState/stopped, VM deallocated, requires the VM to be running, Server.SpotInstanceTermination,
      Server.SpotInstanceShutdown, Client.UserInitiatedShutdown, Client.InstanceInitiatedShutdown, instance-terminated-no-capacity,
      instance-terminated-by-price, SpotInterrupted, spot_interrupted, SpotInterruptionKind, InstanceTerminating, InstanceTerminated, InstanceStopped,
      delete from interruption message, delete for node from interruption, deleted node from interruption,
      User initiated (, Service initiated (, EvictSpotVM, InstanceStopping,
      InstanceUnexpectedTermination, Unexpected EC2 instance termination, has been evicted, it has been terminated or stopped, Server.InternalError,
      VM stopped, VM is deallocated, is in a deallocated state, instance is terminated, instance was terminated, Server.ScheduledStop,
      EC2 Spot Instance interruption, Spot interruption warning, instance-stopped-no-capacity, instance-stopped-by-price, when the VM is not running]
    except: [pod, detail-type]
    examples: '"code": "PowerState/deallocated",'
    lookAlikes: pod web-1 has been evicted
  - name: ec2-state
    says: The instance is not running
    strength: coded
    phrases: [terminated, shutting-down, stopped]
    with: [Name, instance state]
    regexp: &state '(?:"Name": ?"|instance state[":= ]+)(terminated|shutting-down|stopped)\b'
    capture: *state
    examples: '"State": {"Code": 48, "Name": "terminated"},'
    lookAlikes: 'Stopped Network Name Resolution.'

- reason: OSBootFailed
  stage: Boot
  meaning: 'The operating system did not come up: a kernel panic, emergency mode, a failed status check or an OS provisioning time-out.'
  confirm: 'Read the serial console: `az vm boot-diagnostics get-boot-log` or `aws ec2 get-console-output --latest`.'
  fix: Go back to the last image that booted, and check that the image is generalized and suits the machine type. The first error on the serial console says
    what it lacks.
  writers: [kernel, systemd, script, provisioner, cluster, unknown]
  blocks: [provisioned, kubelet-started]
  explains: [GuestAgentNotReady]
  rules:
  - name: os-provisioning
    says: Azure reports that the operating system did not finish provisioning
    phrases: [OSProvisioningTimedOut, OSProvisioningClientError, OSProvisioningInternalError, VMStartTimedOut, did not finish in the allotted time,
      did not start in the allotted time, OS provisioning failed, OS provisioning failure]
    capture: '(OSProvisioning[A-Z]\w+|VMStartTimedOut)'
    examples: "Code=\"OSProvisioningTimedOut\" Message=\"OS Provisioning for VM 'web-0' did not finish in the allotted time.\""
    lookAlikes: "OSProvisioningTimedOut\nCustom script finished."
  - name: kernel-halted
    says: The operating system stopped while booting
    phrases: [Kernel panic - not syncing, Unable to mount root fs, You are in emergency mode, Entering emergency mode, Started Emergency Shell,
      Reached target Emergency Mode, Reached target emergency.target, Gave up waiting for root, dracut-initqueue timeout, grub rescue>, No bootable device,
      UNEXPECTED INCONSISTENCY, Dropping to a shell, Dependency failed for Local File Systems, dm-verity device corrupted, Failed to start Switch Root,
      the root account is locked, Failed to mount /sysroot, 'dracut: FATAL', 'error: no such partition', bad shim signature, you need to load the kernel first,
      Instance reachability check failed, Failed to mount API filesystems, Freezing execution, INACCESSIBLE_BOOT_DEVICE, Give root password for maintenance,
      Out of memory and no killable processes, Dependency failed for /sysroot, Dependency failed for Initrd Root]
    blocks: booted
    follows: [UserDataInvalid, UserDataUnavailable]
    examples: '[    2.100000] Kernel panic - not syncing: VFS: Unable to mount root fs on unknown-block(0,0)'
    lookAlikes: "You are in emergency mode.\n[  OK  ] Reached target Multi-User System."
  - name: network-not-configured
    says: The operating system could not configure its network
    strength: vague
    phrases: [Failed to start Wait for Network, Failed to start Raise network interfaces, Failed to start wicked, Failed to start Generate network config~]
    # systemd prints this word only on the console, while the machine boots.
    regexp: FAILED
    # Distributions with cloud-init boot on regardless.
    unless: [booted, kubelet-exited]
    refines: needed-unit-failed
    examples: '[FAILED] Failed to start Wait for Network to be Configured.'
    lookAlikes: "[FAILED] Failed to start Wait for Network to be Configured.\nCloud-init v. 24.1 running 'modules:final'"
  - name: status-check
    strength: coded
    inspect: status-check
    unless: registered
    traits: [per-machine, replaceable]

- reason: GuestAgentNotReady
  stage: Boot
  meaning: Azure's guest agent never reported, so no extension ran and nothing was provisioned.
  confirm: '`az vm get-instance-view --ids ID` shows the agent as Not Ready. /var/log/waagent.log says why.'
  fix: Allow the machine to reach 168.63.129.16 on ports 80 and 32526, and check that the image has the Azure guest agent enabled.
  writers: [systemd, script, provisioner, cluster, unknown]
  blocks: [provisioned, kubelet-started]
  rules:
  - name: agent-not-ready
    strength: vague
    inspect: agent-not-ready
    unless: [probed, provisioned, kubelet-started]
    traits: transient
  - name: agent-silent
    says: The guest agent does not report to Azure
    strength: coded
    phrases: [VMAgentStatusCommunicationError, has not reported status for VM agent, VM Agent is unresponsive, VM status blob is found but not yet populated,
      virtual machine agent status is not ready, GuestAgentNotReady, Guest Agent is not ready, VM agent is not ready, VM agent status is not ready,
      ProvisioningState/Unavailable, Failed to start Azure Linux Agent, 'walinuxagent.service: Failed with result', 'waagent.service: Failed with result',
      VM status blob not found]
    unless: [moving, probed]
    examples: "VMAgentStatusCommunicationError: VM 'web-0' has not reported status for VM agent or extensions."
    lookAlikes: "VM Agent is unresponsive.\nCustom script finished."
  - name: wireserver-request
    says: The guest agent cannot reach Azure's wire server, 168.63.129.16
    strength: command
    phrases: ['[ProtocolError]', '[HttpError]', '[HTTP Failed]']
    with: 168.63.129.16
    except: ['[410', ResourceGone]
    examples: 'ERROR Daemon [ProtocolError] [HttpError] [HTTP Failed] GET http://168.63.129.16/?comp=versions -- IOError timed out'
    lookAlikes: 'WARNING ExtHandler [HTTP Failed] [410: Gone] GET http://168.63.129.16/machine'
  - name: wireserver-unreachable
    says: The guest agent cannot reach Azure's wire server
    strength: command
    info: true
    phrases: [WireServer is not responding, Protocol endpoint not found, Exceeded max retry updating goal state, Failed to report vm agent status,
      Failed to find wireserver]
    examples: INFO Daemon WireServer is not responding. Reset dhcp endpoint
    lookAlikes: "INFO Daemon WireServer is not responding. Reset dhcp endpoint\nCustom script finished."

- reason: DiskFull
  stage: Boot
  meaning: A file system that the node needs has no space or no inodes left.
  confirm: Run `df -h` and `df -i` on the machine.
  fix:
    default: Give the node a larger disk, or find what fills it with `du -x`.
    aks: Raise osDiskSizeGB in the AKSNodeClass or the node pool, or find what fills the disk with `du -x`.
    aws: Raise volumeSize in the blockDeviceMappings of the EC2NodeClass or the launch template, or find what fills the disk with `du -x`.
    bottlerocket: Raise the size of the data volume, /dev/xvdb, in the blockDeviceMappings of the EC2NodeClass or the launch template.
    eks-auto-mode: Raise ephemeralStorage.size in the NodeClass.
  writers: [kubelet, runtime, systemd, kubeadm, script, provisioner, cluster, unknown]
  traits: per-machine
  explains: [ArtifactDownloadFailed, BootstrapScriptFailed, GPUDriverFailed, ContainerRuntimeUnavailable, SandboxImageMissing, KubeletFileMissing,
    KubeletConfigInvalid, KubeletStateCorrupt, NetworkPluginNotReady]
  rules:
  - name: disk-measured-full
    inspect: disk-full
  - name: df
    says: A file system is full
    strength: coded
    phrases: 100% /
    regexp: &full '100% (/|/var|/tmp|/opt|/var/lib(?:/kubelet|/containerd|/docker)?)\s*$'
    capture: *full
    # The root of an immutable system is always full.
    except: [composefs, /dev/loop~, /dev/dm-0, /dev/mapper/usr]
    unless: on-bottlerocket
    examples: '/dev/root        29G   29G     0 100% /'
    lookAlikes: '/dev/loop0       64M   64M     0 100% /snap/core22/1'
  - name: disk-pressure
    says: The Node is under disk pressure
    strength: coded
    phrases: [kubelet has disk pressure, 'node.kubernetes.io/disk-pressure:NoSchedule', 'untolerated taint {node.kubernetes.io/disk-pressure']
    except: [op=Exists, tolerations]
    blocks: initialized
    examples: 'DiskPressure=True KubeletHasDiskPressure: kubelet has disk pressure'
    lookAlikes: 'Tolerations: node.kubernetes.io/disk-pressure:NoSchedule op=Exists'
  - name: disk-eviction
    says: kubelet finds the disk nearly full, and evicts pods
    strength: coded
    info: true
    phrases: [attempting to reclaim, must evict pod(s) to reclaim, node was low on resource, NodeHasDiskPressure, 'node had condition: [DiskPressure',
      Failed to garbage collect required amount]
    with: [images, ephemeral-storage, nodefs, imagefs, inodes, DiskPressure]
    blocks: ready
    traits: [per-machine, transient]
    examples: 'kubelet[812]: "Eviction manager: must evict pod(s) to reclaim" resourceName="ephemeral-storage"'
    lookAlikes: 'kubelet[812]: "Eviction manager: attempting to reclaim" resourceName="memory"'
  - name: no-space
    check: not-another-volume
    says: The disk is full
    phrases: [have enough free space in, Insufficient disk space, not enough disk space, more space needed on the, not enough space on the disk,
      disk quota exceeded, database or disk is full, Not enough free space, No space left on dev~]
    # The kernel gives the same error when it runs out of inotify watches, cgroups or keys.
    except: [inotify, /sys/fs/cgroup, watch~, keyring, session key]
    examples: 'tar: usr/bin/kubelet: Cannot write: No space left on device'
    lookAlikes:
    - 'inotify_add_watch /sys/fs/cgroup/memory: no space left on device'
    - "+ grep -q 'No space left on device' /var/log/syslog"
