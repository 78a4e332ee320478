/etc/motd:
  file.managed:
    - contents: This host is managed. Changes by hand last half an hour at most.
