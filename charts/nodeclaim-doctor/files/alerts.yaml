# A plain Prometheus rule file, which the chart wraps in a PrometheusRule.
groups:
  - name: nodeclaim-doctor
    rules:
      - alert: NodeClaimDoctorIncident
        # Only the leader exports the gauge. Looking back, and dropping the labels of its pod,
        # keeps one alert firing through a change of leader.
        expr: >-
          max without (container, endpoint, instance, node, pod, service)
          (max_over_time(nodeclaim_doctor_actionable_incident_claims[5m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "Nodes of {{ $labels.pool }} are failing: {{ $labels.reason }}"
          description: >-
            Failed claims: {{ $value }}.{{ with $labels.changed }} Changed: {{ . }}.{{ end }}
            {{ with $labels.diagnosis }}Diagnosis {{ . }} has{{ else }}`kubectl get diagnoses -A -o wide` shows{{ end }} the cause and its fix.{{ with $labels.outage }}
            Other pools of this outage have the label outage="{{ . }}" too.{{ end }}
          runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/reasons.md#{{ $labels.reason | toLower }}
          first_steps_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/runbook.md
      - alert: NodeClaimDoctorTestPage
        # The controller drops the gauge ten minutes after a rehearsal has set it.
        expr: max without (container, endpoint, instance, node, pod, service) (nodeclaim_doctor_test_page) > 0
        labels:
          severity: warning
        annotations:
          summary: "TEST: this is how a page about {{ $labels.pool }} would reach you"
          description: Somebody asked nodeclaim-doctor for a test page. This is no incident, and it ends by itself within ten minutes.
          runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctortestpage
      - alert: NodeClaimDoctorBrakeOn
        # An alert has one value, and this one tells of two times. So count_values makes the label `since` of the first,
        # and the value is the time of the next canary, or 0 if none will go.
        expr: >-
          count_values without () ("since",
            max without (container, endpoint, instance, node, pod, service) (max_over_time(nodeclaim_doctor_brake_applied_timestamp_seconds[5m])))
          * ignoring (by, since) group_left ()
          max without (by, container, endpoint, instance, node, pod, service) (
            last_over_time(nodeclaim_doctor_brake_next_canary_timestamp_seconds[5m])
            or 0 * max_over_time(nodeclaim_doctor_brake_applied_timestamp_seconds[5m]))
        # The incident has paged already, or a person applied the brake.
        labels:
          severity: info
        annotations:
          summary: "The brake is on: {{ $labels.pool }} launches no nodes"
          description: >-
            {{ if eq $labels.by "hand" }}A person{{ else }}The controller{{ end }} applied it at {{ $labels.since | humanizeTimestamp }}.
            {{ if $value }}The next canary goes at {{ $value | humanizeTimestamp }}, and releases it if its node joins.{{ else }}No canary will go.{{ end }}
            To release it now, run `nodeclaim-doctor release nodepool/{{ $labels.pool }}`.
          runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorbrakeon
      - alert: NodeClaimDoctorBrakeProblem
        expr: max without (container, endpoint, instance, node, pod, service) (max_over_time(nodeclaim_doctor_brake_problem[5m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "The brake on {{ $labels.pool }} needs a person: {{ $labels.problem }}"
          description: >-
            {{ if eq $labels.problem "BrakeNoFallback" }}No other pool can take its pods.
            {{ else if eq $labels.problem "BrakeNodeExpiring" }}One of its nodes expires within an hour, and it cannot replace that node.
            {{ else if eq $labels.problem "BrakeIneffective" }}Karpenter launches its nodes despite the brake.
            {{ end }}`kubectl describe nodepool {{ $labels.pool }}` shows the event with the details.
          runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorbrakeproblem
      - alert: NodeClaimDoctorCannotWrite
        expr: sum without (container, endpoint, instance, node, pod, service) (increase(nodeclaim_doctor_output_errors_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: nodeclaim-doctor cannot write its {{ $labels.output }} output
          description: The API server has refused it or not answered for ten minutes. Its log has the error.
          runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorcannotwrite
      - alert: NodeClaimDoctorCannotReadMachines
        expr: max without (container, endpoint, instance, node, pod, service) (nodeclaim_doctor_cloud_access) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: nodeclaim-doctor cannot read machines on {{ $labels.cloud }}
          description: Its credential or its permissions fail the access check. Its log says what to grant.
          runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorcannotreadmachines
      - alert: NodeClaimDoctorAbsent
        expr: absent(nodeclaim_doctor_build_info)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: nodeclaim-doctor is not running, or is not scraped
          description: A node that fails to join now gets no diagnosis and no alert.
          runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorabsent
