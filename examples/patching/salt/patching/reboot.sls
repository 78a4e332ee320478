{% set answers = salt['saltutil.cmd'](pillar.minions, 'system.get_pending_reboot', tgt_type='list') %}
{% set due = answers | dictsort | selectattr('1.ret') | map('first') | list %}

{% if due %}
system.reboot:
  salt.function:
    - tgt: {{ due | json }}
    - tgt_type: list
    - kwarg: {at_time: 1}

salt/minion/*/start:
  salt.wait_for_event:
    - id_list: {{ due | json }}
    - timeout: 900
    - require:
      - salt: system.reboot
{% else %}
no reboot is due: test.succeed_without_changes
{% endif %}
