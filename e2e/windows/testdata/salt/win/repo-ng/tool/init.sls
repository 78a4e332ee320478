tool:
  {% for version in ['1.9', '1.10'] %}
  '{{ version }}':
    full_name: Shop Tool
    installer: salt://win/repo-ng/tool/setup.cmd
    install_flags: "{{ version }}"
    uninstaller: '%SystemRoot%\system32\reg.exe'
    uninstall_flags: delete HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall\Tool /f
  {% endfor %}
