# The newcomer's address must be in the mine before the balancers read it.
mine.update:
  salt.function:
    - tgt: {{ [pillar.newcomer] | json }}
    - tgt_type: list

balancers:
  salt.state:
    - tgt: 'lb*'
    - sls: balancer
    - queue: true
    - require:
      - salt: mine.update
