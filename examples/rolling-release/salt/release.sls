# failhard also ends the orchestration that it is in, so the roll is one of its own.
roll out:
  salt.runner:
    - name: state.orchestrate
    - mods: roll
    - pillar: {{ {'version': pillar.version} | json }}

roll back:
  salt.state:
    - tgt: 'web*'
    - sls: shop
    - pillar: {{ {'version': pillar.previous} | json }}
    - onfail:
      - salt: roll out
