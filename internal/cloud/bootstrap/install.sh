# Makes this machine a minion. With the argument --no-start, as in an installer, the minion waits for the next boot.
# shellcheck shell=sh disable=SC2154 # script.go adds the first line, and sets build, sum and pidfile
set -eu
umask 022
PATH=$PATH:/usr/sbin:/usr/bin:/sbin:/bin

fail() {
	echo "$*" >&2
	exit 1
}

# put FILE MODE takes base64 on its input. The first file that it replaces is kept as FILE.before-brine.
put() {
	mkdir -p "$(dirname "$1")"
	(umask 077 && base64 -d >"$1.new")
	chmod "$2" "$1.new"
	if [ -f "$1" ] && [ ! -e "$1.before-brine" ] && [ "$(sha256sum <"$1")" != "$(sha256sum <"$1.new")" ]; then
		cp -p "$1" "$1.before-brine"
	fi
	mv -f "$1.new" "$1"
}

download() {
	if command -v curl >/dev/null; then
		curl --fail --silent --show-error --location --retry 5 --output "$2" "$1"
	else
		wget -q -O "$2" "$1"
	fi || fail "cannot download $1"
}

install_program() {
	choose_build "$(uname -sm)" || fail "there is no build of brine-minion for $(uname -sm)"
	new=/usr/bin/brine-minion.new
	trap 'rm -f "$new"' EXIT
	fetch "$new"
	[ "$(sha256sum <"$new" | cut -d ' ' -f 1)" = "$sum" ] || fail "$build has the wrong SHA-256: it is not the master's copy"
	chmod 755 "$new"
	"$new" --version >/dev/null || fail "$build does not run on $(uname -sm)"
	mv -f "$new" /usr/bin/brine-minion
	ln -sf brine-minion /usr/bin/salt-minion
	ln -sf brine-minion /usr/bin/salt-call
}

install_unit() {
	write_unit /etc/systemd/system/salt-minion.service
	systemctl --quiet enable salt-minion.service
}

is_minion() { grep -qs salt-minion "/proc/$1/cmdline"; }

start_without_systemd() {
	old=$(cat "$pidfile" 2>/dev/null) || old=none
	if is_minion "$old"; then
		kill "$old"
		for _ in $(seq 30); do is_minion "$old" && sleep 1; done
	fi
	(cd / && /usr/bin/salt-minion --daemon </dev/null)
	echo "systemd does not run here: have this machine's init start /usr/bin/salt-minion --daemon" >&2
}

main() {
	[ "$(id -u)" = 0 ] || fail "a minion can only be installed by root: set sudo"
	before
	install_program
	write_files
	if command -v systemctl >/dev/null && [ -d /etc/systemd/system ]; then
		install_unit
	fi
	if [ "${1-}" = --no-start ]; then
		:
	elif [ -d /run/systemd/system ]; then
		systemctl daemon-reload
		systemctl restart salt-minion.service
	else
		start_without_systemd
	fi
	after
}
