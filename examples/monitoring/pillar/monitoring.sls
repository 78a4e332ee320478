# The heartbeat of salt_health_last_heartbeat.
beacons:
  status:
    - interval: 60

# The dry run behind saltstack_nonhigh_states and brine_pending_states.
schedule:
  dry-highstate:
    function: state.highstate
    kwargs: {test: true}
    minutes: 30
    splay: 300
