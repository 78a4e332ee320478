#!/bin/sh
# Puts one minion's unit in the place of another's, and puts the old one back unless the new one signs in.
# Usage: switch.sh OLD_UNIT NEW_UNIT JOBS_FOLDER SECONDS CHECK...
set -u
old=$1 new=$2 jobs=$3 patience=$4
shift 4

say() { echo "$(date '+%F %T') $*"; }

# within repeats a command until it succeeds, or patience runs out.
within() {
	deadline=$(($(date +%s) + patience))
	until timeout "$patience" "$@"; do
		[ "$(date +%s)" -lt "$deadline" ] || return 1
		sleep 1
	done
}

put_back() {
	systemctl stop "$new"
	systemctl start "$old"
	say "$new did not sign in, so $old is back"
}

# The job that started this has yet to send its return, and its file goes just before that.
# shellcheck disable=SC2016 # the inner shell expands it
within sh -c '[ -z "$(ls -A "$0" 2>/dev/null)" ]' "$jobs" || say "jobs are still running"
sleep 3

trap put_back EXIT
trap 'exit 1' HUP INT TERM
systemctl stop "$old" && timeout "$patience" systemctl start "$new" && within "$@" && systemctl is-active --quiet "$new" || exit 1

# Until here, a reboot brings the old one back too.
systemctl enable "$new" && systemctl disable "$old" || exit 1
trap - EXIT
say "$new has taken over from $old"
