#!/bin/sh
# Makes this machine a minion. scripts/release writes the release's key and checksums into this script,
# so whoever trusts their copy of the script need not trust the place that it fetches from.
set -eu
umask 022
PATH=$PATH:/usr/sbin:/usr/bin:/sbin:/bin

usage() {
	cat <<-'END'
		Usage: install.sh --master HOST --id ID --from URL|FOLDER [--finger FINGERPRINT] [--salt-names] [--plain]

		  --finger      trust only the master with this key, as `salt-key -F master` shows it
		  --salt-names  also give Brine the names salt-minion and salt-call, in place of Salt's packages
		  --plain       install the program alone, even where apt, dnf or yum could install packages
	END
}

public_key() {
	cat <<'END'
@KEY@
END
}

checksums() {
	cat <<'END'
@SUMS@
END
}

unit() {
	cat <<'END'
@UNIT@
END
}

fail() {
	echo "install.sh: $*" >&2
	exit 1
}

has() { command -v "$1" >/dev/null; }

under_systemd() { [ -d /run/systemd/system ]; }

read_flags() {
	master='' id='' from='' finger='' names='' plain=''
	while [ $# -gt 0 ]; do
		case $1 in
		--salt-names) names=brine-salt-names ;;
		--plain) plain=yes ;;
		--help | -h) usage && exit ;;
		--master | --id | --from | --finger)
			case ${2-} in '' | --* | *[[:cntrl:]]*) fail "$1 needs a value, on one line" ;; esac
			case $1 in
			--master) master=$2 ;;
			--id) id=$2 ;;
			--from) from=${2%/} ;;
			--finger) finger=$2 ;;
			esac
			shift
			;;
		*) usage >&2 && fail "there is no flag $1" ;;
		esac
		shift
	done
	if [ -z "$master" ] || [ -z "$id" ] || [ -z "$from" ]; then
		usage >&2 && fail "give --master, --id and --from"
	fi
	case $from in
	http://* | https://*) url=$from ;;
	*)
		folder=$(cd "${from#file://}" && pwd) || fail "$from is neither a URL nor a folder"
		from=$folder url=file://$(printf %s "$folder" | sed 's/%/%25/g; s/ /%20/g; s/#/%23/g')
		;;
	esac
}

install_debs() {
	list=/etc/apt/sources.list.d/brine.list
	mkdir -p /etc/apt/keyrings /etc/apt/sources.list.d
	public_key >/etc/apt/keyrings/brine.asc
	echo "deb [signed-by=/etc/apt/keyrings/brine.asc] $url/apt ./" >"$scratch/brine.list"
	apt-get -q update -o Dir::Etc::SourceList="$scratch/brine.list" -o Dir::Etc::SourceParts=- -o APT::Get::List-Cleanup=0 -o APT::Update::Error-Mode=any ||
		fail "$url/apt cannot be read, or is not signed by this release's key"
	cp "$scratch/brine.list" "$list"
	DEBIAN_FRONTEND=noninteractive apt-get -q install -y -o DPkg::Lock::Timeout=300 brine-minion ${names:+"$names"}
}

install_rpms() {
	mkdir -p /etc/pki/rpm-gpg /etc/yum.repos.d
	public_key >/etc/pki/rpm-gpg/brine.asc
	printf '[brine]\nname=Brine\nbaseurl=%s/yum\ngpgcheck=1\nrepo_gpgcheck=1\ngpgkey=file:///etc/pki/rpm-gpg/brine.asc\n' "$url" >/etc/yum.repos.d/brine.repo
	if has dnf; then
		dnf install -y ${names:+--allowerasing "$names"} brine-minion
	else
		yum install -y brine-minion ${names:+"$names"}
	fi
}

