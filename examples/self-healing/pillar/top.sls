base:
  '*': [watched]
