#!/bin/sh
# Restarts the daemons that were running. It starts none: Salt's may be at work, with the same keys.
set -e
units='@UNITS@'
mkdir -p /etc/salt/minion.d
[ ! -e /usr/bin/brine ] || mkdir -p /etc/salt/master.d
[ -d /run/systemd/system ] || exit 0
systemctl daemon-reload
set -f
for unit in $units; do
	case $unit in
	*.timer) systemctl start "$unit" ;;
	*) systemctl try-restart "$unit" ;;
	esac || echo "$unit did not start: 'journalctl -u $unit' says why" >&2
done
