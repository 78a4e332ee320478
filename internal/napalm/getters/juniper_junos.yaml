down_means_disabled: true
facts:
  - command: show version | display json
    always: {vendor: Juniper}
    each: [software-information, multi-routing-engine-results/multi-routing-engine-item/software-information]
    take: {hostname: host-name/data, os_version: junos-version/data}
  - command: show chassis hardware | display json
    each: chassis-inventory/chassis
    take: {model: description/data, serial_number: serial-number/data}
  - command: show system uptime | display json
    each: [system-uptime-information, multi-routing-engine-results/multi-routing-engine-item/system-uptime-information]
    take: {uptime: "system-booted-time/time-length/attributes/junos:seconds"}
  - command: show configuration system domain-name
    optional: true
    template: |
      Value domain ([^\s;]+)

      Start
        ^domain-name ${domain};
  - command: show interfaces terse | display json
    each: interface-information/physical-interface
    take: {name: name/data}
interfaces:
  - command: show interfaces | display json
    each: [interface-information/physical-interface, interface-information/physical-interface/logical-interface]
    rewrite: {flapped: {'^0$': ''}} # never
    take:
      name: name/data
      oper: oper-status/data
      admin: [admin-status/data, if-config-flags/iff-down=down]
      mac: current-physical-address/data
      description: ./description/data
      mtu: mtu/data
      speed: speed/data
      flapped: interface-flapped/attributes/junos:seconds
interfaces_ip:
  - command: show interfaces terse | display json
    each: interface-information/physical-interface/logical-interface/address-family/interface-address
    take: {name: name/data, address: ifa-local/data}
arp_table:
  - command: show arp no-resolve expiration-time | display json
    each: arp-table-information/arp-table-entry
    take: {ip: ip-address/data, mac: mac-address/data, name: interface-name/data, age: time-to-expire/data}
lldp:
  - command: [show lldp neighbors detail | display json, show lldp neighbors | display json]
    each: lldp-neighbors-information/lldp-neighbor-information
    take:
      name: [lldp-local-interface/data, lldp-local-port-id/data]
      parent: lldp-local-parent-interface-name/data
      chassis: lldp-remote-chassis-id/data
      port: [lldp-remote-port-id/data, lldp-remote-port-description/data]
      port_description: lldp-remote-port-description/data
      system: lldp-remote-system-name/data
      system_description: lldp-system-description/lldp-remote-system-description/data
      capable: lldp-remote-system-capabilities-supported/data
      enabled: lldp-remote-system-capabilities-enabled/data
ping:
  - command: ping {destination} wait {timeout} size {size} count {count}[ ttl {ttl}][ source {source}][ routing-instance {vrf}]
    template: ping.textfsm
