# Stand-ins for Windows' cmdlets. Those that look describe one host; those that change write their parameters to $env:CALLS.
function Note($name, $words) { Add-Content $env:CALLS ($name + ' ' + (($words | ForEach-Object { $_ -join ',' }) -join ' ')) }
function Sorted($table) { $table.Keys | Sort-Object | ForEach-Object { $_ + '=' + ($table[$_] -join ',') } }

function Get-NetFirewallProfile($Name) { $Name | ForEach-Object { [pscustomobject]@{Name = $_; Enabled = [string]($_ -ne 'Public')} } }
function Set-NetFirewallProfile { Note 'Set-NetFirewallProfile' $args }
function Get-NetFirewallRule { [pscustomobject]@{DisplayName = 'Web'} }
function New-NetFirewallRule($DisplayName, $Protocol, $Action, $Direction, $RemoteAddress, $LocalPort, $IcmpType) { Note 'New-NetFirewallRule' (Sorted $PSBoundParameters) }

function Get-WindowsFeature {
  [pscustomobject]@{Name = 'Web-Server'; DisplayName = 'Web Server (IIS)'; Installed = $true; SubFeatures = @('Web-Ftp-Server')}
  [pscustomobject]@{Name = 'Web-Ftp-Server'; DisplayName = 'FTP Server'; Installed = $false; SubFeatures = @()}
}
function Install-WindowsFeature {
  [CmdletBinding()] param($Name, [switch]$IncludeManagementTools, [switch]$IncludeAllSubFeature, [switch]$Restart)
  Note 'Install-WindowsFeature' $Name, $IncludeAllSubFeature.IsPresent
  [pscustomobject]@{Success = $true; ExitCode = 'Success'; RestartNeeded = 'No'; FeatureResult = @((Get-WindowsFeature)[1])}
}
function Uninstall-WindowsFeature {
  [CmdletBinding()] param($Name, [switch]$IncludeManagementTools, [switch]$Remove, [switch]$Restart)
  Note 'Uninstall-WindowsFeature' $Name, $Name.Count, $IncludeManagementTools.IsPresent
  [pscustomobject]@{Success = $true; ExitCode = 'Success'; RestartNeeded = 'Yes'; FeatureResult = $null}
}

function Get-CimInstance { [pscustomobject]@{Domain = 'WORKGROUP'; PartOfDomain = $false} }
function Invoke-CimMethod($MethodName, $Arguments) { Note $MethodName (Sorted $Arguments); [pscustomobject]@{ReturnValue = 0} }

function Get-ScheduledTask { [pscustomobject]@{TaskName = 'Tidy'; TaskPath = '\'} }
function New-ScheduledTaskAction($Execute) { $Execute }
function New-ScheduledTaskTrigger([switch]$Daily, [datetime]$At, $DaysInterval) { $At.ToString('HH:mm') }
function Register-ScheduledTask($TaskName, $TaskPath, $User, $Action, $Trigger, [ValidateSet('Limited', 'Highest')]$RunLevel, [switch]$Force) { Note 'Register-ScheduledTask' (Sorted $PSBoundParameters) }

class Updates : Collections.ArrayList {}
class Agent {
  $Updates = @([pscustomobject]@{
    Identity = @{UpdateID = 'g1'}; Title = 'Fix'; MsrcSeverity = 'Critical'; Type = 1; IsInstalled = $false; IsHidden = $false; IsMandatory = $false
    RebootRequired = $false; EulaAccepted = $true; KBArticleIDs = @('123'); Categories = @(@{Name = 'Security Updates'})
  })
  [object] CreateUpdateSearcher() { return $this }
  [object] CreateUpdateDownloader() { return $this }
  [object] CreateUpdateInstaller() { return [Agent]::new() }
  [object] Search($criteria) { return $this }
  [object] Download() {
    Note 'Download' $this.Updates.Title
    if ($env:OFFLINE) { return @{ResultCode = 4; HResult = 0x8024402c} }
    return @{ResultCode = 2; HResult = 0}
  }
  [object] Install() { Note 'Install' $this.Updates.Title; return $this }
  [object] GetUpdateResult($index) { return @{ResultCode = 2; HResult = 0; RebootRequired = $true} }
}
function New-Object($ComObject) { if ($ComObject -like '*Coll') { , [Updates]::new() } else { [Agent]::new() } }
