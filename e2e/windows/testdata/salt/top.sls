base:
  'G@os_family:Windows': [shop]
