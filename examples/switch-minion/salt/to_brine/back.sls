# Turns a Brine minion back into a Salt minion. Salt's packages must be installed.
{% from 'to_brine/switch.jinja' import config_dir, switch with context %}

{{ switch('brine-minion', 'salt-minion', "salt-call -c '" ~ config_dir ~ "' test.ping") }}
