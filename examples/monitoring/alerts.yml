groups:
  - name: brine
    rules:
      - alert: BrineMasterDown
        expr: up{job="brine-master"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The master {{ $labels.instance }} does not answer"
          description: Run brine doctor there.
      - alert: BrineStoreDown
        expr: brine_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The store of {{ $labels.instance }} does not answer"
          description: Run brine doctor there.
      - alert: BrineRequestsFailing
        expr: increase(brine_request_failures_total[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.command }} keeps failing on {{ $labels.instance }}"
          description: The master's log has the reason.
      - alert: BrineRequestsSlow
        expr: histogram_quantile(0.9, rate(brine_request_duration_seconds_bucket{command=~"_return|_pillar"}[10m])) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.command }} is slow on {{ $labels.instance }}"
          description: For _return look at the store's disk, and for _pillar at its templates and sources.
      - alert: BrineQueueDropping
        expr: increase(brine_queue_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.queue }} queue of {{ $labels.instance }} has dropped work"
          description: Find what floods it with salt-run state.event.
      - alert: BrineFilesRunningOut
        expr: process_open_fds{job=~"brine-.+"} / process_max_fds > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near its limit on open files"
          description: Raise LimitNOFILE in its unit.
      - alert: BrineMinionsAway
        expr: sum by (job) (brine_connected_minions) < 0.9 * max by (job) (salt_health_minions_total)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "More than a tenth of the minions are not connected"
          description: salt-run manage.down lists them.
      - alert: BrineMinionSilent
        expr: time() - max by (minion) (salt_responses_last_received_response) > 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.minion }} has sent no return or beacon for an hour"
          description: Run brine-minion doctor there.
      - alert: BrineKeysWaiting
        expr: brine_keys{state="pending"} > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Keys wait on {{ $labels.instance }}"
          description: salt-key -L lists them.
      - alert: BrineHighstateFailing
        expr: max by (minion) (salt_function_status{state="highstate"}) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The highstate fails on {{ $labels.minion }}"
          description: salt-run jobs.list_jobs finds the run.
      - alert: BrineMinionDrifting
        expr: min by (minion) (brine_pending_states) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.minion }} differs from its states"
          description: state.apply test=True shows how.
      - alert: BrineMinionDisconnected
        expr: max by (instance) (brine_minion_connected) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The minion {{ $labels.instance }} has no master"
          description: Run brine-minion doctor there.
      - alert: BrineReturnsSpooled
        expr: brine_minion_spooled_returns > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot deliver its returns"
          description: Its log has the reason.
