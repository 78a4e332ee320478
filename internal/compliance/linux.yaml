# Brine's baseline for Linux. To change a check, include this profile in your own and give one the same name.
# Whatever could take away a way to log in, or cut a host off, is manual: it is assessed, and never applied.
title: Brine's baseline for Linux
benchmark: CIS Debian Linux 12 Benchmark v1.1.0

anchors:
  # A scripted check has a SCRIPT with two shell functions: check prints what is wrong, and fix mends it.
  scripted: &scripted
    name: sh -c "$DRIVER" fix
    stateful: [test_name: sh -c "$DRIVER" check]
    cwd: /

  driver: &driver |
    export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"
    eval "$SCRIPT"
    faults=$(set -e; check 2>/dev/null)
    if [ $? != 0 ]; then
      faults="it cannot be checked: $(check 2>&1 >/dev/null | tr -d '\r')"
      [ "$0" = check ] || { echo "$faults" >&2; exit 1; }
    fi
    set -e
    if [ -z "$faults" ]; then echo changed=no; exit; fi
    [ "$0" = check ] || fix >&2
    echo "changed=yes comment='$(printf '%s\n' "$faults" | tr -d "'" | awk 'NR <= 10 {printf "%s%s", sep, $0; sep = "; "} END {if (NR > 10) printf "; and %d more", NR - 10}')'"

  # FIND is a command that prints what is wrong.
  search: &search
    DRIVER: *driver
    SCRIPT: check() { eval "$FIND"; }

  # sshd's value of KEY must match GOOD, and have no word that matches BAD. WANT is the remedy.
  on-sshd: &on-sshd
    <<: *scripted
    onlyif: test -f /etc/ssh/sshd_config && { test -x /usr/sbin/sshd || command -v sshd; }
  sshd: &sshd
    DRIVER: *driver
    SCRIPT: |
      config=$(readlink -f /etc/ssh/sshd_config)
      # -G, from OpenSSH 9.3, needs neither host keys nor /run/sshd.
      setting() {
        all=$(sshd -G -f "$1" 2>/dev/null || sshd -T -f "$1") || return
        printf '%s\n' "$all" | awk -v key="$2" '$1 == tolower(key) {$1 = ""; print substr($0, 2)}'
      }
      faults() {
        have=$(setting "$1" "$KEY") || return
        printf '%s\n' "$have" | grep -Eiqx "${GOOD:-.*}" || echo "$KEY is $have"
        [ -z "$BAD" ] || printf '%s\n' "$have" | tr , '\n' | grep -E "$BAD" | sed "s/^/$KEY has /"
      }
      check() { faults "$config"; }
      edited_since() { [ -n "$(find -L "$config" /etc/ssh/sshd_config.d -newer "$1" 2>/dev/null)" ]; }
      fix() {
        pidfile=$(setting "$config" PidFile)
        pid=$(cat "$pidfile" 2>/dev/null) && grep -qsx sshd "/proc/$pid/comm" || pid=
        if [ -n "$pid" ] && edited_since "$pidfile"; then
          echo "sshd's configuration has an edit that sshd has not loaded, and a reload would put it in force: review it, and reload sshd"
          exit 1
        fi
        draft=$config.brine-draft
        trap 'rm -f "$draft"' EXIT
        cp -p "$config" "$draft"
        # The first value counts, so the new one goes above any Include.
        awk -v key="$KEY" -v want="$WANT" 'BEGIN {print key, want} tolower($1) == "match" {scoped = 1}
          {print (!scoped && tolower($1) == tolower(key) ? "#" : "") $0}' "$config" >"$draft"
        mkdir -p /run/sshd
        sshd -t -f "$draft"
        [ -z "$(faults "$draft")" ]
        [ -e "$config.before-brine" ] || cp -p "$config" "$config.before-brine"
        sync "$draft"
        mv "$draft" "$config"
        [ -n "$pid" ] || return 0
        kill -HUP "$pid"
        for _ in $(seq 100); do # it writes the file again once it listens
          [ -z "$(find "$pidfile" -newer "$config" 2>/dev/null)" ] || return 0
          sleep 0.1
        done
        echo "sshd was told to reload, and has not come back: the former configuration is $config.before-brine"
        exit 1
      }

  # The PATHS that exist belong to root, and to its group or one of OTHER_GROUPS, and have none of the bits DENY. The remedy never adds a bit.
  modes: &modes
    DRIVER: *driver
    SCRIPT: |
      foreign() { ! echo " root $OTHER_GROUPS " | grep -qF " $(stat -Lc %G "$1") "; }
      check() {
        for path in $PATHS; do
          if [ -e "$path" ] && { foreign "$path" || [ -n "$(find -H "$path" -prune \( ! -user 0 -o -perm "/$DENY" \))" ]; }; then
            stat -Lc '%n has the mode %a, and belongs to %U:%G' "$path"
          fi
        done
      }
      fix() {
        for path in $PATHS; do
          [ -e "$path" ] || continue
          chmod "$(printf %o $((0$(stat -Lc %a "$path") & ~0$DENY)))" "$path"
          if foreign "$path"; then chown 0:0 "$path"; else chown 0 "$path"; fi
        done
      }

  # The last value of KEY in login.defs must match GOOD. WANT is the remedy. It counts for accounts and passwords that are made later.
  on-login-defs: &on-login-defs
    <<: *scripted
    onlyif: test -f /etc/login.defs
  login-defs: &login-defs
    DRIVER: *driver
    SCRIPT: |
      check() {
        have=$(awk -v key="$KEY" '$1 == key {last = $2} END {print last}' /etc/login.defs)
        echo "$have" | grep -Eiqx "$GOOD" || echo "$KEY is ${have:-not set}"
      }
      fix() { sed -i --follow-symlinks -E -e "s/^[[:space:]]*$KEY[[:space:]]/#&/" -e "\$a $KEY $WANT" /etc/login.defs; }

  # The last value of KEY in journald's files, or else DEFAULT, must be WANT. It counts from journald's next start.
  on-journald: &on-journald
    <<: *scripted
    onlyif: test -d /etc/systemd && command -v journalctl
  journald: &journald
    DRIVER: *driver
    SCRIPT: |
      check() {
        all=$(systemd-analyze cat-config systemd/journald.conf) || return
        have=$(printf '%s\n' "$all" | sed -n "s/^[[:space:]]*$KEY[[:space:]]*=[[:space:]]*//p" | tail -n 1)
        [ "${have:-$DEFAULT}" = "$WANT" ] || echo "$KEY is ${have:-$DEFAULT}"
      }
      fix() {
        (umask 022 && mkdir -p /etc/systemd/journald.conf.d && printf '[Journal]\n%s=%s\n' "$KEY" "$WANT" >"/etc/systemd/journald.conf.d/zz-brine-$KEY.conf")
      }

