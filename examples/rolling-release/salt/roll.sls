# With failhard, the first host that is unhealthy keeps the release from the rest.
roll out:
  salt.state:
    - tgt: 'web*'
    - sls: shop
    - pillar: {{ {'version': pillar.version} | json }}
    - batch: 1
    - failhard: true
