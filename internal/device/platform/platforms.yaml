# The built-in platforms. docs/devices.md explains the keys.

cisco_ios:
  aliases: [cisco_xe, cisco_iosxe, ios]
  vendor: Cisco
  prompt: '^[\w.@/:+-]+(\([^()\s]+\))*[>#]$'
  escalate: {'^[^(]*>$': enable}
  on_open: [terminal length 0, terminal width 511]
  pager: '--More--$'
  errors:
    - '(?i)^% ?(invalid|incomplete|ambiguous|unknown|unrecognized|bad|error|inconsistent|cannot|can.t|not allowed|authorization failed|access denied)'
    - '(?i)^%.* (overlaps with|does not exist|not configured|not allowed)'
    - '(?i)^(command (rejected|authorization failed)|bad mask)'
  questions:
    '\[confirm\]$': ''
    '^Destination filename \[.*\]\?$': ''
  quote_help_key: true
  running: show running-config
  startup: show startup-config
  noise:
    - '^(Building configuration|Current configuration ?:|Using \d+ out of \d+ bytes|ntp clock-period |Load for five secs|Time source is )'
    - '^! (Last configuration change|NVRAM config last updated|No configuration change since)'
  configure: configure terminal
  config_prompt: '\)#$'
  leave: end
  save: write memory
  comments: '^!'
  frame: '^(end|conf(ig(ure)?)?( t(erm(inal)?)?)?)$'
  banners: '^banner \S+ (\^C|\S)'
  sections: '^(interface|router|line|vlan [\d,-]+$|vrf (definition|context|instance)|ip vrf \S+$|route-map|class-map|policy-map|key chain|ip dhcp pool|aaa group server|ip access-list|ipv6 access-list|control-plane|archive|management)\b'
  subsections: '^(address-family|class)\b'
  globals: '^(no )?(hostname|ip route|ipv6 route|ip prefix-list|ipv6 prefix-list|access-list|ip domain|ip name-server|ip routing|ntp|snmp-server|logging (host|buffered|trap|console|source-interface|\d)|username|aaa|banner|service |feature|clock|tacacs|radius)'
  closers: '^exit(-\S+)?$'
  close: {'.': exit}
  negations: {'^no (.+)': '${1}'}
  on_by_default: '^(ip domain[ -]lookup|ip redirects|ip unreachables|ip proxy-arp|ip source-route|ip bootp server|cdp (run|enable)|lldp (transmit|receive)|switchport|keepalive|logging (console|monitor)|service pad|exec|bgp default ipv4-unicast|bgp ebgp-requires-policy|bgp network import-check)$'
  single:
    - '^(hostname|description|name|mtu|ip mtu|bandwidth|speed|duplex|switchport mode|switchport access vlan|ip domain[ -]name|snmp-server (?:location|contact)|(?:bgp |ospf )?router-id|ip ospf cost|exec-timeout|banner \S+|neighbor \S+ (?:remote-as|description))\s'
    - '^(ip address) [\d.]+ [\d.]+$'
  ordered: '^(ip|ipv6|mac) access-list '
  undo:
    '^(version|boot-start-marker|boot-end-marker|license udi|control-plane|line (con|aux|vty))\b': ''
    '^interface (\w*Ethernet|\w*GigE|Serial|Management|mgmt)[\d/]+$': ''
    '^(banner \S+|description|hostname)\b': 'no ${1}'
    '^no (.+)': '${1}'
    '^(.+)': 'no ${1}'

cisco_nxos:
  extends: cisco_ios
  aliases: [nxos]
  escalate: {'>$': enable}
  config_prompt: '\(conf[^()]*\)#$' # (maint-mode) is none
  errors:
    - '(?i)^% ?(invalid|incomplete|ambiguous|permission denied|error)'
    - '(?i)^(error:|syntax error|invalid (range|interface))'
  noise: '^!(Command:|Time:|Running configuration last done|Startup config saved|No configuration change since)'
  save: copy running-config startup-config

