package win

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts/sam"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/modules/user"
	"github.com/brine-project/brine/internal/value"
)

func (h Host) userFunctions() []*fn.Function {
	doc := fn.Docs("user")
	return []*fn.Function{
		returns("info", func(_ context.Context, a Named) (*value.Dict, error) { return h.UserInfo(a.Name) }, doc("Describe a user; an empty mapping if there is none.", "info Administrator")),
		returns("list_users", func(context.Context, fn.NoArgs) ([]string, error) { return h.Accounts.UserNames() }, doc("List the users.", "list_users")),
		returns("list_groups", h.groupsOf, doc("List a user's groups.", "list_groups Administrator")),
		succeeds("add", h.addUser, doc("Create a user.", "add shop")),
		succeeds("update", h.updateUser, doc("Change what is given of a user.", "update shop password_never_expires=True")),
		succeeds("delete", func(ctx context.Context, r UserRemoval) error { return h.RemoveUser(r).Apply(ctx) }, doc("Delete a user.", "delete shop")),
		succeeds("setpassword", h.setPassword, doc("Set a user's password.", "setpassword shop PASSWORD")),
		succeeds("addgroup", func(ctx context.Context, a membershipArgs) error { return h.addMember(ctx, a.Group, Local(a.Name)) }, doc("Add a user to a group.", "addgroup shop Users")),
		succeeds("removegroup", func(ctx context.Context, a membershipArgs) error {
			return h.removeMember(ctx, a.Group, Local(a.Name))
		}, doc("Take a user out of a group.", "removegroup shop Users")),
	}
}

