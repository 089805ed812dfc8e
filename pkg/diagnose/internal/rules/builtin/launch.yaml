# The cloud or the API server refuses the launch.
causes:
- reason: QuotaExceeded
  stage: Launch
  meaning: A quota of the subscription or account refuses the machine.
  confirm: Compare use and limit in `az vm list-usage -l REGION`, or in AWS Service Quotas.
  fix:
    default: Ask the cloud to raise this quota, or let the pool use other machine families, capacity types or regions.
    azure: Raise this quota for the region (`az quota update`, or Quotas in the portal), or let the pool use other VM families or capacity types.
    aws: Raise this limit for the region in Service Quotas, or let the pool use other instance families or capacity types.
  writers: &launchers [provisioner, cluster, unknown]
  info: true
  traits: permanent
  # Providers word a quota as a lack of capacity too.
  explains: [InsufficientCapacity]
  rules:
  - name: azure-quota
    says: A quota refuses the launch
    phrases: [QuotaExceeded, exceeding approved, exceeding quota limit~, QuotaReached, vCPU quota, Cores quota, InsufficientVCPUQuota,
      Insufficient regional vcpu, PublicIPCountLimitReached, CoreQuota, exceeds quota, quota exceeded, quota limit has been, LowPriorityQuota,
      exceed your VCPU, exceed your spot instance quota, exceed your fleet request quota, QUOTA_EXCEEDED]
    except: [disk quota, ResourceQuota, RetryQuota, retry quota]
    capture: 'approved ([\w ]+?) quota|(Current Limit: \d+)|quota for (Standard_\w+)|\b([sS]tandard\w+Family)\b|\b(QuotaExceeded|LowPriorityCores|\w*InsufficientVCPUQuota)\b'
    quote: message
    examples: 'OperationNotAllowed: Operation could not be completed as it results in exceeding approved standardDSv5Family Cores quota. Current Limit: 100'
    lookAlikes: 'Error creating: pods "web" is forbidden: ResourceQuota compute: quota exceeded'
  - name: aws-quota
    says: An account limit refuses the launch
    phrases: [VcpuLimitExceeded, MaxSpotInstanceCountExceeded, InstanceLimitExceeded, MaxFleetCountExceeded, VolumeLimitExceeded,
      NetworkInterfaceLimitExceeded, AddressLimitExceeded, MaxIOPSLimitExceeded, MaxTemplateLimitExceeded,
      ResourceLimitExceeded, more vCPU capacity than your current,
      Max spot instance count exceeded, than your current instance limit, exceeded your maximum gp~, Your quota allows for, reached your quota for]
    capture: '\b(\w+(?:Limit|Count)Exceeded)'
    examples:
    - 'insufficient capacity, with fleet error(s), VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit of 32 allows'
    - "AsgInstanceLaunchFailures: You've reached your quota for maximum Fleet Requests"
    lookAlikes: 'E0203 10:00:01.100000 1 ipamd.go:90] failed to attach an interface: NetworkInterfaceLimitExceeded'

- reason: SubnetFull
  stage: Launch
  meaning: The subnet has no address left for the machine or its pods.
  confirm: Read the free addresses in `az network vnet subnet show`, or `AvailableIpAddressCount` in `aws ec2 describe-subnets`.
  fix:
    default: Add or enlarge a subnet, or delete orphaned network interfaces.
    azure: Enlarge the subnet or point the pool at another (vnetSubnetID), delete orphaned network interfaces, or lower maxPods if each pod reserves an address.
    aws: Add a subnet that the pool's selector matches, delete orphaned network interfaces, or lower the VPC CNI's WARM_IP_TARGET and WARM_ENI_TARGET.
    eks-auto-mode: Add a subnet that the subnetSelectorTerms of the NodeClass match, or delete orphaned network interfaces.
  writers: *launchers
  info: true
  traits: permanent
  explains: [InsufficientCapacity]
  rules:
  - name: subnet-full
    says: The subnet has no address left
    phrases: [SubnetIsFull, InsufficientSubnetSize, InsufficientFreeAddresses, not enough free addresses, enough free IP addresses,
      does not have enough capacity for, insufficient free addresses, InsufficientCidrBlocks, enough free cidr blocks, does not have enough IP addresses,
      no free addresses, no more available IP addresses in, exceeds IPs available]
    capture: '(\d+\.\d+\.\d+\.\d+/\d+)|\b(subnet-[0-9a-f]{8,})|/subnets/([\w.-]+)'
    quote: message
    examples: "InsufficientFreeAddressesInSubnet: There are not enough free addresses in subnet 'subnet-0a1b2c3d4e' to satisfy the requested number of
      instances."
    lookAlikes: 'dnsmasq[70]: no free addresses in the range of br0'

