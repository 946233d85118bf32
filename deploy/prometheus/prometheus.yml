# Scrapes one Flagfall server, and evaluates its alerts.
global:
  scrape_interval: 10s # Hot cells are counted over 10 s, so a longer one skips some of them.
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: flagfall
    static_configs:
      - targets: ["127.0.0.1:8080"]
