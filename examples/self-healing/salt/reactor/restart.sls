{# The minion chose these words, so `json` keeps them data, and a list target keeps its id from being read as a glob. #}
{% if not data[data.service_name].running %}
restart:
  local.state.single:
    - tgt: {{ [data.id] | json }}
    - tgt_type: list
    - args:
      - fun: service.running
      - name: {{ data.service_name | json }}
      - queue: true
{% endif %}