- reason: InsufficientCapacity
  stage: Launch
  meaning: 'The cloud has no such machine to give: the size, zone or spot pool is exhausted, or is not offered to this subscription.'
  confirm: Check `az vm list-skus -l REGION --size SIZE --all`, or `aws ec2 describe-instance-type-offerings`.
  fix:
    default: Let the pool choose among more machine sizes, zones and capacity types. One miss mends itself, as the provisioner tries another offering.
    kubeadm: Choose another vmSize (or instanceType) in the machine template, or another failure domain. Cluster API only tries the same one again.
  writers: *launchers
  info: true
  traits: replaceable
  blocks: launched
  rules:
  - name: azure-allocation
    says: Azure has no capacity for this VM size here
    phrases: [SkuNotAvailable, AllocationFailed, AllocationFailure, OverconstrainedAllocation, OverconstrainedZonalAllocation, unable to allocate resources,
      is currently not available in location, requested SKU is unavailable, Capacity Restrictions, NotAvailableForSubscription,
      is not allowed in your subscription in location, Allocation failed., VMSizeNotAvailable, requested VM size is not available,
      not available in the current region, sufficient capacity for the requested VM, is only allowed in zones]
    # The last two are rows of `az vm list-skus`.
    except: [CIDR, vmap, page allocation, 'type: Zone, locations', 'type: Location, locations']
    capture: '(SkuNotAvailable|\w*AllocationFail\w+|Overconstrained\w+|Standard_\w+|only allowed in zones \[[\d ]*\])'
    quote: message
    examples: 'Code="ZonalAllocationFailed" Message="Allocation failed. We do not have sufficient capacity for the requested VM size in this zone."'
    lookAlikes: 'Normal  CIDRAllocationFailed  node/web-0'
  - name: aws-capacity
    says: EC2 has no capacity for this instance type here
    phrases: [InsufficientInstanceCapacity, UnfulfillableCapacity, InsufficientHostCapacity, InsufficientReservedInstanceCapacity, ReservationCapacityExceeded,
      SpotMaxPriceTooLow, no Spot capacity available, currently do not have sufficient, not supported in your requested Availability Zone,
      capacity-not-available, InsufficientCapacityOnOutpost, InsufficientVolumeCapacity, Unable to fulfill capacity, lower than the minimum required Spot]
    capture: '(Insufficient\w+Capacity|UnfulfillableCapacity)|\b([a-z]\w+\.(?:\d*x?large|medium|small|micro|metal))\b'
    examples: 'InsufficientInstanceCapacity: We currently do not have sufficient p4d.24xlarge capacity in the Availability Zone you requested'
    lookAlikes: "InsufficientInstanceCapacity: none in us-east-1a\nINFO launched nodeclaim"
  - name: no-offering
    says: The provisioner found no machine that it could launch
    strength: coded
    phrases: [insufficient capacity, InsufficientCapacityError, all requested instance types were unavailable, no instance types available,
      no offerings available, no capacity offerings are currently available, ZONE_RESOURCE_POOL_EXHAUSTED, cannot provision any more,
      placeholder-cannot-be-fulfilled]
    examples: 'InsufficientCapacityError: NodeClaim web-x event: all requested instance types were unavailable during launch'
    lookAlikes: "insufficient capacity, all requested instance types were unavailable\nINFO launched nodeclaim"

