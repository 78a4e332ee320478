long_names: [GigabitEthernet, TenGigE, TwentyFiveGigE, FortyGigE, HundredGigE, FourHundredGigE, Loopback, MgmtEth, "Null"]
aliases: {BE: Bundle-Ether, BV: BVI, TF: TwentyFiveGigE, FH: FourHundredGigE, ti: tunnel-ip, tt: tunnel-te}
facts:
  - command: show version
    always: {vendor: Cisco}
    template: |
      Value uptime (.+)
      Value os_version ([^\s\[]+)
      Value model (.+?)

      Start
        ^Cisco IOS XR Software, Version ${os_version}
        ^\S+ uptime is ${uptime}
        ^cisco ${model} \(.*processor
  - command: show running-config hostname
    optional: true
    template: |
      Value hostname (\S+)

      Start
        ^hostname ${hostname}
  - command: show running-config domain name
    optional: true
    template: |
      Value domain (\S+)

      Start
        ^domain name ${domain}
  - command: show inventory
    optional: true
    template: |
      Value serial_number (\S+)

      Start
        ^\s*NAME: "Rack 0" -> Chassis

      Chassis
        ^\s*PID:.*SN: ${serial_number} -> Record Start
  - command: show interfaces description
    template: |
      Value name (\S+)

      Start
        ^${name}\s+(?:up|down|admin-down|deleted)\s -> Record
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
      Value flapped (\S+)

      Start
        ^\S+ is .*line protocol -> Continue.Record
        ^${name} is ${admin},\s+line protocol is ${oper}
        ^\s+Hardware is .*address is ${mac}
        ^\s+Description: ${description}
        ^\s+MTU ${mtu} bytes, BW (?:${speed})?
        ^\s+Last link flapped ${flapped}
interfaces_ip:
  - command: show ipv4 vrf all interface
    template: |
      Value Filldown name (\S+)
      Value Required address ([\d.]+/\d+)

      Start
        ^${name} is
        ^\s+(?:Internet address is|Secondary address) ${address} -> Record
  - command: show ipv6 vrf all interface
    optional: true
    template: |
      Value Filldown name (\S+)
      Value Required address ([0-9A-Fa-f:]+)
      Value length (\d+)

      Start
        ^${name} is
        ^\s+${address}, subnet is \S+/${length} -> Record
arp_table:
  - command: show arp
    template: |
      Value ip (\d+\.[\d.]+)
      Value age (\S+)
      Value mac (\S+)
      Value name (\S+)

      Start
        ^${ip}\s+${age}\s+${mac}\s+\S+\s+\S+\s+${name} -> Record
lldp:
  - command: show lldp neighbors detail
    empty: LLDP is not enabled
    template: |
      Value Required name (\S+)
      Value parent (\S+)
      Value chassis (\S+)
      Value port (.*\S)
      Value port_description (.*\S)
      Value system (.*\S)
      Value system_description (.*\S)
      Value capable (.*\S)
      Value enabled (.*\S)

      Start
        ^-{10} -> Record
        ^Local Interface: ${name}
        ^Parent Interface: ${parent}
        ^Chassis id: ${chassis}
        ^Port id: ${port}
        ^Port Description: ${port_description}
        ^System Name: ${system}
        ^System Description: -> Description
        ^System Capabilities: ${capable}
        ^Enabled Capabilities: ${enabled}

      Description
        ^\s*${system_description} -> Start
        ^\s*$$ -> Start
ping:
  - command: ping[ vrf {vrf}] {destination} timeout {timeout} size {size} count {count}[ source {source}]
    template: |
      Value sent (\d+)
      Value received (\d+)
      Value min ([\d.]+)
      Value avg ([\d.]+)
      Value max ([\d.]+)

      Start
        ^Success rate is \d+ percent \(${received}/${sent}\)(?:, round-trip min/avg/max = ${min}/${avg}/${max})?
