{% set minions = salt['saltutil.runner']('manage.up', tgt=pillar.get('target', '*')) %}

{% for batch in minions | batch(pillar.get('batch', 1)) %}
upgrade batch {{ loop.index }}:
  salt.state:
    - tgt: {{ batch | json }}
    - tgt_type: list
    - sls: patching.upgrade
    - failhard: true

# An orchestration of its own, so that it is rendered after the upgrade.
reboot batch {{ loop.index }}:
  salt.runner:
    - name: state.orchestrate
    - mods: patching.reboot
    - pillar: {{ {'minions': batch} | json }}
    - failhard: true
{% endfor %}
