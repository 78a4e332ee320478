facts:
  - command: show version
    always: {vendor: Cisco}
    template: |
      Value hostname (\S+)
      Value uptime (\d.+)
      Value os_version (\S+)
      Value model ([^\s,]+)
      Value serial_number (\S+)

      Start
        ^Cisco Adaptive Security Appliance Software Version ${os_version}
        ^${hostname} up ${uptime}
        ^Hardware:\s+${model}
        ^Serial Number: ${serial_number}
  - command: show interface ip brief
    optional: true
    template: |
      Value name (\S+)

      Start
        ^${name}\s+\S+\s+(?:YES|NO)\s -> Record
