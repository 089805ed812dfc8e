# AKS's safeguard "Cannot Edit Individual Nodes". The expression is ours. A test's administrator stands for AKS's own users, such as Karpenter.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: node-edits}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
  matchConditions:
    - {name: not-the-system, expression: '!("system:masters" in request.userInfo.groups)'}
  validations:
    - expression: >-
        object.metadata.?labels.orValue({}) == oldObject.metadata.?labels.orValue({}) &&
        object.spec.?taints.orValue([]) == oldObject.spec.?taints.orValue([])
      message: Tainting or labelling individual nodes is not recommended.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: node-edits}
spec: {policyName: node-edits, validationActions: [Deny]}
