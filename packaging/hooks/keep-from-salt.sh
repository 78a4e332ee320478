#!/bin/sh
# Removing Salt's rpm files takes away the main configuration files, and stops its units by names that now mean Brine's.
set -e
for name in minion master proxy roster cloud; do
	[ ! -f "/etc/salt/$name" ] || cp -p "/etc/salt/$name" "/etc/salt/.$name.brine"
done
[ -d /run/systemd/system ] || exit 0
for unit in brine-minion brine-master brine-api brine-syndic; do
	! systemctl --quiet is-active "$unit" || echo "$unit"
done >/run/brine-salt-names
