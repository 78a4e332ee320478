# Each alert is quiet after 59 minutes, and fires after two hours. Run: promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="brine-master",instance="m"}', values: 1x59 0x60}
    alert_rule_test:
      - {alertname: BrineMasterDown, eval_time: 59m}
      - alertname: BrineMasterDown
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: critical, job: brine-master, instance: m}
            exp_annotations:
              summary: The master m does not answer
              description: Run brine doctor there.
  - interval: 1m
    input_series:
      - {series: 'brine_store_up{instance="m"}', values: 1x59 0x60}
    alert_rule_test:
      - {alertname: BrineStoreDown, eval_time: 59m}
      - alertname: BrineStoreDown
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: critical, instance: m}
            exp_annotations:
              summary: The store of m does not answer
              description: Run brine doctor there.
  - interval: 1m
    input_series:
      - {series: 'brine_request_failures_total{instance="m",command="_return"}', values: 0x30 1+0x28 2+1x60}
    alert_rule_test:
      - {alertname: BrineRequestsFailing, eval_time: 59m}
      - alertname: BrineRequestsFailing
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, instance: m, command: _return}
            exp_annotations:
              summary: _return keeps failing on m
              description: The master's log has the reason.
  - interval: 1m
    input_series:
      - {series: 'brine_request_duration_seconds_bucket{instance="m",command="_pillar",le="10"}', values: 0+1x59 59x60}
      - {series: 'brine_request_duration_seconds_bucket{instance="m",command="_pillar",le="30"}', values: 0+1x120}
      - {series: 'brine_request_duration_seconds_bucket{instance="m",command="_pillar",le="+Inf"}', values: 0+1x120}
    alert_rule_test:
      - {alertname: BrineRequestsSlow, eval_time: 59m}
      - alertname: BrineRequestsSlow
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, instance: m, command: _pillar}
            exp_annotations:
              summary: _pillar is slow on m
              description: For _return look at the store's disk, and for _pillar at its templates and sources.
  - interval: 1m
    input_series:
      - {series: 'brine_queue_dropped_total{instance="m",queue="reactor"}', values: 0x115 5x5}
    alert_rule_test:
      - {alertname: BrineQueueDropping, eval_time: 59m}
      - alertname: BrineQueueDropping
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, instance: m, queue: reactor}
            exp_annotations:
              summary: The reactor queue of m has dropped work
              description: Find what floods it with salt-run state.event.
  - interval: 1m
    input_series:
      - {series: 'process_open_fds{job="brine-master",instance="m"}', values: 100x59 900x60}
      - {series: 'process_max_fds{job="brine-master",instance="m"}', values: 1024x120}
    alert_rule_test:
      - {alertname: BrineFilesRunningOut, eval_time: 59m}
      - alertname: BrineFilesRunningOut
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, job: brine-master, instance: m}
            exp_annotations:
              summary: m is near its limit on open files
              description: Raise LimitNOFILE in its unit.
  - interval: 1m
    input_series:
      - {series: 'brine_connected_minions{job="brine-master",protocol="link"}', values: 60x59 40x60}
      - {series: 'brine_connected_minions{job="brine-master",protocol="salt"}', values: 40x120}
      - {series: 'salt_health_minions_total{job="brine-master"}', values: 100x120}
    alert_rule_test:
      - {alertname: BrineMinionsAway, eval_time: 59m}
      - alertname: BrineMinionsAway
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, job: brine-master}
            exp_annotations:
              summary: More than a tenth of the minions are not connected
              description: salt-run manage.down lists them.
  - interval: 1m
    input_series:
      - {series: 'salt_responses_last_received_response{minion="web1"}', values: 0+60x55 3300x65}
    alert_rule_test:
      - {alertname: BrineMinionSilent, eval_time: 59m}
      - alertname: BrineMinionSilent
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, minion: web1}
            exp_annotations:
              summary: web1 has sent no return or beacon for an hour
              description: Run brine-minion doctor there.
  - interval: 1m
    input_series:
      - {series: 'brine_keys{instance="m",state="pending"}', values: 0x59 2x60}
      - {series: 'brine_keys{instance="m",state="accepted"}', values: 9x120}
    alert_rule_test:
      - {alertname: BrineKeysWaiting, eval_time: 59m}
      - alertname: BrineKeysWaiting
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: info, instance: m, state: pending}
            exp_annotations:
              summary: Keys wait on m
              description: salt-key -L lists them.
  - interval: 1m
    input_series:
      - {series: 'salt_function_status{minion="web1",function="state.highstate",state="highstate"}', values: 1x59 0x60}
    alert_rule_test:
      - {alertname: BrineHighstateFailing, eval_time: 59m}
      - alertname: BrineHighstateFailing
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, minion: web1}
            exp_annotations:
              summary: The highstate fails on web1
              description: salt-run jobs.list_jobs finds the run.
  - interval: 1m
    input_series:
      - {series: 'brine_pending_states{minion="web1"}', values: 0x29 3x90}
    alert_rule_test:
      - {alertname: BrineMinionDrifting, eval_time: 59m}
      - alertname: BrineMinionDrifting
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: info, minion: web1}
            exp_annotations:
              summary: web1 differs from its states
              description: state.apply test=True shows how.
  - interval: 1m
    input_series:
      - {series: 'brine_minion_connected{instance="web1",master="a"}', values: 1x59 0x60}
      - {series: 'brine_minion_connected{instance="web1",master="b"}', values: 0x120}
    alert_rule_test:
      - {alertname: BrineMinionDisconnected, eval_time: 59m}
      - alertname: BrineMinionDisconnected
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, instance: web1}
            exp_annotations:
              summary: The minion web1 has no master
              description: Run brine-minion doctor there.
  - interval: 1m
    input_series:
      - {series: 'brine_minion_spooled_returns{instance="web1"}', values: 0x59 4x60}
    alert_rule_test:
      - {alertname: BrineReturnsSpooled, eval_time: 59m}
      - alertname: BrineReturnsSpooled
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, instance: web1}
            exp_annotations:
              summary: web1 cannot deliver its returns
              description: Its log has the reason.
