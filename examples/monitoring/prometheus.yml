global:
  scrape_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: brine-master
    static_configs:
      - targets: [127.0.0.1:2112]
  - job_name: brine-minion
    static_configs:
      - targets: [127.0.0.1:9175]
