{{- /* Every right of the controller's to change the fleet is in this role. */}}
{{- define "nodeclaim-doctor.rules.brake" }}
# The brake's limit and its record of each step. RBAC cannot limit a patch to a field.
- apiGroups: [karpenter.sh]
  resources: [nodepools]
  verbs: [patch]
# The hold on a braked pool's Nodes.
- apiGroups: [""]
  resources: [nodes]
  verbs: [patch]
# Canaries, and the claims that have no Node.
- apiGroups: [karpenter.sh]
  resources: [nodeclaims]
  verbs: [create, delete]
# A pool is braked only while its Pending pods have another pool to go to.
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
{{- if (include "nodeclaim-doctor.resolved" . | fromJson).aws.enabled }}
# A change of the NodeClass sends a canary. This is EKS Auto Mode's kind.
- apiGroups: [eks.amazonaws.com]
  resources: [nodeclasses]
  verbs: [get]
{{- end }}
{{- end }}

{{- if (.Values.brake).enabled }}
{{- include "nodeclaim-doctor.grant" (dict "root" . "suffix" "brake" "rules" "nodeclaim-doctor.rules.brake") }}
{{- end }}
