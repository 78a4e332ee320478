{% if data.act in ['delete', 'reject'] %}
leave:
  local.state.apply:
    - tgt: 'lb*'
    - args:
      - mods: balancer
      - queue: true
{% endif %}
