# Each minion of the demo manages only what lies under its own root_dir.
motd:
  file.managed:
    - name: {{ opts.root_dir }}/etc/motd
    - contents: {{ grains.id }} belongs to {{ pillar.team }}.
    - makedirs: true
