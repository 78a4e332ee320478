join:
  runner.state.orchestrate:
    - args:
      - mods: balancer.join
      - pillar: {{ {'newcomer': data.id} | json }}
