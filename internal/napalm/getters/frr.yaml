down_means_disabled: true
facts:
  - command: show version
    always: {vendor: FRRouting}
    template: |
      Value os_version (\S+)
      Value hostname ([^)]*)
      Value model (\w+)

      Start
        ^FRRouting ${os_version} \(${hostname}\)(?: on ${model})?
  - command: show interface vrf all json
    each: $name
interfaces:
  - command: show interface vrf all json
    each: $name
    take: {oper: operationalStatus, admin: administrativeStatus, mac: hardwareAddress, description: description, mtu: mtu, speed: speed}
interfaces_ip:
  - command: show interface vrf all json
    each: $name/ipAddresses
    take: {address: address}
