package win

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/powershell"
	"github.com/brine-project/brine/internal/value"
)

// User is a local user.
type User struct {
	Name, SID, FullName, Description string
	Enabled                          bool
	Groups                           []string
}

// Group is a local group. A member of this host is named bare, and any other as DOMAIN\name.
type Group struct {
	Name, SID string
	Members   []string
}

// Names are compared, and never handed to a cmdlet that would read wildcards in them.
const (
	findUser   = `$user = Get-LocalUser | Where-Object { $_.Name -eq $in.Name }` + "\n"
	findGroup  = `$group = Get-LocalGroup | Where-Object { $_.Name -eq $in.Name }` + "\n"
	needUser   = findUser + `if (-not $user) { throw ('There is no user ' + $in.Name) }` + "\n"
	needGroup  = findGroup + `if (-not $group) { throw ('There is no group ' + $in.Name) }` + "\n"
	userFields = `$fields = Splat $in.Fields
if ($in.Password) { $fields.Password = ConvertTo-SecureString $in.Password -AsPlainText -Force }` + "\n"
)

// User describes a user, or returns nil.
func (h Host) User(ctx context.Context, name string) (*User, error) {
	return powershell.First[User](ctx, h.Run, findUser+`if ($user) {
  $groups = Get-LocalGroup | Where-Object { (Get-LocalGroupMember -SID $_.SID -ErrorAction SilentlyContinue).SID -contains $user.SID }
  @{Name = $user.Name; SID = [string]$user.SID; FullName = $user.FullName; Description = $user.Description; Enabled = $user.Enabled
    Groups = @($groups | ForEach-Object { $_.Name })}
}`, powershell.Data{"Name": name})
}

// Profile is what can be set of a user. What is empty is left alone.
type Profile struct{ Name, Password, FullName, Description string }

func (p Profile) data() powershell.Data {
	return powershell.Data{"Name": p.Name, "Password": p.Password, "Fields": given(powershell.Data{"FullName": p.FullName, "Description": p.Description})}
}

// AddUser creates a user.
func (h Host) AddUser(ctx context.Context, p Profile) error {
	return powershell.Do(ctx, h.Run, userFields+`if (-not $in.Password) { $fields.NoPassword = $true }
$null = New-LocalUser -Name $in.Name @fields`, p.data())
}

// ChangeUser changes a user.
func (h Host) ChangeUser(ctx context.Context, p Profile) error {
	return powershell.Do(ctx, h.Run, needUser+userFields+`Set-LocalUser -SID $user.SID @fields`, p.data())
}

// HasPassword tries a user's password, which counts as a logon.
func (h Host) HasPassword(ctx context.Context, name, password string) (bool, error) {
	valid, err := powershell.First[bool](ctx, h.Run, `Add-Type -AssemblyName System.DirectoryServices.AccountManagement
$machine = New-Object DirectoryServices.AccountManagement.PrincipalContext 'Machine'
try { $machine.ValidateCredentials($in.Name, $in.Password) } catch { $false }`, powershell.Data{"Name": name, "Password": password})
	return valid != nil && *valid, err
}

// UserRemoval is a user who is to go.
type UserRemoval struct {
	Name  string `arg:"name,required" doc:"The user."`
	Purge bool   `arg:"purge" doc:"Delete the profile too."`
	Force bool   `arg:"force" doc:"Makes no difference: a user who is logged on is deleted too."`
}

// RemoveUser deletes a user.
func (h Host) RemoveUser(ctx context.Context, r UserRemoval) error {
	return powershell.Do(ctx, h.Run, needUser+`if ($in.Purge) { Get-CimInstance Win32_UserProfile | Where-Object { $_.SID -eq [string]$user.SID } | Remove-CimInstance }
Remove-LocalUser -SID $user.SID`, powershell.Data{"Name": r.Name, "Purge": r.Purge})
}

// Group describes a group, or returns nil.
func (h Host) Group(ctx context.Context, name string) (*Group, error) {
	return powershell.First[Group](ctx, h.Run, findGroup+`if ($group) {
  $here = '^' + [regex]::Escape($env:COMPUTERNAME + '\')
  @{Name = $group.Name; SID = [string]$group.SID; Members = @(Get-LocalGroupMember -SID $group.SID | ForEach-Object { $_.Name -replace $here })}
}`, powershell.Data{"Name": name})
}

// AddGroup creates a group.
func (h Host) AddGroup(ctx context.Context, a Named) error {
	return powershell.Do(ctx, h.Run, `$null = New-LocalGroup -Name $in.Name`, powershell.Data{"Name": a.Name})
}