cisco_asa:
  extends: cisco_ios
  on_open: [terminal pager 0]
  pager: '<--- More --->$'
  errors: '^(ERROR:|Command authorization failed)'
  questions:
    '\[confirm\]$': ''
    '^(Source|Destination) filename \[.*\]\?$': ''
    '\[Y\]es, \[N\]o, \[A\]sk later:$': A
  noise: '^(: Saved|: Written by|: end$|Cryptochecksum:)'
  comments: '^[!:]'
  banners: null
  sections: '^(interface|router|object|object-group|class-map|policy-map|route-map|tunnel-group \S+ \S+-attributes|group-policy \S+ attributes)(\s|$)'
  globals: '^(no )?(hostname|route|access-list|access-group|ntp|snmp-server|logging|username|aaa|banner|ssh|http)\b'
  single: '^(hostname|description|nameif|security-level|ip address|domain-name|host|subnet)\s'
  undo:
    '^(ASA Version|interface (\w*Ethernet|Management)[\d/]+$)': ''
    '^(description|hostname)\b': 'no ${1}'
    '^no (.+)': '${1}'
    '^(.+)': 'no ${1}'

cisco_xr:
  extends: cisco_ios
  aliases: [cisco_iosxr, iosxr]
  escalate: {}
  errors:
    - '(?i)^% ?(invalid|incomplete|ambiguous|failed|error|this command is not authorized|you are not authorized)'
    - '^One or more commits have occurred from other'
  questions:
    '\[confirm\]$': ''
    'proceed with this commit anyway\? ?\[no\]:?$': 'no'
    '^Uncommitted changes found.*\[cancel\]:$': cancel
    '^Do you wish to proceed\? \[no\]:$': 'yes'
  startup: null
  save: null
  noise:
    - '^(Mon|Tue|Wed|Thu|Fri|Sat|Sun) \w{3} +\d+ \d\d:\d\d:\d\d'
    - '^(Building configuration|!! (IOS XR Configuration|Last configuration change))'
  configure: configure exclusive
  compare: show commit changes diff
  differs: '^[-+#]'
  commit: commit
  commit_comment: ' comment {comment}'
  compare_replace: show configuration changes diff
  commit_replace: commit replace
  discard: abort
  bypasses: '^(commi?t?|abor?t?|do|clear|rollback)(\s|$)'

arista_eos:
  extends: cisco_ios
  aliases: [eos]
  vendor: Arista
  escalate: {'>$': enable}
  on_open: [terminal length 0, terminal width 32767]
  errors: '(?i)^% ?(invalid|incomplete|ambiguous|error|unavailable|unrecognized|cannot|authorization denied|not supported|address .* already|maximum number of pending|duplicate sequence)'
  noise: '^! (Command:|Time:|Startup-config last modified)'
  configure: configure session {session}
  config_prompt: '\(config-s-[^()]*\)#$'
  banners: '^banner (?:login|motd)$'
  banner_end: EOF
  compare: show session-config diffs
  commit: commit
  commit_confirmed: commit timer {hh:mm:ss}
  confirm: ['configure session {session} commit']
  discard: abort
  clear: rollback clean-config
  bypasses: '^(commi?t?|abor?t?|do|conf(ig(ure)?)?|copy|wr(ite)?|reload|bash|clear|delete)(\s|$)'

frr:
  extends: cisco_ios
  aliases: [frrouting, vtysh]
  vendor: FRRouting
  prompt:
    - '^[\w.-]+(\([^()\s]+\))?[>#]$'
    - '^(\S*[@:]\S*|\[[^\]]*\]|\S*sh-[\d.]+)? ?[$#]$'
  escalate:
    '^(\S*[@:]\S*|\[[^\]]*\]|\S*sh-[\d.]+)? ?[$#]$': VTYSH_PAGER=cat vtysh
    '^[^(]*>$': enable
  on_open: [no terminal paginate]
  errors:
    - '^%'
    - '^(Failed to|Error:|Exiting: failed|\S+ is not running)'
  warnings: '^% ?(Warning|Refusing to remove a non-existent route)'
  questions: {}
  startup: null
  noise: '^(Building configuration|Current configuration:)'
  comments: '^[!#]'
  banners: null
  sections: '^(interface|router|line|vrf|route-map|key chain|bfd|segment-routing)\b'
  subsections: '^address-family\b'
  globals: '^(no )?(hostname|ip route|ipv6 route|ip prefix-list|ipv6 prefix-list|access-list|ip forwarding|ipv6 forwarding|log|service|debug)\b'
  undo:
    '^(frr (version|defaults)|line vty|interface)\b': ''
    '^(description|hostname)\b': 'no ${1}'
    '^no (.+)': '${1}'
    '^(.+)': 'no ${1}'

