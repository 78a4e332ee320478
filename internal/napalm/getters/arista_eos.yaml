facts:
  - command: show version | json
    always: {vendor: Arista}
    take: {model: modelName, serial_number: serialNumber, os_version: [internalVersion, version], uptime: uptime, booted: bootupTimestamp}
  - command: show hostname | json
    take: {hostname: hostname, fqdn: fqdn}
  - command: show interfaces description | json
    each: interfaceDescriptions/$name
interfaces:
  - command: show interfaces | json
    each: interfaces/$name
    units: {speed: bit}
    take:
      oper: lineProtocolStatus
      admin: interfaceStatus
      mac: physicalAddress
      description: description
      mtu: mtu
      speed: bandwidth
      flapped: lastStatusChangeTimestamp
interfaces_ip:
  - command: show ip interface | json
    each: [interfaces/$name/interfaceAddress/primaryIp, interfaces/$name/interfaceAddress/secondaryIpsOrderedList]
    take: {address: address, length: maskLen}
  - command: show ipv6 interface | json
    optional: true
    each: [interfaces/$name/linkLocal, interfaces/$name/addresses]
    take: {address: address, length: subnet}
arp_table:
  - command: show arp vrf all | json
    each: vrfs/$vrf/ipV4Neighbors
    take: {ip: address, mac: hwAddress, name: interface, age: age}
lldp:
  - command: show lldp neighbors detail
    empty: LLDP is not enabled
    template: |
      Value Filldown name (\S+)
      Value Required chassis (.*?)
      Value port (.*?)
      Value port_description (.*?)
      Value system (.*?)
      Value system_description (.*?)
      Value capable (.*\S)
      Value enabled (.*\S)

      Start
        ^(?:Interface|\s+Neighbor)\s -> Continue.Record
        ^Interface ${name} detected
        ^\s+Chassis ID\s+: "?${chassis}"?\s*$$
        ^\s+- Port ID type -> Port
        ^\s+- Port Description: "${port_description}"?\s*$$
        ^\s+- System Name: "${system}"\s*$$
        ^\s+- System Description: "${system_description}"?\s*$$
        ^\s+- System Capabilities\s*: ${capable}
        ^\s+Enabled Capabilities\s*: ${enabled}

      Port
        # Link aggregation has a Port ID too, further on.
        ^\s+Port ID\s+: "?${port}"?\s*$$ -> Start
mac_address_table:
  - command: show mac address-table | json
    each: unicastTable/tableEntries
    take: {mac: macAddress, vlan: vlanId, name: interface, kind: entryType, moves: moves, last_move: lastMove}
ping:
  - command: ping[ vrf {vrf}] {destination} timeout {timeout} size {size} repeat {count}[ source {source}]
    template: ping.textfsm
