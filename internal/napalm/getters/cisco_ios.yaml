long_names: [Ethernet, FastEthernet, GigabitEthernet, TenGigabitEthernet, TwoGigabitEthernet, TwentyFiveGigE, FiveGigabitEthernet,
  FortyGigabitEthernet, HundredGigE, AppGigabitEthernet, Port-channel]
spells_port_macs: true
facts:
  - command: show version
    always: {vendor: Cisco}
    template: |
      Value hostname (\S+)
      Value uptime (.+)
      Value os_version (.+?)
      Value model (\S+)
      Value serial_number ([^\s,]+)

      Start
        ^Cisco IOS Software(?: \[.*?\])?, ${os_version}\s*$$
        ^IOS \(tm\) ${os_version}\s*$$
        ^\s*${hostname} uptime is ${uptime}
        ^[Cc]isco ${model} .*bytes of (?:physical )?memory
        ^Processor board ID ${serial_number}
  - command: show hosts
    optional: true
    template: |
      Value domain (\S+)

      Start
        ^Default domain is ${domain}\s*$$
  - command: show ip interface brief
    template: |
      Value name (\S+)

      Start
        ^${name}\s+\S+\s+(?:YES|NO)\s -> Record
interfaces:
  - command: show interfaces
    template: |
      Value Required name (\w[^,]*?)
      Value admin ([^,]+)
      Value oper (\w+)
      Value mac ([0-9a-f.]{14})
      Value description (.*\S)
      Value mtu (\d+)
      Value speed (\d+ Kbit)

      Start
        ^\S.* is (?:up|down|administratively down|.*line protocol) -> Continue.Record
        ^\S+ is ${oper}\s*$$ -> Continue
        ^${name} is (?=up|down|administratively)${admin}$$
        ^${name} is ${admin},\s+line protocol is ${oper}
        ^\s+Hardware is .*address is ${mac}
        ^\s+Description: ${description}
        ^\s+MTU ${mtu} bytes.* BW ${speed}
interfaces_ip:
  - command: show ip interface
    template: |
      Value Filldown name (\S+)
      Value Required address ([\d.]+/\d+)

      Start
        ^${name} is
        ^\s+(?:Internet address is|Secondary address) ${address} -> Record
  - command: show ipv6 interface
    optional: true
    rewrite: {length: {'^$': '10'}} # of a link-local address
    template: |
      Value Filldown name (\S+)
      Value Required address ([0-9A-Fa-f:]+)
      Value length (\d+)

      Start
        ^${name} is
        ^\s+IPv6 is .*link-local address is ${address} -> Record
        ^\s+${address}, subnet is \S+/${length} -> Record
arp_table:
  - command: show arp
    template: |
      Value ip (\S+)
      Value age (\S+)
      Value mac (\S+)
      Value name (\S*)

      Start
        ^Internet\s+${ip}\s+${age}\s+${mac}\s+\S+\s*${name} -> Record
lldp:
  - command: show lldp neighbors detail
    empty: LLDP is not enabled
    template: |
      Value name (\S+)
      Value Required chassis (.*\S)
      Value port (.*\S)
      Value port_description (.*\S)
      Value system (.*\S)
      Value system_description (.*\S)
      Value capable (.*\S)
      Value enabled (.*\S)

      Start
        ^-{10} -> Record
        ^Local Intf: ${name}
        ^Chassis id: ${chassis}
        ^Port id: ${port}
        ^Port Description: ${port_description}
        ^System Name: ${system}
        ^System Description: -> Description
        ^System Capabilities: ${capable}
        ^Enabled Capabilities: ${enabled}

      Description
        ^${system_description} -> Start
        ^\s*$$ -> Start
  - command: show lldp neighbors # older releases name the local interface only here
    fills: name
    template: |
      Value name (\S+)

      Start
        ^Device ID -> Neighbors

      Neighbors
        ^.{20}${name}\s+\d+\s -> Record
mac_address_table:
  - command: [show mac address-table, show mac-address-table]
    split: name
    rewrite: {name: {',+': ',', ',$': '', '\b(CPU|Router|(Stby-)?Switch)\b': ''}}
    template: |
      Value vlan (\S+)
      Value Required mac ([0-9a-f]{4}\.[0-9a-f]{4}\.[0-9a-f]{4})
      Value kind (\w+)
      Value List name ([A-Z].*?)

      Start
        ^.*\b\w{4}\.\w{4}\.\w{4}\s -> Continue.Record
        ^\s*${mac}\s+${kind}\s+${vlan}\s+${name}\s*$$
        ^\s*(?:[*#A-Z]\s+)*\*?${vlan}\s+${mac}\s+${kind} -> Continue
        ^.*\.\w{4}\s+\w+\s+(?:(?:Yes|No)\s+\S+\s+|[a-z]\S*\s+)?(?!Yes\s|No\s)${name}\s*$$
        ^\s{20,}${name}\s*$$
ping:
  - command: ping[ vrf {vrf}] {destination} timeout {timeout} size {size} repeat {count}[ source {source}]
    template: |
      Value sent (\d+)
      Value received (\d+)
      Value min ([\d.]+)
      Value avg ([\d.]+)
      Value max ([\d.]+)

      Start
        ^Success rate is \d+ percent \(${received}/${sent}\)(?:, round-trip min/avg/max = ${min}/${avg}/${max})?
