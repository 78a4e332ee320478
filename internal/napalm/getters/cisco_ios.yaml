long_names: [Ethernet, FastEthernet, GigabitEthernet, TenGigabitEthernet, TwoGigabitEthernet, TwentyFiveGigE, FiveGigabitEthernet,
  FortyGigabitEthernet, HundredGigE, AppGigabitEthernet, Port-channel]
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
      Value Required name (\S+)
      Value admin ([^,]+)
      Value oper (\w+)
      Value mac ([0-9a-f.]{14})
      Value description (.*\S)
      Value mtu (\d+)
      Value speed (\d+ Kbit)

      Start
        ^\S+ is .*line protocol -> Continue.Record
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
      Value Required name (\S+)
      Value chassis (\S+)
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
mac_address_table:
  - command: [show mac address-table, show mac-address-table]
    template: |
      Value vlan (\S+)
      Value mac ([0-9a-f]{4}\.[0-9a-f]{4}\.[0-9a-f]{4})
      Value kind (\w+)
      Value name (\S+)

      Start
        ^[*\s]*${vlan}\s+${mac}\s+${kind}\s+(?:.*\s)?${name}\s*$$ -> Record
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