- reason: CloudPolicyDenied
  stage: Launch
  meaning: An Azure policy, a resource lock, a deny assignment or a service control policy refuses the resource.
  confirm: The error names the policy. Find the refused request in the Azure activity log or in CloudTrail.
  fix: Make the launch comply (tags, encryption, sizes or metadata options in the NodeClass), or ask the policy's owner for an exemption. Granting a role does
    not help.
  writers: *launchers
  info: true
  traits: permanent
  explains: [CloudPermissionDenied, InsufficientCapacity, NodeClassNotReady]
  rules:
  - name: policy
    says: A policy or lock refuses a cloud resource that the node needs
    phrases: [RequestDisallowedByPolicy, disallowed by policy, RequestDisallowedByAzure, ScopeLocked, scope(s) are locked, DenyAssignmentAuthorizationFailed,
      because of the deny assignment, service control policy, resource control policy, declarative policy, because of policy violation, PolicyViolation,
      explicit deny in a service, AmbiguousPolicyEvaluationPaths, 'required by policies:']
    # No launch depends on these calls.
    except: &sideCalls [pricing, sqs, interruption, SpotPriceHistory, garbagecollection, ResourceHealth]
    capture: '(RequestDisallowedBy\w+|ScopeLocked)|perform: ([\w:]+)|policy(?:Assignment|Definition)":\{"name":"([^"]+)|policyAssignments/([\w-]+)'
    quote: message
    examples: "ScopeLocked: The scope 'nodes' cannot perform write operation because following scope(s) are locked: 'nodes'."
    lookAlikes: 'updating pricing, AccessDeniedException: not authorized to perform: pricing:GetProducts with an explicit deny in a service control policy'
  - name: decoded-deny
    says: A statement of an IAM or organization policy denies the launch
    phrases: explicitDeny
    regexp: 'explicitDeny\W+true'
    capture: 'statementId\W+([\w-]+)'
    examples: '{"allowed":false,"explicitDeny":true,"matchedStatements":{"items":[{"statementId":"RequireCostTag","effect":"DENY"}]}}'
    lookAlikes: '{"allowed":true,"explicitDeny":false,"matchedStatements":{"items":[]}}'

