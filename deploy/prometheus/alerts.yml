# docs/monitoring.md says what to do about each. The line after an `and` is the least traffic at
# which the alert fires, so that a few riders on a quiet night page nobody. Lower it for a small town.
groups:
  - name: flagfall
    rules:
      - alert: FlagfallSlowMatching
        expr: |
          histogram_quantile(0.99, sum by (city, le) (rate(flagfall_match_latency_seconds_bucket[5m]))) > 10
          and
          sum by (city) (increase(flagfall_match_latency_seconds_count[5m])) >= 50
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Over 1% of riders in {{ $labels.city }} wait more than 10 s for a first offer.

      # Not the 99th percentile, as there are always some phones with a wrong clock.
      - alert: FlagfallIngestionLag
        expr: |
          histogram_quantile(0.9, sum by (city, le) (rate(flagfall_location_ingestion_lag_seconds_bucket[2m]))) > 15
          and
          sum by (city) (rate(flagfall_location_ingestion_lag_seconds_count[2m])) >= 5
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Over 10% of pings in {{ $labels.city }} arrive more than 15 s late.

      - alert: FlagfallClaimConflicts
        expr: |
          sum by (city) (rate(flagfall_driver_claim_conflicts_total[5m]))
            / sum by (city) (rate(flagfall_driver_claims_total[5m])) > 0.05
          and
          sum by (city) (increase(flagfall_driver_claims_total[5m])) >= 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: In {{ $labels.city }}, {{ $value | humanizePercentage }} of claims on drivers fail.

      - alert: FlagfallHotCell
        expr: |
          sum by (city, cell) (flagfall_hot_cell_qps)
            / on (city) group_left sum by (city) (flagfall_traffic_qps) > 0.2
          and on (city)
          sum by (city) (flagfall_traffic_qps) >= 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Cell {{ $labels.cell }} has {{ $value | humanizePercentage }} of the traffic of {{ $labels.city }}.

      # The alerts above fall silent when nothing can be booked.
      - alert: FlagfallDown
        expr: up{job="flagfall"} == 0 or flagfall_store_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Flagfall at {{ $labels.instance }} cannot be reached, or its store is failing.

      - alert: FlagfallCityUnserved
        expr: max by (city) (flagfall_city_owned) == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: No node serves {{ $labels.city }}.

      # A rolling upgrade moves a city once or twice for each node.
      - alert: FlagfallCityFlapping
        expr: sum by (city) (increase(flagfall_city_takeovers_total[10m])) > 6
        labels: {severity: warning}
        annotations:
          summary: The city {{ $labels.city }} keeps changing hands, or reloading.

      - alert: FlagfallBusDown
        expr: flagfall_bus_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Flagfall at {{ $labels.instance }} cannot reach Valkey.

      - alert: FlagfallWebhooksFailing
        expr: increase(flagfall_webhook_failures_total[3m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Ride events of {{ $labels.city }} are not getting through to webhook.url.
