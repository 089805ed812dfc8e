---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: diagnoses.nodeclaim-doctor.io
spec:
  group: nodeclaim-doctor.io
  names:
    kind: Diagnosis
    listKind: DiagnosisList
    plural: diagnoses
    singular: diagnosis
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.reason
      name: Reason
      type: string
    - jsonPath: .spec.owner.name
      name: Pool
      type: string
    - jsonPath: .status.claims
      name: Claims
      type: integer
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.changed
      name: Changed
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.finding.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Diagnosis is the record of one incident: the claims of one owner that failed for one cause.
          It outlives them. Its status is no subresource, so that one write makes a whole record
          and a backup restores it whole.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: DiagnosisSpec identifies an incident.
            properties:
              openedAt:
                description: OpenedAt is when the first failure was recorded.
                format: date-time
                type: string
              owner:
                description: Owner is what the failed claims belong to, such as a
                  NodePool.
                properties:
                  apiVersion:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                  uid:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
              reason:
                description: Reason is the cause that they share.
                type: string
            required:
            - openedAt
            - owner
            - reason
            type: object
          status:
            description: DiagnosisStatus is what is known of an incident.
            properties:
              acknowledgedAt:
                description: AcknowledgedAt is when the controller saw that a person
                  has the incident in hand.
                format: date-time
                type: string
              acknowledgedBy:
                description: AcknowledgedBy is the value of that person's annotation.
                type: string
              brake:
                description: Brake tells of the owner's brake. It is absent unless
                  that was on during the incident.
                properties:
                  appliedAt:
                    description: AppliedAt is when it was applied.
                    format: date-time
                    type: string
                  automatic:
                    description: Automatic is whether the controller applied it, and
                      not a person.
                    type: boolean
                  canaries:
                    description: Canaries counts the claims that were made to see
                      whether nodes join again.
                    format: int32
                    type: integer
                  message:
                    description: Message says how to release it, or why it was released.
                      It is for people, and its wording may change.
                    type: string
                  nextCanaryAt:
                    description: NextCanaryAt is the earliest that the next one goes.
                      It is absent when none will.
                    format: date-time
                    type: string
                  releasedAt:
                    description: ReleasedAt is when it was released.
                    format: date-time
                    type: string
                required:
                - appliedAt
                - message
                type: object
              changed:
                description: Changed says how FirstFailed differs from LastJoined,
                  and whether only one zone or instance type fails.
                type: string
              claims:
                description: Claims counts the claims that failed.
                format: int32
                type: integer
              closedAt:
                description: ClosedAt is when the state left Ongoing.
                format: date-time
                type: string
              evidence:
                description: Evidence is the redacted evidence of one claim, as a
                  gzipped evidence bundle.
                format: byte
                type: string
              finding:
                description: Finding is the cause of an incident, as found on one
                  of its claims.
                properties:
                  claim:
                    description: Claim is the claim that the finding and the evidence
                      come from.
                    type: string
                  confidence:
                    description: Confidence is "certain" or "likely".
                    type: string
                  fix:
                    type: string
                  message:
                    type: string
                  stage:
                    description: Stage is a step on a node's way into the cluster.
                    type: string
                required:
                - claim
                - message
                type: object
              firstFailed:
                description: FirstFailed is what the first failed claim was made from.
                properties:
                  classRevision:
                    description: ClassRevision identifies the NodeClass, or the infrastructure
                      template, as it was then.
                    type: string
                  image:
                    type: string
                  kubeletVersion:
                    type: string
                  kubernetesVersion:
                    type: string
                  poolRevision:
                    description: PoolRevision identifies the owner's template as it
                      was then.
                    type: string
                  providerVersion:
                    description: ProviderVersion is the version of the Karpenter provider.
                    type: string
                type: object
              firstSeen:
                description: FirstSeen is when the first failed claim was created.
                format: date-time
                type: string
              instanceTypes:
                description: InstanceTypes are the instance types of the failed claims.
                items:
                  type: string
                maxItems: 16
                type: array
              joinedAgain:
                description: JoinedAgain is the first claim like the failed ones that
                  joined after the Warning.
                properties:
                  at:
                    format: date-time
                    type: string
                  claim:
                    type: string
                required:
                - at
                - claim
                type: object
              lastJoined:
                description: LastJoined is what the owner's last claim that joined
                  before it was made from.
                properties:
                  classRevision:
                    description: ClassRevision identifies the NodeClass, or the infrastructure
                      template, as it was then.
                    type: string
                  image:
                    type: string
                  kubeletVersion:
                    type: string
                  kubernetesVersion:
                    type: string
                  poolRevision:
                    description: PoolRevision identifies the owner's template as it
                      was then.
                    type: string
                  providerVersion:
                    description: ProviderVersion is the version of the Karpenter provider.
                    type: string
                type: object
              lastSeen:
                description: LastSeen is when a claim was last seen failing.
                format: date-time
                type: string
              laterCause:
                description: LaterCause is the Diagnosis, as in namespace/name, of
                  the latest cause that was found after this one had paged.
                type: string
              latestClaims:
                description: LatestClaims names the last few of them, oldest first.
                items:
                  type: string
                maxItems: 10
                type: array
              ledger:
                description: Ledger is the controller's own bookkeeping, by which
                  a restart counts no claim twice.
                format: byte
                type: string
              machineTimeWasted:
                description: MachineTimeWasted sums how long their machines ran without
                  serving.
                type: string
              outage:
                description: Outage names the outage that has paged for these claims.
                  Its other causes, and other pools that it struck, have the same.
                type: string
              state:
                description: State is Ongoing, Resolved or Inactive.
                type: string
              warnedAt:
                description: WarnedAt is when the owner last got a Warning that names
                  this record.
                format: date-time
                type: string
              zones:
                description: Zones are the zones of the failed claims.
                items:
                  type: string
                maxItems: 16
                type: array
            required:
            - claims
            - finding
            - firstFailed
            - firstSeen
            - lastSeen
            - machineTimeWasted
            - state
            type: object
        required:
        - spec
        - status
        type: object
    served: true
    storage: true
    subresources: {}