- reason: CloudPermissionDenied
  stage: Launch
  meaning: The provisioner gets no token, lacks a role, or cannot use a key or an identity that the launch needs.
  confirm: The error names the action and the scope. On AWS, `aws sts decode-authorization-message` decodes the rest.
  fix:
    default: Grant the provisioner's identity that action on that scope, and the use of any encryption key or node identity that the launch names.
    azure: Assign the provisioner's identity a role with that action on that scope (`az role assignment create`). A subnet outside the node resource group
      needs Network Contributor.
    aws: Add that action to the provisioner's IAM role, and check that the conditions of its policy match the cluster's tags and the node role that it passes.
    eks-auto-mode: Add that action to the cluster's IAM role, which needs AmazonEKSComputePolicy and sts:TagSession in its trust policy. Tags of your own in
      the NodeClass need a further policy.
  writers: *launchers
  info: true
  traits: permanent
  explains: [InsufficientCapacity, NodeClassNotReady, ImageUnavailable]
  rules:
  - name: azure-role
    says: Azure refuses the provisioner's identity
    phrases: [AuthorizationFailed, does not have authorization to perform, does not have permission to perform, InvalidAuthenticationToken,
      LinkedAccessCheckFailed]
    except: *sideCalls
    capture: '(\w*AuthorizationFailed)|(?:authorization|not have permission) to perform action(?:\(s\))? ''([^'']+)'
    quote: message
    examples: "LinkedAuthorizationFailed: The client 'c1' does not have permission to perform action 'Microsoft.Network/virtualNetworks/subnets/join/action'
      on the linked scope"
    lookAlikes: "kubelet[812]: failed to get instance: AuthorizationFailed: The client 'c1' does not have authorization to perform action"
  - name: azure-disk-key
    says: Azure may not use the key that encrypts the machine's disk
    phrases: [KeyVaultAccessForbidden, KeyVaultAccessTokenCannotBeAcquired, KeyVaultKeyDisabled, KeyVaultKeyNotEnabled, to enable encryption at rest]
    # The same code refuses a vault that holds a VM's secrets.
    except: /secrets/
    refines: no-token
    capture: '\b(KeyVault[A-Z]\w+)|encryption set ''(?:[^'']*/)?([\w.-]+)'
    quote: message
    fix: Let the identity of the disk encryption set get, wrap and unwrap the key, as the role Key Vault Crypto Service Encryption User does. Check that the
      key is enabled and has not expired, and that the vault admits trusted Microsoft services.
    examples: 'Code="KeyVaultAccessForbidden" Message="Unable to access key vault resource to enable encryption at rest."'
    lookAlikes: 'Code="KeyVaultAccessForbidden" Message="Key Vault https://shop.vault.azure.net/secrets/winrm is not enabled for deployment."'
  - name: no-token
    says: The provisioner gets no token for the cloud's API
    phrases: [AADSTS~, failed to acquire a token, Credential authentication failed, WebIdentityErr, AssumeRoleWithWebIdentity, InvalidClientTokenId,
      security token included in the request is, InvalidIdentityToken]
    with: [AADSTS~, fail~, err~, invalid, expired, denied, not authorized]
    except: *sideCalls
    capture: '(AADSTS\d+|\w+Credential\b|WebIdentityErr|InvalidClientTokenId|InvalidIdentityToken)'
    fix: &ownIdentity
      default: Mend the provisioner's own credentials. Check the identity that its service account names, and that the identity trusts that service account
        and the cluster's issuer.
      azure: Mend the provisioner's own identity. Check the client ID on its service account, the federated credential's issuer and subject, or the expiry of
        its secret.
      aws: Mend the provisioner's own identity. Check the role on its service account or its pod identity association, and the role's trust policy.
    examples:
    - 'listing load balancers: DefaultAzureCredential: failed to acquire a token.'
    - 'WebIdentityErr: failed to retrieve credentials, caused by: AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity'
    lookAlikes: '"Action": "sts:AssumeRoleWithWebIdentity",'
    refines: [aws-permission]
  - name: no-credentials
    says: The provisioner has no credentials for the cloud's API
    writers: provisioner
    phrases: [NoCredentialProviders, failed to refresh cached credentials, no EC2 IMDS role found]
    except: *sideCalls
    fix: *ownIdentity
    examples: '{"level":"ERROR","logger":"controller","message":"ec2 api connectivity check failed","error":"failed to refresh cached credentials"}'
    lookAlikes: 'nodeadm[700]: failed to refresh cached credentials, no EC2 IMDS role found'
  - name: aws-permission
    says: AWS refuses the provisioner's identity
    phrases: [UnauthorizedOperation, not authorized to perform, AuthFailure, 'authorized to call ec2:', api error AccessDenied, OptInRequired, AuthCheckFailed,
      not authorized to use launch template]
    except: *sideCalls
    capture: '(UnauthorizedOperation|AuthFailure[\w.]*|OptInRequired)|perform: ([\w:]+)'
    examples:
    - 'creating fleet, AccessDenied: User: arn:aws:sts::1:assumed-role/karpenter/1 is not authorized to perform: iam:PassRole on resource:
      arn:aws:iam::1:role/Node'
    - 'You are not authorized to use launch template: web'
    lookAlikes: 'updating pricing, AccessDeniedException: User is not authorized to perform: pricing:GetProducts'
  - name: spot-service-role
    says: The account has no service-linked role for EC2 Spot, and the provisioner may not create it
    phrases: [SpotSLRCreationFailed, permission to create the service-linked role, ServiceLinkedRoleCreationNotPermitted]
    refines: [aws-permission]
    fix: 'Create the role once for the account: `aws iam create-service-linked-role --aws-service-name spot.amazonaws.com`.'
    examples: 'with fleet error(s), AuthFailure.ServiceLinkedRoleCreationNotPermitted: The provided credentials do not have permission to create the
      service-linked role'
    lookAlikes: 'cloud-init[900]: ServiceLinkedRoleCreationNotPermitted is expected here'
  - name: kms-key
    says: The launch may not use the key that encrypts the machine's disk
    phrases: [InvalidKMSKey, KMS key provided is in an incorrect state, Client.InternalError, Client error on launch, inaccessible AWS KMS key,
      inaccessible KMS key]
    explains: [InstanceNotRunning, InstanceNotFound]
    fix: "In the key policy, let the provisioner's role, or the Auto Scaling or Spot service role, use the KMS key: kms:CreateGrant, Decrypt,
      GenerateDataKeyWithoutPlaintext and ReEncrypt*. Check that the key is enabled."
    examples: '"Message": "Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state"'
    lookAlikes: 'E0203 10:00:01.100000 1 driver.go:12] could not attach the volume of a pod: InvalidKMSKey.InvalidState'

- reason: CloudThrottled
  stage: Launch
  meaning: The cloud's API rate limit refuses the launch.
  confirm: Look for status 429 or RequestLimitExceeded in the provisioner's log, and for the busiest caller in the cloud's audit log.
  fix: Find what else calls this API in the subscription or account and slow it down, or ask for a higher limit. A brief spell mends itself.
  writers: *launchers
  traits: [transient, replaceable]
  blocks: launched
  explains: [InsufficientCapacity, NodeClassNotReady]
  rules:
  - name: throttled
    says: The cloud throttles the provisioner's requests
    strength: coded
    phrases: [RequestLimitExceeded, Request limit exceeded, TooManyRequests, too many requests have been received, RequestsThrottled, ThrottlingException,
      StatusCode=429, 'StatusCode: 429', RESPONSE 429, RequestThrottled, azure cloud provider throttled, azure cloud provider rate limited,
      the call rate limit, request is being throttled, Rate exceeded, Status=429, api error Throttling, failed to get rate limit token,
      Number of write requests for, Number of read requests for, reached the rate limit]
    except: [*sideCalls, pull~, when calling the Describe, evict~]
    capture: '(RequestLimitExceeded|TooManyRequests|\w*RequestsThrottled)|operationGroup": ?"(\w+)'
    quote: message
    examples: 'creating fleet request, api error RequestLimitExceeded: Request limit exceeded.'
    lookAlikes: 'toomanyrequests: You have reached your pull rate limit.'

