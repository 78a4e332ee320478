long_names: [Ethernet, port-channel, loopback]
aliases: {Po: port-channel, Lo: loopback}
down_means_disabled: true
facts:
  - command: show version
    always: {vendor: Cisco}
    template: |
      Value hostname (\S+)
      Value uptime (.+)
      Value os_version (\S+)
      Value model (.+? [Cc]hassis|\S+(?= \())
      Value serial_number (\S+)

      Start
        ^\s+(?:NXOS|system):\s+version ${os_version}
        ^\s+cisco ${model}
        ^\s+Processor [Bb]oard ID ${serial_number}
        ^\s+Device name: ${hostname}
        ^Kernel uptime is ${uptime}
  - command: show hostname
    template: |
      Value fqdn (\S+)

      Start
        ^${fqdn}\s*$$
  - command: show interface status # older releases have no JSON
    template: |
      Value name ([A-Za-z-]+\d\S*)

      Start
        ^${name}\s -> Record
interfaces:
  - command: show interface | json
    each: TABLE_interface/ROW_interface
    units: {speed: Kbit}
    take:
      name: interface
      oper: [state, svi_line_proto]
      admin: [admin_state, svi_admin_state, state_rsn_desc, state]
      mac: [eth_hw_addr, svi_mac]
      description: [desc, svi_desc]
      mtu: [eth_mtu, svi_mtu]
      speed: [eth_bw, svi_bw]
      flapped: eth_link_flapped
interfaces_ip:
  - command: show ip interface vrf all
    template: |
      Value Filldown name ([^\s,]+)
      Value Required address ([\d.]+)
      Value length (\d+)

      Start
        ^${name}, Interface status
        ^\s*IP address: ${address}, IP subnet: \S+/${length} -> Record
  - command: show ipv6 interface vrf all
    optional: true
    template: |
      Value Filldown name ([^\s,]+)
      Value Required address ([0-9A-Fa-f]*:[0-9A-Fa-f:]+(?:/\d+)?)

      Start
        ^${name}, Interface status
        ^\s+IPv6 link-local address: ${address} -> Record
        ^\s+IPv6 address: ${address} -> Record
        ^\s+${address} \[ -> Record
arp_table:
  - command: show ip arp vrf all
    template: |
      Value ip (\d+\.[\d.]+)
      Value age (\S+)
      Value mac (\S+)
      Value name (\S+)

      Start
        ^${ip}\s+${age}\s+${mac}\s+${name} -> Record
lldp:
  - command: show lldp neighbors detail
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
        ^Chassis id: -> Continue.Record
        ^Chassis id: ${chassis}
        ^Port id: ${port}
        ^Local Port id: ${name}
        ^.*: (?:null|not advertised)\s*$$
        ^Port Description: ${port_description}
        ^System Name: ${system}
        ^System Description: ${system_description}
        ^System Capabilities: ${capable}
        ^Enabled Capabilities: ${enabled}
mac_address_table:
  - command: show mac address-table
    split: name
    rewrite: {name: {'\b[Ee]th(\d+/)': 'Ethernet$1', '\b[Pp]o(\d)': 'Port-channel$1', 'vPC Peer': vPC-Peer}}
    template: |
      Value idle ([^*+])
      Value vlan (\S+)
      Value Required mac ([0-9a-f]{4}\.[0-9a-f]{4}\.[0-9a-f]{4})
      Value kind (\w+)
      Value List name (\S.*?)

      Start
        ^.*\b\w{4}\.\w{4}\.\w{4}\s -> Continue.Record
        ^(?:[*+]|${idle})\s*${vlan}\s+${mac}\s+${kind}\s+\S+\s+[TF]\s+[TF]\s+${name}\s*$$
        ^\s{40,}${name}\s*$$
ping:
  - command: ping {destination} timeout {timeout} packet-size {size} count {count}[ source {source}][ vrf {vrf}]
    template: ping.textfsm
