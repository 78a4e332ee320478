# Turns a Salt minion into a Brine minion, with the same key and configuration.
# If Brine has not signed in after to_brine:patience seconds, Salt is put back.
{% from 'to_brine/switch.jinja' import config_dir, switch with context %}

brine-minion:
  pkg.installed:
    - unless: command -v brine-minion

brine takes this configuration:
  cmd.run:
    - name: brine-minion doctor --migration -c '{{ config_dir }}'
    - unless: systemctl is-active --quiet brine-minion
    - require:
      - pkg: brine-minion
    - require_in:
      - cmd: switch to brine-minion

{{ switch('salt-minion', 'brine-minion', "brine-minion doctor --connected -c '" ~ config_dir ~ "'") }}
