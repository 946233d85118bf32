# promtool test rules deploy/prometheus/alerts_test.yml
#
# In each test `ailing` is just past the threshold, `well` is just short of it, and `asleep` is far
# past it with too little traffic. Only `ailing` may fire, and not before the alert's `for` is up.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: slow matching
    interval: 1m
    input_series:
      - series: flagfall_match_latency_seconds_bucket{city="ailing",le="10"}
        values: 0+988x20
      - series: flagfall_match_latency_seconds_bucket{city="ailing",le="15"}
        values: 0+1000x20
      - series: flagfall_match_latency_seconds_bucket{city="ailing",le="+Inf"}
        values: 0+1000x20
      - series: flagfall_match_latency_seconds_count{city="ailing"}
        values: 0+1000x20
      - series: flagfall_match_latency_seconds_bucket{city="well",le="10"}
        values: 0+992x20
      - series: flagfall_match_latency_seconds_bucket{city="well",le="15"}
        values: 0+1000x20
      - series: flagfall_match_latency_seconds_bucket{city="well",le="+Inf"}
        values: 0+1000x20
      - series: flagfall_match_latency_seconds_count{city="well"}
        values: 0+1000x20
      - series: flagfall_match_latency_seconds_bucket{city="asleep",le="10"}
        values: 0+0x20
      - series: flagfall_match_latency_seconds_bucket{city="asleep",le="15"}
        values: 0+9x20
      - series: flagfall_match_latency_seconds_bucket{city="asleep",le="+Inf"}
        values: 0+9x20
      - series: flagfall_match_latency_seconds_count{city="asleep"}
        values: 0+9x20
    alert_rule_test:
      - {alertname: FlagfallSlowMatching, eval_time: 5m, exp_alerts: []}
      - alertname: FlagfallSlowMatching
        eval_time: 7m
        exp_alerts:
          - exp_labels: {city: ailing, severity: page}
            exp_annotations:
              summary: Over 1% of riders in ailing wait more than 10 s for a first offer.

  - name: ingestion lag
    interval: 1m
    input_series:
      - series: flagfall_location_ingestion_lag_seconds_bucket{city="ailing",le="15"}
        values: 0+890x20
      - series: flagfall_location_ingestion_lag_seconds_bucket{city="ailing",le="30"}
        values: 0+1000x20
      - series: flagfall_location_ingestion_lag_seconds_bucket{city="ailing",le="+Inf"}
        values: 0+1000x20
      - series: flagfall_location_ingestion_lag_seconds_count{city="ailing"}
        values: 0+1000x20
      - series: flagfall_location_ingestion_lag_seconds_bucket{city="well",le="15"}
        values: 0+910x20
      - series: flagfall_location_ingestion_lag_seconds_bucket{city="well",le="30"}
        values: 0+1000x20
      - series: flagfall_location_ingestion_lag_seconds_bucket{city="well",le="+Inf"}
        values: 0+1000x20
      - series: flagfall_location_ingestion_lag_seconds_count{city="well"}
        values: 0+1000x20
      - series: flagfall_location_ingestion_lag_seconds_bucket{city="asleep",le="15"}
        values: 0+0x20
      - series: flagfall_location_ingestion_lag_seconds_bucket{city="asleep",le="30"}
        values: 0+280x20
      - series: flagfall_location_ingestion_lag_seconds_bucket{city="asleep",le="+Inf"}
        values: 0+280x20
      - series: flagfall_location_ingestion_lag_seconds_count{city="asleep"}
        values: 0+280x20
    alert_rule_test:
      - {alertname: FlagfallIngestionLag, eval_time: 2m, exp_alerts: []}
      - alertname: FlagfallIngestionLag
        eval_time: 4m
        exp_alerts:
          - exp_labels: {city: ailing, severity: page}
            exp_annotations:
              summary: Over 10% of pings in ailing arrive more than 15 s late.

  - name: claim conflicts
    interval: 1m
    input_series:
      - series: flagfall_driver_claims_total{city="ailing"}
        values: 0+1000x20
      - series: flagfall_driver_claim_conflicts_total{city="ailing"}
        values: 0+55x20
      - series: flagfall_driver_claims_total{city="well"}
        values: 0+1000x20
      - series: flagfall_driver_claim_conflicts_total{city="well"}
        values: 0+45x20
      - series: flagfall_driver_claims_total{city="asleep"}
        values: 0+19x20
      - series: flagfall_driver_claim_conflicts_total{city="asleep"}
        values: 0+10x20
    alert_rule_test:
      - {alertname: FlagfallClaimConflicts, eval_time: 5m, exp_alerts: []}
      - alertname: FlagfallClaimConflicts
        eval_time: 7m
        exp_alerts:
          - exp_labels: {city: ailing, severity: warning}
            exp_annotations:
              summary: In ailing, 5.5% of claims on drivers fail.

  - name: a hot cell
    interval: 1m
    input_series:
      - series: flagfall_traffic_qps{city="ailing"}
        values: 1000+0x20
      - series: flagfall_hot_cell_qps{city="ailing",cell="8839220f01fffff"}
        values: 210+0x20
      - series: flagfall_traffic_qps{city="well"}
        values: 1000+0x20
      - series: flagfall_hot_cell_qps{city="well",cell="8839220f01fffff"}
        values: 190+0x20
      - series: flagfall_traffic_qps{city="asleep"}
        values: 99+0x20
      - series: flagfall_hot_cell_qps{city="asleep",cell="8839220f01fffff"}
        values: 90+0x20
      - series: flagfall_hot_cell_qps{city="ailing",cell="8839220f03fffff"}
        values: 190+0x20
    alert_rule_test:
      - {alertname: FlagfallHotCell, eval_time: 4m, exp_alerts: []}
      - alertname: FlagfallHotCell
        eval_time: 6m
        exp_alerts:
          - exp_labels: {city: ailing, cell: 8839220f01fffff, severity: warning}
            exp_annotations:
              summary: Cell 8839220f01fffff has 21% of the traffic of ailing.

  - name: a server that is gone, and a store that fails
    interval: 1m
    input_series:
      - series: up{job="flagfall",instance="gone"}
        values: 1 0+0x5
      - series: up{job="flagfall",instance="well"}
        values: 1+0x6
      - series: flagfall_store_up{city="ailing",instance="failing"}
        values: 1 0+0x5
      - series: flagfall_store_up{city="well",instance="well"}
        values: 1 0 1+0x4
    alert_rule_test:
      - {alertname: FlagfallDown, eval_time: 1m, exp_alerts: []}
      - alertname: FlagfallDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: flagfall, instance: gone, severity: page}
            exp_annotations:
              summary: Flagfall at gone cannot be reached, or its store is failing.
          - exp_labels: {city: ailing, instance: failing, severity: page}
            exp_annotations:
              summary: Flagfall at failing cannot be reached, or its store is failing.

  - name: a cluster, in which one city is handed over and the others ail
    interval: 1m
    input_series:
      - series: flagfall_city_owned{city="well",instance="a"}
        values: 1 0+0x9
      - series: flagfall_city_owned{city="well",instance="b"}
        values: 0 0 1+0x8
      - series: flagfall_city_owned{city="orphan",instance="a"}
        values: 1 0+0x9
      - series: flagfall_city_owned{city="orphan",instance="b"}
        values: 0+0x10
      - series: flagfall_city_takeovers_total{city="well",instance="b"}
        values: 0 0 1+0x8
      - series: flagfall_city_takeovers_total{city="restless",instance="a"}
        values: 0 1 1 2 2 3 3 4 4 5 5
      - series: flagfall_city_takeovers_total{city="restless",instance="b"}
        values: 0 0 1 1 2 2 3 3 4 4 5
      - series: flagfall_bus_up{instance="a"}
        values: 1 0+0x9
      - series: flagfall_bus_up{instance="b"}
        values: 1 0 1+0x8
    alert_rule_test:
      - {alertname: FlagfallCityUnserved, eval_time: 1m, exp_alerts: []}
      - alertname: FlagfallCityUnserved
        eval_time: 2m
        exp_alerts:
          - exp_labels: {city: orphan, severity: page}
            exp_annotations:
              summary: No node serves orphan.
      - {alertname: FlagfallCityFlapping, eval_time: 3m, exp_alerts: []}
      - alertname: FlagfallCityFlapping
        eval_time: 10m
        exp_alerts:
          - exp_labels: {city: restless, severity: warning}
            exp_annotations:
              summary: The city restless keeps changing hands, or reloading.
      - {alertname: FlagfallBusDown, eval_time: 1m, exp_alerts: []}
      - alertname: FlagfallBusDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: a, severity: page}
            exp_annotations:
              summary: Flagfall at a cannot reach Valkey.

  - name: webhooks that keep failing, and one hiccup
    interval: 1m
    input_series:
      - {series: 'flagfall_webhook_failures_total{city="stuck"}', values: 0+1x20}
      - {series: 'flagfall_webhook_failures_total{city="hiccup"}', values: 0x5 8x15}
    alert_rule_test:
      - {alertname: FlagfallWebhooksFailing, eval_time: 8m, exp_alerts: []}
      - alertname: FlagfallWebhooksFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: {city: stuck, severity: warning}
            exp_annotations:
              summary: Ride events of stuck are not getting through to webhook.url.