juniper_junos:
  aliases: [juniper, junos]
  vendor: Juniper
  prompt: ['^[\w.-]+@[\w.:-]*(:[~/]\S*)? ?[>#%]$', '^root[>#]$']
  above_prompt:
    - '^(\{(master|backup|primary|secondary|linecard)[:\w-]*\})?\[edit( .*)?\]$'
    - '^\{(master|backup|primary|secondary|linecard)[:\w-]*\}$'
    - '^# commit confirmed will be rolled back in '
  escalate: {'(%| #|:[~/]\S*#)$': cli}
  on_open: [set cli screen-length 0, set cli screen-width 1024, set cli complete-on-space off]
  pager: '---\(more( \d+%)?\)---$'
  errors: '(^|:\(\d+\) )(error:|syntax error|unknown command|missing (mandatory )?argument|No valid completions|invalid (value|ip address|numeric value))|^\S+ is ambiguous|^load complete \(\d+ errors'
  questions:
    '^Delete everything under this level\?.*\)$': 'yes'
    '^(Exit with|Discard) uncommitted changes\?.*\)$': 'no'
  running: show configuration
  noise: '^## Last (commit|changed):'
  configure: configure exclusive
  config_prompt: '^([\w.-]+@[\w.:-]*|root)#$'
  leave: exit configuration-mode
  comments: '^#'
  frame: '^(configure( exclusive| private)?|(\{(master|backup|primary|secondary|linecard)[:\w-]*\})?(\[edit\])?)$'
  closers: '^\}$'
  top: top
  compare: show | compare
  commit: commit
  committed: commit complete
  commit_comment: ' comment "{comment}"'
  commit_confirmed: commit confirmed {minutes}
  confirm: [configure exclusive, commit]
  discard: rollback 0
  clear: delete
  previous: rollback 1
  bypasses: '^(top +|up +\d+ +)?(com(m(it?)?)?|run?)(\s|$)'
  paste: load merge terminal
  paste_when: '[{};]\s*(##.*)?$'
  paste_ready: '\[Type \^D'

paloalto_panos:
  aliases: [panos]
  vendor: Palo Alto Networks
  prompt: '^[\w.-]+@[\w.-]+(\([\w -]+\))?[>#]$'
  above_prompt: '^\[edit.*\]$'
  on_open: [set cli scripting-mode on, set cli terminal width 500, set cli pager off]
  pager: '^lines \d+-\d+.*$'
  errors: '^(Unknown command|Invalid syntax|Server error|Validation Error|Commit failed)'
  running: show config running
  noise: '^\[edit.*\]$'
  configure: configure
  config_prompt: '#$'
  leave: exit
  comments: '^#'
  frame: '^configure$'
  closers: '^\}$'
  compare: run show config diff
  commit: commit
  committed: committed successfully
  commit_comment: ' description "{comment}"'
  discard: revert config
  shared: true
  bypasses: '^(com(m(it?)?)?|run?|save)(\s|$)'

fortinet:
  aliases: [fortinet_fortios, fortios]
  vendor: Fortinet
  prompt: '^[\w.~-]+ (\([^()]+\) )?[#$]$'
  pager: '--More--$'
  errors: '^(Command fail|command parse error|Unknown action|value parse error|entry not found|node_check_object fail|Attribute .* MUST be set)'
  questions:
    "\\(Press 'a' to accept\\):$": a
    '\? ?\(y/n\)$': 'y'
  quote_help_key: true
  running: show
  noise: '^#(conf_file_ver|buildno)='
  config_prompt: '\) [#$]$'
  leave: end
  abandon: abort
  comments: '^#'
  volatile: '^(set \S+ ENC |DEK-Info: |[A-Za-z0-9+/=]{8,}$|[A-Za-z0-9+/]+=+$)'
  sections: '^(config|edit) '
  closers: '^(next|end)$'
  close: {'^edit ': next, '.': end}
  bracketed: true
  negations: {'^unset (\S+)': 'set ${1}', '^delete (.+)': 'edit ${1}'}
  single: '^(set \S+)\s'
  ordered: '^config firewall policy$'
  undo:
    '^config ': ''
    '^edit (.+)': 'delete ${1}'
    '^set (\S+)': 'unset ${1}'

linux:
  vendor: Linux
  prompt: '^(\(\S+\) )?(\S+|\[[^\]]*\])? ?[$#]$'
  on_open: [export PAGER=cat SYSTEMD_PAGER=cat]
  pager: '--More--(\(\d+%\))?$'
  errors: '^-?\w*sh: .*: (command )?not found$'
  exit_status: echo $?
  comments: '^#'
