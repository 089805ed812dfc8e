# An Alertmanager route that makes one notification of an outage, however many pools it strikes.
# Put it first under `route.routes`, and replace on-call with the name of your receiver.
- receiver: on-call
  # A test page must reach the receiver of a real one.
  matchers:
    - alertname=~"NodeClaimDoctorIncident|NodeClaimDoctorTestPage"
  group_by: [alertname, cluster, pool, reason]
  group_wait: 30s
  group_interval: 5m
  routes:
    - matchers:
        - outage!=""
      group_by: [alertname, cluster, outage]
      # A new outage is a new group, so it waits only this long.
      group_wait: 30s
      # Pools that page later are not told of until this has passed, and nor is the outage's end.
      group_interval: 1h
