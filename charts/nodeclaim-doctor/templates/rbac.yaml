{{- define "nodeclaim-doctor.rules.own" }}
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
{{- end }}

{{- include "nodeclaim-doctor.grant" (dict "root" . "suffix" "own" "rules" "nodeclaim-doctor.rules.own" "namespace" .Release.Namespace) }}
