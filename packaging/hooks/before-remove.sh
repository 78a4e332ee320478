#!/bin/sh
# Stops the daemons, unless this is an upgrade. Keys, configuration and data belong to no package, and stay.
set -e
units='@UNITS@'
case $1 in
remove | 0) ;; # as dpkg says it, and rpm
*) exit 0 ;;
esac
command -v systemctl >/dev/null || exit 0
set -f
for unit in $units; do
	[ ! -d /run/systemd/system ] || systemctl stop "$unit" || true
	systemctl --quiet disable "$(echo "$unit" | tr -d '*')" || true
done
