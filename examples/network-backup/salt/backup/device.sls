{# A napalm minion keeps its configuration on the proxy's host. The diff is in the job's return. #}
{% set file = salt['config.get']('backup_folder', '/var/backups/network') ~ '/' ~ grains.id ~ '.conf' %}

configuration:
  netconfig.saved:
    - name: {{ file | json }}
    - mode: '0600'
    - makedirs: true
    - dir_mode: '0700'
    - backup: minion

{% if salt['file.file_exists'](file) %}
announcement:
  event.send:
    - name: {{ ('network/config/changed/' ~ grains.id) | json }}
    - data: {{ {'device': grains.id, 'file': file} | json }}
    - onchanges: [configuration]
{% endif %}
