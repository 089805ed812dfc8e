# Generated from charts/nodeclaim-doctor by make generate. DO NOT EDIT.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "nodeclaim-doctor"
  namespace: "nodeclaim-doctor"
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
spec:
  maxUnavailable: 1
  # A misconfigured install must not block the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: nodeclaim-doctor
      app.kubernetes.io/instance: "nodeclaim-doctor"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "nodeclaim-doctor"
  namespace: "nodeclaim-doctor"
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  annotations:
    azure.workload.identity/client-id: $(CLIENT_ID)
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-karpenter
rules:
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims, nodepools]
    verbs: [get, list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list]
  - apiGroups: [karpenter.azure.com]
    resources: [aksnodeclasses]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-karpenter
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeclaim-doctor-karpenter
subjects:
  - kind: ServiceAccount
    name: "nodeclaim-doctor"
    namespace: "nodeclaim-doctor"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-karpenter-events
  namespace: default
rules:
  # Events about NodeClaims and NodePools, ours and Karpenter's, are kept in the default namespace.
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-karpenter-version
  namespace: kube-system
rules:
  # The image of Karpenter's Deployment tells the provider's version.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-rehearsals
  namespace: nodeclaim-doctor
rules:
  # The results of rehearsals, and which requests have run.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [nodeclaim-doctor-rehearsals]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-own
  namespace: nodeclaim-doctor
rules:
  # RBAC cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nodeclaim-doctor]
    verbs: [get, update]
  # Leader election records who leads, and logs an error if it may not.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [nodeclaim-doctor-last-joined, nodeclaim-doctor-join-times, nodeclaim-doctor-commands]
    verbs: [get, update]
  - apiGroups: [nodeclaim-doctor.io]
    resources: [diagnoses]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-karpenter-events
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodeclaim-doctor-karpenter-events
subjects:
  - kind: ServiceAccount
    name: "nodeclaim-doctor"
    namespace: "nodeclaim-doctor"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-karpenter-version
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodeclaim-doctor-karpenter-version
subjects:
  - kind: ServiceAccount
    name: "nodeclaim-doctor"
    namespace: "nodeclaim-doctor"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-rehearsals
  namespace: nodeclaim-doctor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodeclaim-doctor-rehearsals
subjects:
  - kind: ServiceAccount
    name: "nodeclaim-doctor"
    namespace: "nodeclaim-doctor"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
  name: nodeclaim-doctor-own
  namespace: nodeclaim-doctor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodeclaim-doctor-own
subjects:
  - kind: ServiceAccount
    name: "nodeclaim-doctor"
    namespace: "nodeclaim-doctor"
---
apiVersion: v1
kind: Service
metadata:
  name: "nodeclaim-doctor"
  namespace: "nodeclaim-doctor"
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/instance: "nodeclaim-doctor"
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "nodeclaim-doctor"
  namespace: "nodeclaim-doctor"
  labels:
    app.kubernetes.io/instance: nodeclaim-doctor
    app.kubernetes.io/name: nodeclaim-doctor
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/instance: nodeclaim-doctor
      app.kubernetes.io/name: nodeclaim-doctor
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: nodeclaim-doctor
        app.kubernetes.io/name: nodeclaim-doctor
        app.kubernetes.io/version: 0.1.0
        azure.workload.identity/use: "true"
    spec:
      serviceAccountName: "nodeclaim-doctor"
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: "nodeclaim-doctor:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - controller
            - "--azure-client-id=$(CLIENT_ID)"
            - "--azure-cloud=public"
            - "--azure-cluster-name=$(CLUSTER_NAME)"
            - "--azure-credential=workload-identity"
            - "--azure-resource-groups=$(RESOURCE_GROUPS)"
            - "--azure-run-command=$(RUN_COMMAND)"
            - "--azure-subscription-id=$(SUBSCRIPTION_ID)"
            - "--cloud=azure"
            - "--cloud-calls-per-second=10"
            - "--health-probe-bind-address=:8081"
            - "--karpenter-namespace=kube-system"
            - "--log-level=info"
            - "--max-commands-per-hour=120"
            - "--max-concurrent-commands=25"
            - "--max-diagnoses=200"
            - "--metrics-bind-address=:8080"
            - "--namespace=nodeclaim-doctor"
            - "--page-after=0s"
            - "--registration-timeout=15m"
            - "--retention=168h"
            - "--source=karpenter"
            - "--uninitialized-after=10m"
          env:
            - name: GOMEMLIMIT
              value: 460MiB
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
          startupProbe:
            httpGet:
              path: /healthz
              port: health
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: karpenter.sh/nodepool
                operator: DoesNotExist
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      tolerations:
      - key: CriticalAddonsOnly
        operator: Exists
      topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app.kubernetes.io/instance: nodeclaim-doctor
              app.kubernetes.io/name: nodeclaim-doctor
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
        - labelSelector:
            matchLabels:
              app.kubernetes.io/instance: nodeclaim-doctor
              app.kubernetes.io/name: nodeclaim-doctor
          maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