checks:
  # sshd
  sshd-config-mode:
    title: Only root can read sshd's configuration
    cis: 5.1.1
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/ssh/sshd_config /etc/ssh/sshd_config.d/*.conf', DENY: '177'}}
  sshd-private-keys-mode:
    title: Strangers cannot read the host's private keys
    cis: 5.1.2
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/ssh/ssh_host_*_key', DENY: '137', OTHER_GROUPS: 'ssh_keys _ssh'}}
  sshd-public-keys-mode:
    title: Only root can change the host's public keys
    cis: 5.1.3
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/ssh/ssh_host_*_key.pub', DENY: '133'}}
  sshd-banner:
    title: sshd shows a notice before a login
    cis: 5.1.5
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'Banner', GOOD: '/.+', WANT: '/etc/issue.net'}}
  sshd-ciphers:
    title: sshd offers no cipher in CBC mode, and no RC4
    cis: 5.1.6
    manual: Make sure that no client needs them, and take them out of Ciphers.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'Ciphers', BAD: 'cbc|arcfour'}}
  sshd-key-exchange:
    title: sshd offers no key exchange that rests on SHA-1
    cis: 5.1.12
    manual: Make sure that no client needs them, and take them out of KexAlgorithms.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'KexAlgorithms', BAD: 'sha1'}}
  sshd-macs:
    title: sshd offers no MAC that is MD5, RIPEMD or cut to 96 bits
    cis: 5.1.15
    manual: Make sure that no client needs them, and take them out of MACs.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'MACs', BAD: 'md5|ripemd|-96'}}
  sshd-client-alive:
    title: sshd drops a client that has gone silent
    cis: 5.1.7
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'ClientAliveInterval', GOOD: '[1-9][0-9]*', WANT: '15'}}
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'ClientAliveCountMax', GOOD: '[1-9][0-9]*', WANT: '3'}}
  sshd-gssapi:
    title: sshd takes no GSSAPI logins
    cis: 5.1.9
    manual: Make sure that nobody logs in with Kerberos, and set GSSAPIAuthentication no.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'GSSAPIAuthentication', GOOD: 'no'}}
  sshd-host-based:
    title: sshd trusts no host's word for who a user is
    cis: 5.1.10
    manual: Make sure that nobody logs in that way, and set HostbasedAuthentication no.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'HostbasedAuthentication', GOOD: 'no'}}
  sshd-rhosts:
    title: sshd ignores users' .rhosts and .shosts files
    cis: 5.1.11
    manual: Make sure that nobody logs in that way, and set IgnoreRhosts yes.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'IgnoreRhosts', GOOD: 'yes'}}
  sshd-login-grace:
    title: A login has a minute at most to finish
    cis: 5.1.13
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'LoginGraceTime', GOOD: '[1-9]|[1-5][0-9]|60', WANT: '60'}}
  sshd-log-level:
    title: sshd logs each login
    cis: 5.1.14
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'LogLevel', GOOD: 'INFO|VERBOSE', WANT: 'VERBOSE'}}
  sshd-auth-tries:
    title: A connection has four tries at most
    cis: 5.1.16
    manual: Make sure that nobody's agent offers more than three keys before the right one, and set MaxAuthTries 4.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'MaxAuthTries', GOOD: '[1-4]'}}
  sshd-sessions:
    title: A connection carries ten sessions at most
    cis: 5.1.17
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'MaxSessions', GOOD: '[0-9]|10', WANT: '10'}}
  sshd-startups:
    title: sshd limits the connections that have not logged in
    cis: 5.1.18
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'MaxStartups', GOOD: '([1-9]|10):[0-9]+:([1-9]|[1-5][0-9]|60)', WANT: '10:30:60'}}
  sshd-empty-passwords:
    title: sshd takes no empty password
    cis: 5.1.19
    manual: Make sure that every administrator has a key or a password, and set PermitEmptyPasswords no.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'PermitEmptyPasswords', GOOD: 'no'}}
  sshd-root-login:
    title: root cannot log in over SSH
    cis: 5.1.20
    manual: Make sure that another account can log in and become root, and set PermitRootLogin no.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'PermitRootLogin', GOOD: 'no'}}
  sshd-user-environment:
    title: Users cannot set the environment through sshd
    cis: 5.1.21
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'PermitUserEnvironment', GOOD: 'no', WANT: 'no'}}
  sshd-pam:
    title: sshd's logins pass through PAM
    cis: 5.1.22
    manual: Make sure that PAM's rules for sshd let the administrators in, and set UsePAM yes.
    states:
      - cmd.run: {<<: *on-sshd, env: {<<: *sshd, KEY: 'UsePAM', GOOD: 'yes'}}

  # Accounts
  accounts-password-age:
    title: New accounts' passwords last a year at most
    cis: 5.4.1.1
    states:
      - cmd.run: {<<: *on-login-defs, env: {<<: *login-defs, KEY: 'PASS_MAX_DAYS', GOOD: '[1-9][0-9]?|[12][0-9][0-9]|3[0-5][0-9]|36[0-5]', WANT: '365'}}
  accounts-password-interval:
    title: New accounts' passwords change once a day at most
    cis: 5.4.1.2
    states:
      - cmd.run: {<<: *on-login-defs, env: {<<: *login-defs, KEY: 'PASS_MIN_DAYS', GOOD: '[1-9][0-9]*', WANT: '1'}}
  accounts-password-warning:
    title: New accounts get a week's warning before a password expires
    cis: 5.4.1.3
    states:
      - cmd.run: {<<: *on-login-defs, env: {<<: *login-defs, KEY: 'PASS_WARN_AGE', GOOD: '[7-9]|[1-9][0-9]+', WANT: '7'}}
  accounts-password-hash:
    title: New passwords are hashed with SHA-512 or yescrypt
    cis: 5.4.1.4
    states:
      - cmd.run: {<<: *on-login-defs, env: {<<: *login-defs, KEY: 'ENCRYPT_METHOD', GOOD: 'SHA512|YESCRYPT', WANT: 'SHA512'}}
  accounts-umask:
    title: login.defs keeps new files from other users
    cis: 5.4.3.3
    states:
      - cmd.run: {<<: *on-login-defs, env: {<<: *login-defs, KEY: 'UMASK', GOOD: '0?[0-7][2367]7', WANT: '027'}}
  accounts-one-root:
    title: Only root has the user id 0
    cis: 5.4.2.1
    manual: Give each a user id of its own, or remove it.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: '$3 == "0" && $1 != "root" {print $1 " has the user id 0"}' /etc/passwd
  accounts-one-root-group:
    title: Only the group root has the group id 0
    cis: 5.4.2.3
    manual: Give each a group id of its own, or remove it.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: '$3 == "0" && $1 != "root" {print $1 " has the group id 0"}' /etc/group
  accounts-shadowed:
    title: Password hashes are kept out of /etc/passwd
    cis: 7.2.1
    manual: Run pwconv.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: 'NF > 2 && $1 !~ /^[+-]/ && $2 != "x" {print $1 " is not shadowed"}' /etc/passwd
  accounts-no-empty-password:
    title: No account has an empty password
    cis: 7.2.2
    manual: Give each a password, or lock it with passwd -l.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: 'NF > 2 && $1 !~ /^[+-]/ && $2 == "" {print $1 " has no password"}' /etc/shadow
  accounts-groups-exist:
    title: Each account's own group exists
    cis: 7.2.3
    manual: Make the group, or give the account another.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: '$4 != "" {print $1, $4}' /etc/passwd | while read -r user gid; do
                getent group "$gid" >/dev/null || echo "the group $gid of $user does not exist"
              done
  accounts-shadow-group:
    title: Nobody is in the group that can read password hashes
    cis: 7.2.4
    manual: Take them out of it.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: 'NR == FNR {if ($1 == "shadow") {gid = $3; if ($4 != "") print "shadow has the members " $4}; next}
                gid != "" && $4 == gid {print "shadow is the group of " $1}' /etc/group /etc/passwd
  accounts-unique-user-ids:
    title: No user id is used twice
    cis: 7.2.5
    manual: Correct /etc/passwd, and the owners of the files concerned.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: '$3 != "" && seen[$3]++ == 1 {print "the user id " $3 " is used twice"}' /etc/passwd
  accounts-unique-group-ids:
    title: No group id is used twice
    cis: 7.2.6
    manual: Correct /etc/group, and the owners of the files concerned.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: '$3 != "" && seen[$3]++ == 1 {print "the group id " $3 " is used twice"}' /etc/group
  accounts-unique-user-names:
    title: No user name is used twice
    cis: 7.2.7
    manual: Correct /etc/passwd, and the owners of the files concerned.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: '$1 != "" && seen[$1]++ == 1 {print "the user name " $1 " is used twice"}' /etc/passwd
  accounts-unique-group-names:
    title: No group name is used twice
    cis: 7.2.8
    manual: Correct /etc/group, and the owners of the files concerned.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              awk -F: '$1 != "" && seen[$1]++ == 1 {print "the group name " $1 " is used twice"}' /etc/group

  # Permissions
  files-passwd:
    title: Only root can change /etc/passwd
    cis: 7.1.1
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/passwd', DENY: '7133'}}
  files-passwd-backup:
    title: Only root can change /etc/passwd-
    cis: 7.1.2
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/passwd-', DENY: '7133'}}
  files-group:
    title: Only root can change /etc/group
    cis: 7.1.3
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/group', DENY: '7133'}}
  files-group-backup:
    title: Only root can change /etc/group-
    cis: 7.1.4
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/group-', DENY: '7133'}}
  files-shells:
    title: Only root can change /etc/shells
    cis: 7.1.9
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/shells', DENY: '7133'}}
  files-motd:
    title: Only root can change /etc/motd
    cis: 1.6.4
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/motd', DENY: '7133'}}
  files-issue:
    title: Only root can change /etc/issue
    cis: 1.6.5
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/issue', DENY: '7133'}}
  files-issue-net:
    title: Only root can change /etc/issue.net
    cis: 1.6.6
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/issue.net', DENY: '7133'}}
  files-shadow:
    title: Ordinary users cannot read /etc/shadow
    cis: 7.1.5
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/shadow', DENY: '7137', OTHER_GROUPS: 'shadow'}}
  files-shadow-backup:
    title: Ordinary users cannot read /etc/shadow-
    cis: 7.1.6
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/shadow-', DENY: '7137', OTHER_GROUPS: 'shadow'}}
  files-gshadow:
    title: Ordinary users cannot read /etc/gshadow
    cis: 7.1.7
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/gshadow', DENY: '7137', OTHER_GROUPS: 'shadow'}}
  files-gshadow-backup:
    title: Ordinary users cannot read /etc/gshadow-
    cis: 7.1.8
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/gshadow-', DENY: '7137', OTHER_GROUPS: 'shadow'}}
  files-old-passwords:
    title: Only root can read former password hashes
    cis: 7.1.10
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/security/opasswd /etc/security/opasswd.old', DENY: '7177'}}
  files-boot-loader:
    title: Only root can read GRUB's configuration
    cis: 1.4.2
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/boot/grub/grub.cfg /boot/grub2/grub.cfg', DENY: '7177'}}
  files-crontab:
    title: Only root can read /etc/crontab
    cis: 2.4.1.2
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/crontab', DENY: '7177'}}
  files-cron-hourly:
    title: Only root can enter /etc/cron.hourly
    cis: 2.4.1.3
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/cron.hourly', DENY: '077'}}
  files-cron-daily:
    title: Only root can enter /etc/cron.daily
    cis: 2.4.1.4
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/cron.daily', DENY: '077'}}
  files-cron-weekly:
    title: Only root can enter /etc/cron.weekly
    cis: 2.4.1.5
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/cron.weekly', DENY: '077'}}
  files-cron-monthly:
    title: Only root can enter /etc/cron.monthly
    cis: 2.4.1.6
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/cron.monthly', DENY: '077'}}
  files-cron-d:
    title: Only root can enter /etc/cron.d
    cis: 2.4.1.7
    states:
      - cmd.run: {<<: *scripted, env: {<<: *modes, PATHS: '/etc/cron.d', DENY: '077'}}

  # Kernel settings
  kernel-address-randomization:
    title: Processes get random addresses
    cis: 1.5.1
    states:
      - sysctl.present: {name: kernel.randomize_va_space, value: 2}
  kernel-ptrace:
    title: A process can trace only its descendants
    cis: 1.5.2
    states:
      - sysctl.present:
          name: kernel.yama.ptrace_scope
          value: 1
          onlyif: test -e /proc/sys/kernel/yama/ptrace_scope
          unless: grep -qx '[23]' /proc/sys/kernel/yama/ptrace_scope
  kernel-setuid-dumps:
    title: Set-uid programs leave no core dump
    cis: 1.5.3
    states:
      - sysctl.present: {name: fs.suid_dumpable, value: 0}
  kernel-forwarding:
    title: The host forwards no packets
    cis: 3.3.1
    manual: Exempt routers and hosts of containers or virtual machines. Elsewhere, set these to 0.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              for file in /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv6/conf/all/forwarding; do
                if grep -qsx '[^0]' "$file"; then echo "$file is $(cat "$file")"; fi
              done
  kernel-send-redirects:
    title: The host sends no ICMP redirects
    cis: 3.3.2
    states:
      - sysctl.present: {name: net.ipv4.conf.all.send_redirects, value: 0}
      - sysctl.present: {name: net.ipv4.conf.default.send_redirects, value: 0}
  kernel-bogus-icmp:
    title: Malformed ICMP errors do not fill the log
    cis: 3.3.3
    states:
      - sysctl.present: {name: net.ipv4.icmp_ignore_bogus_error_responses, value: 1}
  kernel-broadcast-ping:
    title: The host answers no broadcast ping
    cis: 3.3.4
    states:
      - sysctl.present: {name: net.ipv4.icmp_echo_ignore_broadcasts, value: 1}
  kernel-accept-redirects:
    title: ICMP redirects cannot change routes
    cis: 3.3.5
    states:
      - sysctl.present: {name: net.ipv4.conf.all.accept_redirects, value: 0}
      - sysctl.present: {name: net.ipv4.conf.default.accept_redirects, value: 0}
      - sysctl.present: {name: net.ipv6.conf.all.accept_redirects, value: 0, onlyif: test -e /proc/sys/net/ipv6/conf/all/accept_redirects}
      - sysctl.present: {name: net.ipv6.conf.default.accept_redirects, value: 0, onlyif: test -e /proc/sys/net/ipv6/conf/default/accept_redirects}
  kernel-gateway-redirects:
    title: Redirects from gateways cannot change routes either
    cis: 3.3.6
    states:
      - sysctl.present: {name: net.ipv4.conf.all.secure_redirects, value: 0}
      - sysctl.present: {name: net.ipv4.conf.default.secure_redirects, value: 0}
  kernel-reverse-path:
    title: A packet must come by the way back to its source
    cis: 3.3.7
    manual: Exempt hosts whose routes are asymmetric. Elsewhere, set these to 1.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              for file in /proc/sys/net/ipv4/conf/all/rp_filter /proc/sys/net/ipv4/conf/default/rp_filter; do
                if grep -qsx '[^1]' "$file"; then echo "$file is $(cat "$file")"; fi
              done
  kernel-source-routes:
    title: Packets cannot choose their own route
    cis: 3.3.8
    states:
      - sysctl.present: {name: net.ipv4.conf.all.accept_source_route, value: 0}
      - sysctl.present: {name: net.ipv4.conf.default.accept_source_route, value: 0}
      - sysctl.present: {name: net.ipv6.conf.all.accept_source_route, value: 0, onlyif: test -e /proc/sys/net/ipv6/conf/all/accept_source_route}
      - sysctl.present: {name: net.ipv6.conf.default.accept_source_route, value: 0, onlyif: test -e /proc/sys/net/ipv6/conf/default/accept_source_route}
  kernel-martians:
    title: Packets from impossible addresses are logged
    cis: 3.3.9
    states:
      - sysctl.present: {name: net.ipv4.conf.all.log_martians, value: 1}
      - sysctl.present: {name: net.ipv4.conf.default.log_martians, value: 1}
  kernel-syn-cookies:
    title: A flood of SYNs cannot shut out real clients
    cis: 3.3.10
    states:
      - sysctl.present: {name: net.ipv4.tcp_syncookies, value: 1}
  kernel-router-advertisements:
    title: The host ignores IPv6 router advertisements
    cis: 3.3.11
    manual: Exempt hosts that get their IPv6 address or route that way. Elsewhere, set these to 0.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              for file in /proc/sys/net/ipv6/conf/all/accept_ra /proc/sys/net/ipv6/conf/default/accept_ra; do
                if grep -qsx '[^0]' "$file"; then echo "$file is $(cat "$file")"; fi
              done

  # Logging
  logging-journal-compressed:
    title: journald compresses large records
    cis: 6.1.2.3
    states:
      - cmd.run: {<<: *on-journald, env: {<<: *journald, KEY: 'Compress', DEFAULT: 'yes', WANT: 'yes'}}
  logging-journal-kept:
    title: journald keeps its records across boots
    cis: 6.1.2.4
    states:
      - cmd.run: {<<: *on-journald, env: {<<: *journald, KEY: 'Storage', DEFAULT: 'auto', WANT: 'persistent'}}
  logging-rsyslog-mode:
    title: rsyslog hides new logs from ordinary users
    cis: 6.1.3.4
    manual: Set $FileCreateMode 0640 at the top of /etc/rsyslog.conf, correct any wider one, and restart rsyslog.
    states:
      - cmd.run:
          <<: *scripted
          onlyif: test -f /etc/rsyslog.conf
          env:
            <<: *search
            FIND: |
              modes=$(cat /etc/rsyslog.conf /etc/rsyslog.d/*.conf 2>/dev/null | sed 's/#.*//' | grep -Eio 'FileCreateMode[ ="]+[0-7]+' | grep -Eo '[0-7]+$') || modes=0644
              for mode in $modes; do [ $((0$mode & 0137)) = 0 ] || echo "it makes logs with the mode $mode"; done
  logging-files-mode:
    title: No log is open for every user to write to
    cis: 6.1.4.1
    manual: Run chmod o-w on each, and correct the program that made it.
    states:
      - cmd.run:
          <<: *scripted
          env:
            <<: *search
            FIND: |
              find /var/log/ -xdev -type f -perm -002 -printf '%p has the mode %m\n'