// Local names a user of this host so that no other account is taken for it.
func Local(name string) string { return `.\` + name }

type membershipArgs struct {
	Named
	Group string `arg:"group,required" doc:"The group."`
}

// ProfileFolder returns where a user's profile is set to be, or else where Windows has made it.
func (h Host) ProfileFolder(u *sam.User) (string, error) {
	if u.Folder != "" {
		return u.Folder, nil
	}
	made, err := h.Registry.Read(registry.Key{Hive: "HKEY_LOCAL_MACHINE", Path: `SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList\` + u.SID})
	return made.Text("ProfileImagePath"), err
}

// UserInfo gives a user in Salt's shape, or an empty mapping.
func (h Host) UserInfo(name string) (*value.Dict, error) {
	u, err := h.Accounts.User(name)
	if u == nil {
		return &value.Dict{}, err
	}
	when := func(t time.Time) string {
		if t.IsZero() {
			return "Never"
		}
		return t.Format(time.DateTime)
	}
	folder, err := h.ProfileFolder(u)
	return value.DictOf(
		"fullname", u.FullName, "name", u.Name, "uid", u.SID, "passwd", nil, "comment", u.Description, "description", u.Description,
		"active", u.Flags&sam.Disabled == 0, "logonscript", u.LogonScript, "profile", folder,
		"failed_logon_attempts", u.FailedLogons, "successful_logon_attempts", u.Logons,
		"password_changed", when(u.PasswordSet), "last_logon", when(u.LastLogon), "expiration_date", when(u.Expires), "expired", u.PasswordExpired,
		"home", cmp.Or(u.Home, folder), "homedrive", u.HomeDrive, "groups", value.Strings(u.Groups),
		"password_never_expires", u.Flags&sam.PasswordNeverExpires != 0, "account_disabled", u.Flags&sam.Disabled != 0,
		"account_locked", u.Flags&sam.Locked != 0, "disallow_change_password", u.Flags&sam.PasswordFixed != 0, "gid", "",
	), err
}

func (h Host) groupsOf(_ context.Context, a Named) (value.Value, error) {
	u, err := h.Accounts.User(a.Name)
	if u == nil {
		return false, err
	}
	return value.Strings(u.Groups), nil
}

type userArgs struct {
	Named
	Password    string `arg:"password" doc:"The password, in clear."`
	FullName    string `arg:"fullname" doc:"The full name."`
	Description string `arg:"description" doc:"A description."`
}

type homeArgs struct {
	Home      string `arg:"home" doc:"The home directory."`
	HomeDrive string `arg:"homedrive" doc:"Its drive, such as H:."`
}

type addUserArgs struct {
	userArgs
	Groups []string `arg:"groups" doc:"Groups to join, as a list or between commas."`
	homeArgs
	Folder      string `arg:"profile" doc:"The profile's directory."`
	LogonScript string `arg:"logonscript" doc:"A script for each logon."`
}

func (h Host) addUser(ctx context.Context, a addUserArgs) error {
	profile := sam.Profile{FullName: a.FullName, Description: a.Description, Home: a.Home, HomeDrive: a.HomeDrive, Folder: a.Folder, LogonScript: a.LogonScript}
	effects := machine.Effects{sam.AddUser{DB: h.Accounts, Name: a.Name, Password: sam.NewPassword(a.Password), Profile: profile}}
	for _, name := range user.SplitNames(a.Groups) {
		name = strings.TrimSpace(name)
		if group, err := h.Accounts.Group(name); group == nil {
			return cmp.Or(err, fmt.Errorf("the group '%s' does not exist", name))
		}
		effects = append(effects, sam.ChangeMembers{DB: h.Accounts, Name: name, Join: []string{Local(a.Name)}})
	}
	return effects.Apply(ctx)
}

type updateUserArgs struct {
	userArgs
	homeArgs
	LogonScript  string      `arg:"logonscript" doc:"A script for each logon."`
	Folder       string      `arg:"profile" doc:"The profile's directory."`
	Expires      value.Value `arg:"expiration_date,unsupported" doc:"When the account expires."`
	Expired      value.Value `arg:"expired,unsupported" doc:"Whether the password must be changed."`
	Disabled     *bool       `arg:"account_disabled" doc:"Disable or enable the account."`
	Unlock       bool        `arg:"unlock_account" doc:"End a lockout."`
	NeverExpires *bool       `arg:"password_never_expires" doc:"Whether the password lasts for ever."`
	Fixed        *bool       `arg:"disallow_change_password" doc:"Whether the user is kept from changing it."`
}

func (h Host) updateUser(ctx context.Context, a updateUserArgs) error {
	profile := sam.Profile{FullName: a.FullName, Description: a.Description, Home: a.Home, HomeDrive: a.HomeDrive, Folder: a.Folder, LogonScript: a.LogonScript}
	change := sam.ChangeUser{DB: h.Accounts, Name: a.Name, Password: sam.NewPassword(a.Password), Profile: profile}
	if a.Unlock {
		change.Clear = sam.Locked
	}
	for flag, on := range map[sam.Flag]*bool{sam.Disabled: a.Disabled, sam.PasswordNeverExpires: a.NeverExpires, sam.PasswordFixed: a.Fixed} {
		if on != nil && *on {
			change.Set |= flag
		} else if on != nil {
			change.Clear |= flag
		}
	}
	return change.Apply(ctx)
}

type passwordArgs struct {
	Named
	Password string `arg:"password,required" doc:"The password, in clear."`
}

func (h Host) setPassword(ctx context.Context, a passwordArgs) error {
	if a.Password == "" {
		return errors.New("the password is empty")
	}
	return sam.ChangeUser{DB: h.Accounts, Name: a.Name, Password: sam.NewPassword(a.Password)}.Apply(ctx)
}

// UserRemoval is a user who is to go.
type UserRemoval struct {
	Name  string `arg:"name,required" doc:"The user."`
	Purge bool   `arg:"purge" doc:"Delete the profile too, which fails while the user is logged on."`
	Force bool   `arg:"force" doc:"Makes no difference: a user who is logged on is deleted too."`
}

// RemoveUser returns the effect that r asks for.
func (h Host) RemoveUser(r UserRemoval) sam.RemoveUser {
	return sam.RemoveUser{DB: h.Accounts, Name: r.Name, Purge: r.Purge}
}