- reason: ImageUnavailable
  stage: Launch
  meaning: The node image is missing, or does not fit the machine type.
  confirm: Look the image up with `az vm image show`, `az sig image-version show` or `aws ec2 describe-images`, in the launch's region.
  fix: Select an image that exists in this region for this Kubernetes version, and that suits the machine's architecture and generation.
  writers: *launchers
  traits: permanent
  explains: [NodeClassNotReady, InsufficientCapacity]
  rules:
  - name: azure-image
    says: The node image is missing, or does not suit the machine
    phrases: [ImageNotFound, no VM image found, failed to get default image, failed to get VM image, unable to find image, platform image,
      is not available in region, cannot boot Hypervisor Generation, cannot boot with OS image, ImageVersionDeprecated, MarketplacePurchaseEligibilityFailed,
      not accepted the legal terms, VMMarketplaceInvalidInput, imageReference is invalid, no compatible images found, 'Artifact: VMImage was not found',
      NodeImageVersion not found, InvalidGalleryImageRef~, only supports a CPU Architecture, not supported for the provided image, InvalidImageReference,
      ImagesNotFound, did not match any Images, SIGRequiredForFIPS, ResourcePurchaseValidationFailed, requires Plan information, ImageBlobNotFound,
      is not replicated]
    except: [locally, pull~]
    capture: '(\w*ImageNotFound)|(Standard_\w+)|images/([\w.-]+/versions/[\w.]+)'
    quote: message
    examples: 'GalleryImageNotFound: The gallery image /galleries/g/images/ubuntu/versions/1.2.3 is not available in westus region.'
    lookAlikes: "Unable to find image 'busybox:latest' locally"
  - name: aws-image
    says: The AMI is missing, or does not suit the instance type
    phrases: [InvalidAMIID, AMINotFound, no amis exist, did not match any AMIs, no instance types satisfy requirements of amis, Not authorized for image~,
      not authorized for AMI, failed to discover any AMIs, failed to discover AMIs, does not match the architecture, found no AMIs, failed to find ami,
      UnsupportedAlias, unable to determine AMI, AMI with an architecture, AMIAuthorizationFailure, AMI used for instance launch, AMIsReady=False,
      no AMIs found, unable to find AMI]
    refines: [aws-permission, bad-request]
    capture: '\b(ami-[0-9a-f]{8,})'
    fix: Select an AMI that exists in this region and is shared with this account, for this Kubernetes version and the instance types' architecture. AL2 has
      none after 1.32.
    examples:
    - "InvalidAMIID.NotFound: The image id '[ami-0123456789abcdef0]' does not exist"
    - 'getting amis, failed to discover AMIs for alias "al2023@v1"'
    - 'with fleet error(s), AuthFailure: Not authorized for images: [ami-0123456789abcdef0]'
    lookAlikes: '{"level":"DEBUG","logger":"controller","message":"no AMIs found in the cache"}'
  - name: aws-image-parameter
    says: No AMI is published under the name that the provisioner looks up
    phrases: /aws/service/
    with: [ParameterNotFound, not found]
    capture: '(/aws/service/[\w./-]+)'
    examples: 'getting ssm parameter "/aws/service/eks/optimized-ami/1.33/amazon-linux-2/recommended/image_id", ParameterNotFound'
    lookAlikes: '"message":"discovered ssm parameter","parameter":"/aws/service/eks/optimized-ami/1.33/image_id"'