fetch() {
	case $from in
	/*) cp "$from/$1" "$2" ;;
	*) if has curl; then curl --fail --silent --show-error --location --retry 5 --output "$2" "$from/$1"; else wget -q -O "$2" "$from/$1"; fi ;;
	esac || fail "cannot fetch $from/$1"
}

install_program() {
	case $(uname -sm) in
	'Linux x86_64') build=brine-minion-linux-amd64 ;;
	'Linux aarch64') build=brine-minion-linux-arm64 ;;
	*) fail "this script does not serve $(uname -sm): unpack an archive of the release" ;;
	esac
	sum=$(checksums | sed -n "s/  $build\$//p")
	[ -n "$sum" ] || fail "this release has no $build"
	for name in ${names:+salt-minion salt-call salt-pip}; do
		[ ! -e "/usr/bin/$name" ] || [ "$(readlink "/usr/bin/$name")" = brine-minion ] || fail "/usr/bin/$name is not Brine's: remove Salt first"
	done
	fetch "$build" "$candidate"
	[ "$(sha256sum <"$candidate" | cut -d ' ' -f 1)" = "$sum" ] || fail "$from/$build has the wrong SHA-256: it is damaged, or of another release than this script"
	chmod 755 "$candidate"
	"$candidate" --version >/dev/null || fail "$build does not run here"
	mv -f "$candidate" /usr/bin/brine-minion
	for name in ${names:+salt-minion salt-call salt-pip}; do ln -sf brine-minion "/usr/bin/$name"; done
	if has systemctl; then
		mkdir -p /usr/lib/systemd/system
		unit >/usr/lib/systemd/system/brine-minion.service
		[ -z "$names" ] || ln -sf brine-minion.service /usr/lib/systemd/system/salt-minion.service
	fi
}

option() { printf "%s: '%s'\n" "$1" "$(printf %s "$2" | sed "s/'/''/g")"; }

configure() {
	mkdir -p /etc/salt/minion.d
	{
		option master "$master"
		option id "$id"
		[ -z "$finger" ] || option master_finger "$finger"
	} >/etc/salt/minion.d/install.conf
	for other in /etc/salt/minion.d/*.conf; do
		if [ "$other" != /etc/salt/minion.d/install.conf ] && grep -qE '^(master|id):' "$other"; then
			echo "$other also sets master or id, and the later name wins: make the two agree" >&2
		fi
	done
}

# daemon prints the process id of a Brine minion that is running.
daemon() {
	pid=$(cat /var/run/salt-minion.pid 2>/dev/null) && readlink "/proc/$pid/exe" | grep -q /brine-minion && echo "$pid"
}

start() {
	if under_systemd; then
		systemctl daemon-reload
		# Salt's would else start at the next boot, with the same key.
		if [ "$(systemctl show -p Id salt-minion)" = Id=salt-minion.service ] && systemctl --quiet is-enabled salt-minion 2>/dev/null; then
			systemctl --quiet disable salt-minion
		fi
		systemctl --quiet enable brine-minion
		systemctl restart brine-minion || fail "the minion did not start: 'journalctl -u brine-minion' says why"
		return
	fi
	if old=$(daemon); then
		kill "$old"
		for _ in $(seq 30); do if daemon >/dev/null; then sleep 1; fi; done
	fi
	(cd / && /usr/bin/brine-minion --daemon </dev/null) || fail "the minion did not start"
	echo "systemd does not run here: have this machine's init start /usr/bin/brine-minion --daemon" >&2
}

main() {
	read_flags "$@"
	[ "$(id -u)" = 0 ] || fail "only root can install a minion"
	if under_systemd && systemctl --quiet is-active salt-minion && ! systemctl --quiet is-active brine-minion; then
		fail "salt-minion is running here: stop it first, or switch over as the manual's page on migrating says"
	fi
	scratch=$(mktemp -d) candidate=/usr/bin/.brine-minion.fetched
	trap 'rm -rf "$scratch" "$candidate"' EXIT
	if [ -n "$plain" ] || [ -z "$(public_key)" ]; then
		install_program
	elif has apt-get && [ -s /var/lib/dpkg/status ]; then
		install_debs
	elif has dnf || has yum; then
		install_rpms
	else
		install_program
	fi
	configure
	start
	echo "The minion $id is running. On $master, accept its key with salt-key."
}

main "$@"
