fetch:
  salt.runner:
    - name: fileserver.update

highstate:
  salt.state:
    - tgt: 'web*'
    - highstate: true
    - batch: 25%
    - failhard: true # a failure spares the minions that have not begun
    - queue: true # a second merge waits for the first
    - require:
      - salt: fetch
