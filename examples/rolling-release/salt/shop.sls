{% set home = salt['config.get']('shop:home', '/srv/shop') %}

{{ home }}/current:
  file.symlink:
    - target: {{ home }}/releases/{{ pillar.version }}

health:
  http.wait_for_successful_query:
    - name: {{ salt['config.get']('shop:health', 'http://localhost:8080/health') }}
    - status: 200
    - wait_for: {{ salt['config.get']('shop:patience', 60) }}
    - request_interval: 0.2
    - require:
      - file: {{ home }}/current
