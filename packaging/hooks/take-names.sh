#!/bin/sh
# Debian masks the units of a package that was removed, and Salt's names now mean Brine.
set -e
for name in minion master api syndic proxy@; do
	link=/etc/systemd/system/salt-$name.service
	[ "$(readlink "$link")" != /dev/null ] || rm "$link"
done
[ ! -d /run/systemd/system ] || systemctl daemon-reload