- reason: NodeClassNotReady
  stage: Launch
  meaning: The NodeClass is missing, or has not resolved its subnets, security groups, images or role.
  confirm: '`kubectl describe` of the NodeClass shows the condition that is not True.'
  fix: "Check the pool's nodeClassRef, then `kubectl describe` the NodeClass and mend the condition that is not True. If it has no status at all, check that
    Karpenter's CRDs match its version."
  writers: *launchers
  info: true
  traits: [permanent, transient]
  blocks: nodeclass-ready
  rules:
  - name: nodeclass-unresolved
    says: The NodeClass cannot resolve something that a launch needs
    phrases: [no subnets found, no subnets matched, no subnets exist, SubnetsNotFound, did not match any Subnets, SecurityGroupsNotFound,
      did not match any SecurityGroups, no security groups exist, no security groups are present, no security groups found, Failed to resolve subnets,
      Failed to resolve security groups, Failed to resolve instance profile, Failed to detect the cluster CIDR, PlacementGroupNotFound,
      PlacementGroupResolutionFailed, TagValidationFailed, SubnetResolutionFailed]
    fix: Make the NodeClass's selector or ID match a resource that exists, usually by tagging the subnets or security groups. `kubectl describe` of the
      NodeClass shows what it found.
    examples: 'SubnetsReady=False SubnetsNotFound: SubnetSelector did not match any Subnets'
    lookAlikes: "no subnets found\nStatus condition transitioned, Type: Ready, Status: False -> True"
  - name: nodeclass-not-ready
    says: The NodeClass is missing or not ready
    strength: coded
    phrases: [NodeClassNotReady, NodeClassNotFound, NodeClassReadinessUnknown, NodeClassTerminating, ~class not ready, ~class is not ready, ~class readiness,
      NodeClassReady=False, resolving node class, resolving nodeclass, resolving ec2nodeclass, resolving aksnodeclass, Failed resolving NodeClass,
      NodeClass not found, resolving node template]
    capture: 'NodeClass[\w.]* "([\w.-]+)" not found'
    examples:
    - 'resolving node class, AKSNodeClass.karpenter.azure.com "gpu" not found'
    - 'launching nodeclaim, resolving ec2nodeclass, object is awaiting reconciliation'
    lookAlikes: "NodeClassReady=False NodeClassNotReady\nINFO launched nodeclaim"
  - name: nodeclass-unreconciled
    says: The NodeClass is missing or not ready
    strength: coded
    phrases: [has not been reconciled, is in Ready=Unknown, is terminating]
    with: [~NodeClass, node class]
    examples: 'EC2NodeClass "web" has not been reconciled against the latest spec'
    lookAlikes: 'namespace "shop" is terminating'
  - name: nodeclass-listed
    says: A NodeClass is listed as not ready
    strength: vague
    writers: [cluster, unknown]
    phrases: [' False ', ' Unknown ']
    # Every NodeClass is Unknown for its first seconds.
    regexp: &classRow '^\s*(?:\S+/)?([\w.-]+) +(?:False +\d|Unknown +\d+[mhdy])'
    check: in-nodeclass-table
    capture: *classRow
    examples: "$ kubectl get ec2nodeclasses\nNAME   READY   AGE\nweb    False   3d"
    lookAlikes: "$ kubectl get clusterissuers\nNAME   READY   AGE\nweb    False   3d"
  - name: nodeclass-pending
    says: The NodeClass is not ready, and waits on these conditions
    strength: symptom
    phrases: [SubnetsReady=Unknown, SecurityGroupsReady=Unknown, InstanceProfileReady=Unknown, AMIsReady=Unknown, ImagesReady=Unknown,
      ValidationSucceeded=Unknown]
    capture: '(\w+Ready|ValidationSucceeded)=Unknown'
    examples: 'Ready=Unknown ReconcilingDependents: InstanceProfileReady=Unknown'
    lookAlikes: "Message: SubnetsReady=Unknown\nStatus condition transitioned, Type: Ready, Status: Unknown -> True"
  - name: pool-ignored
    says: Karpenter ignores a NodePool, as its NodeClass is not ready
    strength: vague
    phrases: ['ignoring nodepool, not ready', SubnetsReady=False, SecurityGroupsReady=False, InstanceProfileReady=False, ImagesReady=False,
      ValidationSucceeded=False, KubernetesVersionReady=False, CapacityReservationsReady=False, PlacementGroupReady=False]
    examples: '{"level":"ERROR","message":"ignoring nodepool, not ready","NodePool":{"name":"web"}}'
    lookAlikes: "ignoring nodepool, not ready\nINFO launched nodeclaim"

