reg add HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall\Tool /f /v DisplayName /d "Shop Tool"
reg add HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall\Tool /f /v DisplayVersion /d %1
