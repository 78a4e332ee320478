facts:
  - command: get system status
    always: {vendor: Fortinet}
    template: |
      Value hostname (\S+)
      Value os_version (v\S+)
      Value model (\S+)
      Value serial_number (\S+)

      Start
        ^Version: ${model} ${os_version}
        ^Serial-Number: ${serial_number}
        ^Hostname: ${hostname}
  - command: get system performance status
    optional: true
    template: |
      Value uptime (.+)

      Start
        ^Uptime: ${uptime}
  - command: get system interface physical
    optional: true
    template: |
      Value name ([^\]]+)

      Start
        ^\s+==\[${name}\] -> Record
