# Set this where the cloud runs Karpenter for you: aks-nap, aks-automatic or eks-auto-mode.
# It decides each value below that is "auto", and a value that you set wins: see docs/platforms.md.
platform: ""

image:
  # Required. No image is published yet: build and push one with `make image IMAGE=<repository> PUSH=true`.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  # As sha256:..., it is used instead of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Sources are the kinds of object that are watched. Each brings only its own RBAC.
karpenter:
  enabled: true
  # Where Karpenter's Deployment is, whose image tells the provider's version. It must exist.
  # "" reads no Deployment. auto is kube-system, or "" with a platform.
  namespace: auto
clusterAPI:
  enabled: false

# Clouds are where machines are read.
azure:
  # auto is true, except on eks-auto-mode.
  enabled: auto
  # The scope, which is required. A VM outside it gets no call.
  subscriptionID: ""
  resourceGroups: []
  # The value of the VMs' karpenter.azure.com_cluster tag. Required with the Karpenter source.
  clusterName: ""
  # workload-identity, managed-identity or service-principal.
  credential: workload-identity
  # Required, except for a system-assigned managed identity.
  clientID: ""
  # Required for a service principal. Workload identity defaults to the cluster's tenant.
  tenantID: ""
  # The Secret, in the release's namespace, that holds a service principal's secret.
  clientSecret:
    name: ""
    key: clientSecret
  # public, usgovernment or china.
  cloud: public
  # For a cloud that is none of those.
  resourceManagerEndpoint: ""
  authorityHost: ""
  # The version of the Compute API, such as 2025-04-01, for a cloud that does not serve the controller's default.
  apiVersion: ""
  # The ConfigMap, in the release's namespace, that holds further CA certificates to trust.
  caBundle:
    name: ""
    key: ca.crt
  # false runs nothing on a VM, and works under the read-only role. auto is true, except on aks-automatic.
  runCommand: auto
aws:
  # auto is false, except on eks-auto-mode.
  enabled: auto
  # The scope, which is required. An instance outside it is not read.
  region: ""
  clusterName: ""
  # pod-identity or irsa.
  credential: pod-identity
  # Required for irsa.
  roleARN: ""
  endpoint: ""
  # false runs nothing on an instance, and reads only its state and console. auto is true, except on eks-auto-mode.
  runCommand: auto

# Each is the flag of the same name: see docs/controller.md.
controller:
  # Empty lets each pool's usual join time decide.
  stuckAfter: ""
  uninitializedAfter: 10m
  registrationTimeout: 15m
  # 0s gives each kind of cause its own wait: see docs/alerting.md.
  pageAfter: 0s
  neverPage: []
  retention: 168h
  maxDiagnoses: 200
  maxConcurrentCommands: 25
  maxCommandsPerHour: 120
  cloudCallsPerSecond: 10
  logLevel: info

# Your own rules, as file names with the text of each file: see docs/rules.md. A change restarts the pods.
# To read one from disk: --set-file 'rules.ours\.yaml=ours.yaml'
rules: {}

# Stops the launches of a NodePool whose nodes do not join: see docs/brake.md.
brake:
  # true lets the controller patch NodePools and Nodes, and create and delete NodeClaims.
  # It brakes only a pool that also has the annotation nodeclaim-doctor.io/auto-brake=true.
  enabled: false

# `helm test` has the controller read one healthy machine, to prove the install: see docs/rehearsal.md.
rehearsal:
  # false leaves the test hook out.
  enabled: true
  # What to read, such as nodepool/default. Empty picks a healthy one.
  target: ""
  # true also sends a page that is marked as a test.
  testPage: false

crd:
  # false leaves the Diagnosis CRD to you, or to another release.
  install: true

# See docs/alerting.md. The first two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  # azmonitoring.coreos.com/v1 for the managed Prometheus of Azure Monitor.
  apiVersion: monitoring.coreos.com/v1
  interval: 30s
  labels: {}
  # As in a ServiceMonitor's endpoint.
  relabelings: []
  metricRelabelings: []
prometheusRule:
  enabled: false
  labels: {}
  # Labels on every alert.
  alertLabels:
    severity: warning
  # The severity of single alerts, such as NodeClaimDoctorIncident: critical.
  # NodeClaimDoctorTestPage follows NodeClaimDoctorIncident unless it is named, and NodeClaimDoctorBrakeOn is info.
  severities: {}
  # Where the alerts' links lead: the URL of your own copy of the docs folder.
  runbookBaseURL: ""
grafanaDashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# A ClusterRole for people on call, named as the Deployment with -reader added: see docs/runbook.md.
readerRole:
  enabled: false
  # Who gets it, as in a ClusterRoleBinding: [{kind: Group, name: on-call}].
  subjects: []
  # true also lets them edit a Diagnosis, which acknowledging one needs.
  acknowledge: false

# Lets in only requests for metrics. Lets out only DNS, TCP 443 and 6443, and the credential's own endpoint.
networkPolicy:
  enabled: false
  # Who may read the metrics, as a NetworkPolicy's peers. Empty is anybody.
  metricsFrom: []
  # Further egress rules, as for a proxy or an API server on another port.
  extraEgress: []

# One replica works, and the others stand by.
replicas: 2
podDisruptionBudget:
  enabled: true
# It is needed most when no node joins and pods compete for those that are left.
priorityClassName: system-cluster-critical
# No CPU limit: throttling would only delay a diagnosis. GOMEMLIMIT is 90% of the memory limit.
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi
nodeSelector:
  kubernetes.io/os: linux
# auto tolerates CriticalAddonsOnly, except on aks-automatic.
tolerations: auto
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      # auto keeps the pods off Karpenter's nodes, whose failure they explain.
      # On aks-automatic and eks-auto-mode, which have no other nodes, it allows any.
      nodeSelectorTerms: auto
# Each gets the pods' label selector unless it has its own.
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
  - topologyKey: topology.kubernetes.io/zone
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
podLabels: {}
podAnnotations: {}
# Labels on every object, the pods included.
commonLabels: {}
# The name of the Deployment and most other objects. By default it is the release's name,
# with -nodeclaim-doctor added unless it holds that already.
fullnameOverride: ""
serviceAccount:
  # false uses one that you made and annotated yourself.
  create: true
  # The cloud's identity is bound to this name. It defaults to the Deployment's.
  name: ""
  annotations: {}
# Further variables of the container, such as HTTPS_PROXY.
env: []
# Further flags, each as --name=value. They come last, so they replace a flag of the chart's, or add to one that is a list.
extraArgs: []
extraVolumes: []
extraVolumeMounts: []