- reason: ClaimRejected
  stage: Launch
  meaning: The API server or Karpenter refuses the NodeClaim, so none exists to describe.
  confirm: Karpenter's log shows `creating node claim` with the field at fault.
  fix: Remove the label or requirement from the NodePool, or from the selectors and affinities of the pods that wait. After an upgrade, check that Karpenter's
    CRDs match its version.
  writers: *launchers
  traits: permanent
  rules:
  - name: claim-invalid
    says: The API server refuses the NodeClaim
    phrases: [creating node claim, creating nodeclaim, NodeClaim.karpenter.sh, The NodeClaim, Machine.karpenter.sh, nodeclaims.karpenter.sh,
      'creating machine,', NodePool.karpenter.sh, The NodePool]
    with: [is invalid, denied the request, denied request, failed calling webhook, is forbidden]
    except: [status.conditions, cannot list, cannot watch, finalizer~]
    capture: '(label (?:domain )?"[^"]+" is restricted)'
    examples: 'creating node claim, NodeClaim.karpenter.sh "web-x" is invalid: spec.requirements: Too many: 104: must have at most 100 items'
    lookAlikes: 'nodeclaims.karpenter.sh "web-x" not found'
  - name: label-restricted
    says: Karpenter refuses a restricted label
    phrases: is restricted
    with: label
    except: ['rule:', x-kubernetes-validations]
    examples: 'validating nodepool, label kubernetes.io/hostname is restricted; specify a well known label'
    lookAlikes: access to this system is restricted

