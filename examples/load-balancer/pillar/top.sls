base:
  'web*': [backend]
