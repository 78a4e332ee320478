base:
  '*':
    - motd
  'G@role:web':
    - web
