base:
  'kernel:proxy':
    - match: grain
    - nightly
