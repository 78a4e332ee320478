C:\Shop Files\conf\shop.ini:
  file.managed:
    - makedirs: true
    - contents: [one, two]

c:/shop files/motd.txt:
  file.managed:
    - source: salt://motd.jinja
    - template: jinja

C:\Shop Files\site:
  file.recurse:
    - source: salt://site
    - clean: true

C:\Shop Files\unpacked:
  archive.extracted:
    - source: salt://bundle.zip

stamp:
  cmd.run:
    - name: echo "a & b"> "C:\Shop Files\stamp.txt"
    - creates: C:\Shop Files\stamp.txt

{% for name, type, data in [('Port', 'REG_DWORD', 8080), ('Title', 'REG_SZ', 'Café'), ('Peers', 'REG_MULTI_SZ', ['a', 'b'])] %}
{{ name }}:
  reg.present:
    - name: HKLM\SOFTWARE\Shop\Web
    - vname: {{ name }}
    - vtype: {{ type }}
    - vdata: {{ data | tojson }}
{% endfor %}

tool:
  pkg.installed

brine-minion:
  service.running:
    - enable: true