// RemoveGroup deletes a group.
func (h Host) RemoveGroup(ctx context.Context, a Named) error {
	return powershell.Do(ctx, h.Run, needGroup+`Remove-LocalGroup -SID $group.SID`, powershell.Data{"Name": a.Name})
}

// ChangeMembers adds members to a group, and takes others out.
func (h Host) ChangeMembers(ctx context.Context, group string, join, leave []string) error {
	return powershell.Do(ctx, h.Run, needGroup+`foreach ($member in $in.Join) { Add-LocalGroupMember -SID $group.SID -Member $member }
foreach ($member in $in.Leave) { Remove-LocalGroupMember -SID $group.SID -Member $member }`, powershell.Data{"Name": group, "Join": join, "Leave": leave})
}

type addUserArgs struct {
	Named
	Password    string   `arg:"password" doc:"The password, in clear."`
	FullName    string   `arg:"fullname" doc:"The full name."`
	Description string   `arg:"description" doc:"A description."`
	Groups      []string `arg:"groups" doc:"Groups to join."`
}

type passwordArgs struct {
	Named
	Password string `arg:"password,required" doc:"The password, in clear."`
}

func (h Host) userFunctions() []*fn.Function {
	doc := fn.Docs("user")
	return []*fn.Function{
		returns("info", h.userInfo, doc("Describe a user.", "info Administrator")),
		returns("list_users", h.names(`Get-LocalUser | ForEach-Object { $_.Name }`), doc("List the users.", "list_users")),
		succeeds("add", h.addUser, doc("Create a user.", "add shop")),
		succeeds("delete", h.RemoveUser, doc("Delete a user.", "delete shop")),
		succeeds("setpassword", func(ctx context.Context, a passwordArgs) error {
			if a.Password == "" {
				return errors.New("the password is empty")
			}
			return h.ChangeUser(ctx, Profile{Name: a.Name, Password: a.Password})
		}, doc("Set a user's password.", "setpassword shop PASSWORD")),
	}
}

func (h Host) names(script powershell.Script) func(context.Context, fn.NoArgs) ([]string, error) {
	return func(ctx context.Context, _ fn.NoArgs) ([]string, error) {
		return powershell.Ask[string](ctx, h.Run, script, nil)
	}
}

func (h Host) userInfo(ctx context.Context, a Named) (*value.Dict, error) {
	user, err := h.User(ctx, a.Name)
	if user == nil {
		return &value.Dict{}, err
	}
	return value.DictOf(
		"name", user.Name, "uid", user.SID, "gid", "", "fullname", user.FullName, "description", user.Description, "comment", user.Description,
		"active", user.Enabled, "account_disabled", !user.Enabled, "groups", value.Strings(user.Groups),
	), nil
}

func (h Host) addUser(ctx context.Context, a addUserArgs) error {
	if err := h.AddUser(ctx, Profile{a.Name, a.Password, a.FullName, a.Description}); err != nil {
		return err
	}
	for _, group := range a.Groups {
		if err := h.ChangeMembers(ctx, group, []string{a.Name}, nil); err != nil {
			return fmt.Errorf("%s was created, but did not join %s: %w", a.Name, group, err)
		}
	}
	return nil
}

type memberArgs struct {
	Named
	User string `arg:"username,required" doc:"The member."`
}

func (h Host) groupFunctions() []*fn.Function {
	doc := fn.Docs("group")
	return []*fn.Function{
		returns("info", h.groupInfo, doc("Describe a group.", "info Administrators")),
		returns("list_groups", h.names(`Get-LocalGroup | ForEach-Object { $_.Name }`), doc("List the groups.", "list_groups")),
		succeeds("add", h.AddGroup, doc("Create a group.", "add Shop")),
		succeeds("delete", h.RemoveGroup, doc("Delete a group.", "delete Shop")),
		succeeds("adduser", func(ctx context.Context, a memberArgs) error {
			return h.ChangeMembers(ctx, a.Name, []string{a.User}, nil)
		},
			doc("Add a member to a group.", "adduser Shop ann")),
		succeeds("deluser", func(ctx context.Context, a memberArgs) error {
			return h.ChangeMembers(ctx, a.Name, nil, []string{a.User})
		},
			doc("Take a member out of a group.", "deluser Shop ann")),
	}
}

func (h Host) groupInfo(ctx context.Context, a Named) (value.Value, error) {
	group, err := h.Group(ctx, a.Name)
	if group == nil {
		return false, err
	}
	return value.DictOf("name", group.Name, "passwd", nil, "gid", nil, "members", value.Strings(group.Members)), nil
}
