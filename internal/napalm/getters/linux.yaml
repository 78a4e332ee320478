facts:
  - command: uname -nrm
    always: {vendor: Linux}
    template: |
      Value hostname (\S+)
      Value os_version (\S+)
      Value model (\S+)

      Start
        ^${hostname} ${os_version} ${model}
  - command: cat /proc/uptime
    template: |
      Value uptime ([\d.]+)

      Start
        ^${uptime}\s
  - command: ip -json link show
    take: {name: ifname}
interfaces:
  - command: ip -oneline link show
    template: |
      Value name ([^\s:@]+)
      Value admin (UP)
      Value oper (UP)
      Value mtu (\d+)
      Value mac (\S+)
      Value description (.*\S)

      Start
        ^.*<.*\b${admin}[,>] -> Continue
        ^.*<.*\bLOWER_${oper}[,>] -> Continue
        ^.* link/ether ${mac} -> Continue
        ^.*\\\s+alias ${description} -> Continue
        ^\d+: ${name}\S* <.*?> mtu ${mtu} -> Record
interfaces_ip:
  - command: ip -json address show
    each: addr_info
    take: {name: ifname, address: local, length: prefixlen}
arp_table:
  - command: ip -json -4 neigh show
    take: {ip: dst, mac: lladdr, name: dev}
lldp:
  - command: lldpctl
    template: |
      Value Required name ([^\s,]+)
      Value chassis (\S+)
      Value port (.*\S)
      Value port_description (.*\S)
      Value system (.*\S)
      Value system_description (.*\S)
      Value List capable (\w+)
      Value List enabled (\w+)

      Start
        ^Interface: -> Continue.Record
        ^Interface:\s+${name}
        ^\s+ChassisID:\s+\S+ ${chassis}
        ^\s+SysName:\s+${system}
        ^\s+SysDescr:\s+${system_description}
        ^\s+Capability:\s+${capable}, -> Continue
        ^\s+Capability:\s+${enabled}, on
        ^\s+PortID:\s+\S+ ${port}
        ^\s+PortDescr:\s+${port_description}
