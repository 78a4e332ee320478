/etc/haproxy/conf.d/web.cfg:
  file.managed:
    - source: salt://balancer/web.cfg.jinja
    - template: jinja
    - makedirs: true

haproxy:
  service.running:
    - reload: true
    - watch:
      - file: /etc/haproxy/conf.d/web.cfg
