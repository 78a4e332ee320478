#!/bin/sh
# Puts back what keep-from-salt.sh saw, now that Salt's packages are gone.
set -e
for name in minion master proxy roster cloud; do
	[ -f "/etc/salt/.$name.brine" ] || continue
	if [ -e "/etc/salt/$name" ]; then rm "/etc/salt/.$name.brine"; else mv "/etc/salt/.$name.brine" "/etc/salt/$name"; fi
done
[ -f /run/brine-salt-names ] || exit 0
while read -r unit; do systemctl --quiet enable --now "$unit"; done </run/brine-salt-names
rm /run/brine-salt-names
