{# Both kinds raise network/config/changed/DEVICE when a configuration differs from its last backup. #}
include:
{% if pillar.proxy.proxytype == 'nornir' %}
  - .inventory
{% elif pillar.proxy.proxytype == 'napalm' %}
  - .device
{% else %}
  []
{% endif %}
