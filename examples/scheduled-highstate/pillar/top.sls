base:
  '*': [schedule]