- reason: LaunchFailed
  stage: Launch
  meaning: The cloud refused the launch with an error that has no reason of its own. The message carries its code.
  confirm: Find the failed request in the Azure activity log or in CloudTrail.
  fix:
    default: Correct what the cloud's error names, in the NodeClass or the machine template. The cloud's audit log has the whole error.
    azure: Correct what Azure's error names, in the NodeClass, the node pool or the machine template. `az monitor activity-log list --status Failed` has the
      whole error.
    aws: Correct what EC2's error names, in the NodeClass or the launch template. CloudTrail's CreateFleet or RunInstances event has the whole error.
  writers: *launchers
  traits: transient
  blocks: launched
  rules:
  - name: bad-request
    says: EC2 refuses the request itself
    strength: coded
    phrases: [InvalidBlockDeviceMapping, InvalidParameter~, InvalidLaunchTemplate~, InvalidSubnetID, InvalidGroup., InvalidKeyPair., InvalidSnapshot.]
    with: [fleet error, UnfulfillableCapacity]
    # EC2 Fleet then reports a lack of capacity too.
    refines: [aws-capacity, no-offering]
    capture: &cloudErrorCode '(?:ERROR CODE: |Code="|\(?Code: |"code": ?"|api error |error\(s\), |State/failed/)([A-Z][\w.]+)'
    examples: 'with fleet error(s), InvalidParameterValue: bad tag; UnfulfillableCapacity: none'
    lookAlikes: "with fleet error(s), InvalidLaunchTemplateName.NotFoundException\nINFO launched nodeclaim"
  - name: launch-error
    says: The launch failed
    strength: vague
    phrases: ['ERROR CODE: ', with fleet error, LaunchFailed, launching nodeclaim, launching machine, 'launching node,', creating instance,
      CreateInstanceFailed, AsyncProvisioningError, creating virtual machine, Could not launch, Launching a new EC2 instance, Launching EC2 instance failed,
      failed to create AWSMachine instance, failed to run instance, failed to create or update resource, failed to reconcile AzureMachine,
      Failed to increase capacity, FailedToScaleUpGroup, virtualMachineScaleSetsClient., Client#CreateOrUpdate, failed to increase node group,
      VMProvisionFailed, InstanceProvisionFailed, failed to create or update. err, failed to create VM, unable to create machine,
      AsgInstanceLaunchFailures,
      Ec2SubnetInvalidConfiguration, Ec2LaunchTemplateInvalidConfiguration, Ec2LaunchTemplateVersionMismatch, Ec2LaunchTemplateNotFound,
      Ec2SecurityGroupNotFound, Ec2SubnetNotFound, IamInstanceProfileNotFound, IamNodeRoleNotFound, AutoScalingGroupInvalidConfiguration, creating fleet,
      SecurityGroupSubnetVPCMismatch, InstanceProfileNameInvalid, is not supported for VM size, InvalidTemplateDeployment, ProvisioningState/failed/,
      InvalidParameter~, InvalidBlockDeviceMapping, InvalidLaunchTemplate~, InvalidSubnetID, InvalidGroup.NotFound, InvalidResourceReference,
      SubscriptionNotRegistered, MissingSubscriptionRegistration, ReadOnlyDisabledSubscription, VMSizeDoesntSupport, NetworkingInternalOperationError,
      InternalExecutionError, FreeTierIneligible, PendingVerification, LaunchTemplateNotFound, InstanceTypeResolutionFailed, InvalidKeyPair., InvalidSnapshot.,
      OperationPreempted]
    with: [fail~, error~, invalid, could not, Code=]
    except: [*sideCalls, is not done]
    unless: gave-up
    capture: *cloudErrorCode
    quote: message
    detail: cut-error
    examples: "ERROR CODE: PropertyChangeNotAllowed\n{\n\"message\": \"Changing property 'osProfile.customData' is not allowed.\""
    lookAlikes: '{"level":"DEBUG","message":"creating virtual machine aks-web-x"}'
  - name: terminal-error
    says: Cluster API's provider has given up on the machine
    strength: vague
    info: true
    traits: permanent
    phrases: reconcile error that cannot be recovered occurred
    with: [AzureMachine~, AzureManagedMachinePool, VM SKU]
    except: [extension, ExitCode]
    refines: [launch-error]
    examples: 'Failure Message: failed to reconcile AzureMachine service virtualmachine: reconcile error that cannot be recovered occurred: vm size
      Standard_B1s does not support ephemeral os. Object will not be requeued'
    lookAlikes: 'failed to reconcile AzureCluster: reconcile error that cannot be recovered occurred: no such zone'
  - name: azure-error
    says: Azure refused to create the machine
    strength: vague
    phrases: [DeploymentFailed, ResourceDeploymentFailure, ResourceOperationFailure, 'Original Error: ', Code=]
    with: message
    except: [*sideCalls, NodeCreationFailure, ExitCode, rpc error, kubelet, StatusCode=404]
    regexp: *cloudErrorCode
    unless: gave-up
    capture: *cloudErrorCode
    examples: 'Code="NetworkInterfaceCountExceeded" Message="The machine has too many network interfaces."'
    lookAlikes: 'Issue(Code=NodeCreationFailure, Message=Instances failed to join the kubernetes cluster)'
  - name: aks-refusal
    says: AKS refused the cluster or its node pool
    strength: vague
    phrases: [code, 'with error: ']
    regexp: &aksCode '(?:"code": ?"|Code="|\(?Code: |with error: )((?:[A-Z]+[a-z]+){2,}[A-Z]*)\b'
    # Only AKS adds a subcode.
    near: [~ating Kubernetes Cluster, Kubernetes Cluster Name, ~ating Agent Pool, ~ating Node Pool, az aks, subcode]
    except: [ResourceNotFound, ExitCode]
    refines: [launch-error, azure-error, azure-error-body]
    unless: gave-up
    capture: *aksCode
    quote: message
    examples: "$ az aks nodepool add -n web\nCode: VnetSubnetNotFound\nMessage: The subnet does not exist."
    lookAlikes: "$ az storage account create -n web\nCode: StorageAccountAlreadyTaken\nMessage: The name is in use."
  - name: azure-error-body
    says: Azure refused to create the machine
    strength: vague
    phrases: code
    # A status's code holds a slash, and an error's is CamelCase.
    regexp: '^\s*(?:"code": ?"|\(?Code: )(?:[A-Z]+[a-z]+){2,}[A-Z]*[")]?,?\s*$'
    except: [NodeCreationFailure, ResourceNotFound, EntityNotFound]
    near: [virtual machine~, VM size, OS disk, scale set, node pool, agent pool, agentpool, LaunchFailed, Launched, virtualMachine~]
    unless: gave-up
    capture: *cloudErrorCode
    quote: message
    examples: "{\n  \"code\": \"OSDiskSizeTooSmall\",\n  \"message\": \"The OS disk of the virtual machine is smaller than its image.\"\n}"
    lookAlikes: "{\n  \"code\": \"StorageAccountAlreadyTaken\",\n  \"message\": \"The name is in use.\"\n}"
  - name: az-error
    says: Azure refused to create the machine
    strength: vague
    phrases: [VM size, Virtual Machine size, OS disk, disk size, scale set, node pool, agent pool, agentpool, zone(s), VM SKU]
    regexp: &azCode '^(?:ERROR: )?\(((?:[A-Z]+[a-z]+){2,})\) '
    unless: gave-up
    capture: *azCode
    examples: "(AvailabilityZoneNotSupported) The zone(s) '2' for resource 'web' is not supported."
    lookAlikes: '(optional) Choose a VM size.'
  - name: launch-condition
    says: The launch failed
    strength: symptom
    inspect: launch-condition
