facts:
  - command: show system info
    always: {vendor: Palo Alto Networks}
    template: |
      Value hostname (\S+)
      Value uptime (.+)
      Value os_version (\S+)
      Value model (\S+)
      Value serial_number (\S+)

      Start
        ^hostname: ${hostname}
        ^uptime: ${uptime}
        ^model: ${model}
        ^serial: ${serial_number}
        ^sw-version: ${os_version}
  - command: show interface hardware
    optional: true
    template: |
      Value name (\S+)

      Start
        ^${name}\s+\d+\s+\S+/\S+/\S+ -> Record
