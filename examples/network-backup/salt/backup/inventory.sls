{# A nornir proxy keeps versions under its files_base_path; `nr.file diff backup` compares them. #}
{% set saving = {} if opts.test else {'tf': 'backup', 'tf_skip_failed': true} %}
{# The getter, unlike `show running-config`, leaves out the lines that change by themselves. #}
{% set results = salt['nr.task']('nornir_napalm.plugins.tasks.napalm_get', getters=['config'], jmespath='config.running',
                                 diff='backup', add_details=true, **saving) %}

{% for device, tasks in results.items() %}
{% set task = tasks.values() | first %}
{{ device | json }}:
{% if task.failed %}
  test.fail_without_changes:
    - comment: {{ task.result | json }}
{% elif task.result is string and task.result.startswith('--- ') %}
  event.send:
    - name: {{ ('network/config/changed/' ~ device) | json }}
    - data: {{ {'device': device, 'diff': task.result} | json }}
{% else %}
  test.nop
{% endif %}
{% endfor %}
