site-config:
  file.managed:
    - name: {{ opts.root_dir }}/etc/site.conf
    - source: salt://web/site.conf.jinja
    - template: jinja
    - mode: '0640'
    - makedirs: true

site-reload:
  cmd.run:
    - name: echo reloading {{ grains.id }}
    - cwd: {{ opts.root_dir }}
    - onchanges:
      - file: site-config
