mine_functions:
  backend_addresses:
    - mine_function: grains.get
    - ipv4
    - allow_tgt: 'lb*'
