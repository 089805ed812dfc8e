rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: an actionable incident is one alert through a change of leader, and ends after it does
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_actionable_incident_claims{cluster="prod",pod="a",instance="a",pool="general",reason="KubeletFlagUnknown",diagnosis="doctor/general-0a1b2c",changed="image 1 -> 2"}
        values: 5x4 stale
      - series: nodeclaim_doctor_actionable_incident_claims{cluster="prod",pod="b",instance="b",pool="general",reason="KubeletFlagUnknown",diagnosis="doctor/general-0a1b2c",changed="image 1 -> 2"}
        values: _x7 30x5 stale
    alert_rule_test:
      - eval_time: 0m
        alertname: NodeClaimDoctorIncident
        exp_alerts: &incident
          - exp_labels: &labels
              {cluster: prod, pool: general, reason: KubeletFlagUnknown, diagnosis: doctor/general-0a1b2c, changed: "image 1 -> 2", severity: warning}
            exp_annotations:
              summary: "Nodes of general are failing: KubeletFlagUnknown"
              description: "Failed claims: 5. Changed: image 1 -> 2. Diagnosis doctor/general-0a1b2c has the cause and its fix."
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/reasons.md#kubeletflagunknown
              first_steps_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/runbook.md
      - {eval_time: 6m, alertname: NodeClaimDoctorIncident, exp_alerts: *incident}
      - eval_time: 8m
        alertname: NodeClaimDoctorIncident
        exp_alerts:
          - exp_labels: *labels
            exp_annotations:
              summary: "Nodes of general are failing: KubeletFlagUnknown"
              description: "Failed claims: 30. Changed: image 1 -> 2. Diagnosis doctor/general-0a1b2c has the cause and its fix."
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/reasons.md#kubeletflagunknown
              first_steps_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/runbook.md
      - {eval_time: 20m, alertname: NodeClaimDoctorIncident, exp_alerts: []}

  - name: pools that share an outage keep an alert each, and a page that is repeated is a new alert
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_actionable_incident_claims{pod="a",pool="general",reason="SwapEnabled",diagnosis="doctor/general-0a1b2c",outage="4f2a9c"}
        values: 5x20
      - series: nodeclaim_doctor_actionable_incident_claims{pod="a",pool="gpu",reason="SwapEnabled",diagnosis="doctor/gpu-3d4e5f",outage="4f2a9c"}
        values: 2x4 stale
      - series: nodeclaim_doctor_actionable_incident_claims{pod="a",pool="gpu",reason="SwapEnabled",diagnosis="doctor/gpu-3d4e5f",outage="b7e013"}
        values: _x5 9x15
    alert_rule_test:
      - eval_time: 12m
        alertname: NodeClaimDoctorIncident
        exp_alerts:
          - exp_labels: {pool: general, reason: SwapEnabled, diagnosis: doctor/general-0a1b2c, outage: 4f2a9c, severity: warning}
            exp_annotations:
              summary: "Nodes of general are failing: SwapEnabled"
              description: >-
                Failed claims: 5. Diagnosis doctor/general-0a1b2c has the cause and its fix.
                Other pools of this outage have the label outage="4f2a9c" too.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/reasons.md#swapenabled
              first_steps_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/runbook.md
          - exp_labels: {pool: gpu, reason: SwapEnabled, diagnosis: doctor/gpu-3d4e5f, outage: b7e013, severity: warning}
            exp_annotations:
              summary: "Nodes of gpu are failing: SwapEnabled"
              description: >-
                Failed claims: 9. Diagnosis doctor/gpu-3d4e5f has the cause and its fix.
                Other pools of this outage have the label outage="b7e013" too.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/reasons.md#swapenabled
              first_steps_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/runbook.md
    promql_expr_test:
      - expr: count by (outage) (ALERTS{alertname="NodeClaimDoctorIncident"})
        eval_time: 2m
        exp_samples: [{labels: '{outage="4f2a9c"}', value: 2}]

  - name: what Karpenter mends by itself, a slow node, a restart and a brief loss of access are silent
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_open_incidents{pool="spot",reason="InsufficientCapacity",actionable="false"}
        values: 1x40
      - series: nodeclaim_doctor_output_errors_total{output="condition"}
        values: 0x10 40 80x28
      - series: nodeclaim_doctor_stuck_claims{pool="gpu",reason="InProgress"}
        values: 3x40
      - series: nodeclaim_doctor_build_info{version="1"}
        values: 1x10 stale _x8 1x20
      - series: nodeclaim_doctor_cloud_access{cloud="azure"}
        values: 1x10 0x8 1x20
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 40m
        exp_samples: []

  - name: a test page fires at once, alone, and ends with its gauge
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_test_page{cluster="prod",pod="a",pool="general"}
        values: 1x9 stale
      - series: nodeclaim_doctor_build_info{version="1"}
        values: 1x20
    alert_rule_test:
      - eval_time: 0m
        alertname: NodeClaimDoctorTestPage
        exp_alerts:
          - exp_labels: {cluster: prod, pool: general, severity: warning}
            exp_annotations:
              summary: "TEST: this is how a page about general would reach you"
              description: Somebody asked nodeclaim-doctor for a test page. This is no incident, and it ends by itself within ten minutes.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctortestpage
      - {eval_time: 10m, alertname: NodeClaimDoctorTestPage, exp_alerts: []}
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertname!="NodeClaimDoctorTestPage"}[1h])
        eval_time: 20m
        exp_samples: []

  - name: a brake is one alert through a change of leader, tells of each next canary, and ends after it does
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_brake_applied_timestamp_seconds{cluster="prod",pod="a",pool="general",by="controller"}
        values: 1800000000x4 stale
      - series: nodeclaim_doctor_brake_next_canary_timestamp_seconds{cluster="prod",pod="a",pool="general"}
        values: 1800000300x4 stale
      - series: nodeclaim_doctor_brake_applied_timestamp_seconds{cluster="prod",pod="b",pool="general",by="controller"}
        values: _x7 1800000000x5 stale
      - series: nodeclaim_doctor_brake_next_canary_timestamp_seconds{cluster="prod",pod="b",pool="general"}
        values: _x7 1800000900x5 stale
    alert_rule_test:
      - eval_time: 0m
        alertname: NodeClaimDoctorBrakeOn
        exp_alerts: &braked
          - exp_labels: {cluster: prod, pool: general, by: controller, since: "1800000000", severity: info}
            exp_annotations:
              summary: "The brake is on: general launches no nodes"
              description: >-
                The controller applied it at 2027-01-15 08:00:00 +0000 UTC.
                The next canary goes at 2027-01-15 08:05:00 +0000 UTC, and releases it if its node joins.
                To release it now, run `nodeclaim-doctor release nodepool/general`.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorbrakeon
      - {eval_time: 6m, alertname: NodeClaimDoctorBrakeOn, exp_alerts: *braked}
      - eval_time: 8m
        alertname: NodeClaimDoctorBrakeOn
        exp_alerts:
          - exp_labels: {cluster: prod, pool: general, by: controller, since: "1800000000", severity: info}
            exp_annotations:
              summary: "The brake is on: general launches no nodes"
              description: >-
                The controller applied it at 2027-01-15 08:00:00 +0000 UTC.
                The next canary goes at 2027-01-15 08:15:00 +0000 UTC, and releases it if its node joins.
                To release it now, run `nodeclaim-doctor release nodepool/general`.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorbrakeon
      - {eval_time: 8m, alertname: NodeClaimDoctorBrakeProblem, exp_alerts: []}
      - {eval_time: 18m, alertname: NodeClaimDoctorBrakeOn, exp_alerts: []}

  - name: a brake with no canary does not take the canary of another cluster's pool
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_brake_applied_timestamp_seconds{cluster="prod",pod="a",pool="general",by="controller"}
        values: 1800000000x4
      - series: nodeclaim_doctor_brake_next_canary_timestamp_seconds{cluster="prod",pod="a",pool="general"}
        values: 1800000300x4
      - series: nodeclaim_doctor_brake_applied_timestamp_seconds{cluster="test",pod="a",pool="general",by="hand"}
        values: 1800000060x4
    alert_rule_test:
      - eval_time: 1m
        alertname: NodeClaimDoctorBrakeOn
        exp_alerts:
          - exp_labels: {cluster: prod, pool: general, by: controller, since: "1800000000", severity: info}
            exp_annotations:
              summary: "The brake is on: general launches no nodes"
              description: >-
                The controller applied it at 2027-01-15 08:00:00 +0000 UTC.
                The next canary goes at 2027-01-15 08:05:00 +0000 UTC, and releases it if its node joins.
                To release it now, run `nodeclaim-doctor release nodepool/general`.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorbrakeon
          - exp_labels: {cluster: test, pool: general, by: hand, since: "1800000060", severity: info}
            exp_annotations:
              summary: "The brake is on: general launches no nodes"
              description: >-
                A person applied it at 2027-01-15 08:01:00 +0000 UTC. No canary will go.
                To release it now, run `nodeclaim-doctor release nodepool/general`.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorbrakeon

  - name: each problem of a brake alerts, outlasts a change of leader, and ends after it does
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_brake_problem{pod="a",pool="general",problem="BrakeNoFallback"}
        values: 1x4 stale
      - series: nodeclaim_doctor_brake_problem{pod="a",pool="general",problem="BrakeNodeExpiring"}
        values: 1x4 stale
      - series: nodeclaim_doctor_brake_problem{pod="a",pool="gpu",problem="BrakeIneffective"}
        values: 1x4 stale
    alert_rule_test:
      - eval_time: 0m
        alertname: NodeClaimDoctorBrakeProblem
        exp_alerts: &problems
          - exp_labels: {pool: general, problem: BrakeNoFallback, severity: warning}
            exp_annotations:
              summary: "The brake on general needs a person: BrakeNoFallback"
              description: >-
                No other pool can take its pods.
                `kubectl describe nodepool general` shows the event with the details.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorbrakeproblem
          - exp_labels: {pool: general, problem: BrakeNodeExpiring, severity: warning}
            exp_annotations:
              summary: "The brake on general needs a person: BrakeNodeExpiring"
              description: >-
                One of its nodes expires within an hour, and it cannot replace that node.
                `kubectl describe nodepool general` shows the event with the details.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorbrakeproblem
          - exp_labels: {pool: gpu, problem: BrakeIneffective, severity: warning}
            exp_annotations:
              summary: "The brake on gpu needs a person: BrakeIneffective"
              description: >-
                Karpenter launches its nodes despite the brake.
                `kubectl describe nodepool gpu` shows the event with the details.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorbrakeproblem
      - {eval_time: 6m, alertname: NodeClaimDoctorBrakeProblem, exp_alerts: *problems}
      - {eval_time: 10m, alertname: NodeClaimDoctorBrakeProblem, exp_alerts: []}

  - name: lost access alerts once for all replicas
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_cloud_access{cloud="azure",pod="a"}
        values: 0x20
      - series: nodeclaim_doctor_cloud_access{cloud="azure",pod="b"}
        values: 0x20
      - series: nodeclaim_doctor_cloud_access{cloud="aws",pod="a"}
        values: 1x20
    alert_rule_test:
      - eval_time: 16m
        alertname: NodeClaimDoctorCannotReadMachines
        exp_alerts:
          - exp_labels: {cloud: azure, severity: warning}
            exp_annotations:
              summary: nodeclaim-doctor cannot read machines on azure
              description: Its credential or its permissions fail the access check. Its log says what to grant.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorcannotreadmachines

  - name: an output that keeps failing alerts
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_output_errors_total{output="event",pod="a"}
        values: 0+2x20
      - series: nodeclaim_doctor_output_errors_total{output="condition",pod="a"}
        values: 0x20
    alert_rule_test:
      - eval_time: 12m
        alertname: NodeClaimDoctorCannotWrite
        exp_alerts:
          - exp_labels: {output: event, severity: warning}
            exp_annotations:
              summary: nodeclaim-doctor cannot write its event output
              description: The API server has refused it or not answered for ten minutes. Its log has the error.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorcannotwrite

  - name: its own absence alerts
    interval: 1m
    input_series:
      - series: nodeclaim_doctor_build_info{version="1"}
        values: 1x4 stale
    alert_rule_test:
      - eval_time: 21m
        alertname: NodeClaimDoctorAbsent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: nodeclaim-doctor is not running, or is not scraped
              description: A node that fails to join now gets no diagnosis and no alert.
              runbook_url: https://github.com/nodeclaim-doctor/nodeclaim-doctor/blob/main/docs/alerting.md#nodeclaimdoctorabsent
