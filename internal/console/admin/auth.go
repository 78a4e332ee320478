package admin

import (
	"context"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
)

const maxTokenDays = 366

type authResource struct{ accounts *access.Accounts }

// Auth declares the methods for users, groups, roles and tokens.
func Auth(accounts *access.Accounts) []rpc.Method {
	r := authResource{accounts}
	return []rpc.Method{
		rpc.Reading("auth.whoami", access.Anyone, whoami, "Say who is calling, with their roles and permissions."),
		rpc.Reading("auth.get_permissions", access.Anyone, permissions, "List the permissions that a role can have."),
		rpc.Reading("auth.get_role_names", access.Anyone, r.roleNames, "Name the roles, with which saved objects can be shared."),
		rpc.Reading("auth.get_all_roles", access.AuthRead, listing(accounts.Roles), "List the roles."),
		rpc.Reading("auth.get_role", access.AuthRead, r.role, "Give one role."),
		rpc.Changing("auth.save_role", access.AuthWrite, r.saveRole, "Make a role, or replace all of it. Gives its UUID."),
		rpc.Changing("auth.delete_role", access.AuthWrite, r.deleteRole, "Delete a role that nobody has."),
		rpc.Reading("auth.get_all_users", access.AuthRead, listing(accounts.Users), "List the users. Those of a directory appear at their first login."),
		rpc.Changing("auth.save_user", access.AuthWrite, r.saveUser, "Make a user, or change what is given. Gives their UUID."),
		rpc.Changing("auth.delete_user", access.AuthWrite, r.deleteUser, "Delete a user. To keep out one of a directory, disable them instead."),
		rpc.Reading("auth.get_all_groups", access.AuthRead, listing(accounts.Groups), "List the groups."),
		rpc.Changing("auth.save_group", access.AuthWrite, r.saveGroup, "Make a group, or replace its description and roles. Gives its UUID."),
		rpc.Changing("auth.delete_group", access.AuthWrite, r.deleteGroup, "Delete a group."),
		rpc.Changing("auth.save_group_link", access.AuthWrite, r.linking(true), "Give a group's roles to the members of a directory's group."),
		rpc.Changing("auth.delete_group_link", access.AuthWrite, r.linking(false), "Undo that."),
		rpc.Reading("auth.get_tokens", access.Anyone, r.tokens, "List one's sessions and API tokens, the newest first."),
		rpc.Changing("auth.create_token", access.Anyone, r.createToken, "Make an API token with one's own rights. It is shown only now."),
		rpc.Changing("auth.delete_token", access.Anyone, r.deleteToken, "End a session or an API token. Another's needs metadata-auth-write."),
	}
}

func listing[T any](load func(context.Context) ([]T, error)) rpc.Handler[rpc.Page, rpc.List[T]] {
	return func(ctx context.Context, _ *access.User, p rpc.Page) (rpc.List[T], error) {
		all, err := load(ctx)
		if err != nil {
			return rpc.List[T]{}, err
		}
		return rpc.Cut(all, p)
	}
}

// Identity is who is calling.
type Identity struct {
	UUID      string              `json:"uuid"`
	Name      string              `json:"name"`
	Username  string              `json:"username"`
	Source    string              `json:"config_name"`
	Superuser bool                `json:"superuser"`
	Perms     []access.Permission `json:"perms"`
	Roles     []access.Role       `json:"roles"`
}

func whoami(_ context.Context, u *access.User, _ rpc.None) (Identity, error) {
	me := Identity{u.UUID, u.Name, u.Account.Name, u.Account.Source, u.IsSuperuser(), nil, u.Roles}
	for _, p := range access.Permissions() {
		if u.Has(p.Name) {
			me.Perms = append(me.Perms, p.Name)
		}
	}
	return me, nil
}

func permissions(context.Context, *access.User, rpc.None) ([]access.PermissionInfo, error) {
	return access.Permissions(), nil
}

func (r authResource) roleNames(ctx context.Context, _ *access.User, _ rpc.None) (names []string, err error) {
	roles, err := r.accounts.Roles(ctx)
	for _, role := range roles {
		names = append(names, role.Name)
	}
	return names, err
}

type roleName struct {
	Name string `arg:"role_name,required" doc:"The role."`
}

func (r authResource) role(ctx context.Context, _ *access.User, a roleName) (access.Role, error) {
	roles, err := r.accounts.Roles(ctx)
	if err != nil {
		return access.Role{}, err
	}
	if i := slices.IndexFunc(roles, func(role access.Role) bool { return role.Name == a.Name }); i >= 0 {
		return roles[i], nil
	}
	return access.Role{}, fault.NotFound.Errorf("there is no role %.80q", a.Name)
}

// novelty is embedded in the arguments of what is saved by its name.
type novelty struct {
	OnlyNew bool `arg:"only_new,keyword" doc:"Refuse if the name is taken."`
}

type saveRoleArgs struct {
	roleName
	Perms     []string  `arg:"perms" doc:"Its general permissions."`
	Desc      string    `arg:"desc" doc:"What it is for."`
	Targets   []string  `arg:"targets" doc:"Compound expressions for its minions, or * for all."`
	Masters   *[]string `arg:"masters" doc:"Patterns for the masters of those. By default all."`
	Functions []string  `arg:"functions" doc:"Patterns for the execution functions that it may run on them."`
	SLS       *[]string `arg:"sls" doc:"Patterns for the SLS names that state functions may use. By default all."`
	Runners   []string  `arg:"runners" doc:"Patterns for runners."`
	Wheel     []string  `arg:"wheel" doc:"Patterns for wheel functions."`
	novelty
}

func orAll(patterns *[]string) []string {
	if patterns == nil {
		return []string{"*"}
	}
	return *patterns
}

func (r authResource) saveRole(ctx context.Context, u *access.User, a saveRoleArgs) (string, error) {
	rights := access.Rights{
		Reach:     access.Reach{Masters: orAll(a.Masters), Targets: a.Targets},
		Functions: a.Functions, SLS: orAll(a.SLS), Runners: a.Runners, Wheel: a.Wheel,
	}
	for _, name := range a.Perms {
		rights.Perms = append(rights.Perms, access.Permission(name))
	}
	return r.accounts.SaveRole(ctx, u, access.Role{Name: a.Name, Desc: a.Desc, Rights: rights}, a.OnlyNew)
}

func (r authResource) deleteRole(ctx context.Context, u *access.User, a roleName) (rpc.None, error) {
	return rpc.None{}, r.accounts.DeleteRole(ctx, u, a.Name)
}

type userName struct {
	Name   string `arg:"username,required" doc:"The user."`
	Source string `arg:"config_name,keyword" default:"internal" doc:"internal, ldap or oidc."`
}

type saveUserArgs struct {
	userName
	Password string    `arg:"password" doc:"A local user's. Setting it ends their sessions and tokens."`
	Roles    *[]string `arg:"roles" doc:"Their own roles."`
	Groups   *[]string `arg:"groups" doc:"The console's groups that they are in."`
	Disabled *bool     `arg:"disabled" doc:"Keep them out."`
	OneTime  bool      `arg:"one_time" doc:"The password is only good for setting another, within a day."`
	novelty
}

func (r authResource) saveUser(ctx context.Context, u *access.User, a saveUserArgs) (string, error) {
	return r.accounts.SaveUser(ctx, u, access.UserChange{
		Source: a.Source, Name: a.Name, Password: a.Password, OneTime: a.OneTime, Roles: a.Roles, Groups: a.Groups, Disabled: a.Disabled, OnlyNew: a.OnlyNew,
	})
}

func (r authResource) deleteUser(ctx context.Context, u *access.User, a userName) (rpc.None, error) {
	return rpc.None{}, r.accounts.DeleteUser(ctx, u, a.Source, a.Name)
}

type groupName struct {
	Name string `arg:"group_name,required" doc:"The console's group."`
}

type saveGroupArgs struct {
	groupName
	Roles []string `arg:"roles" doc:"What its members get."`
	Desc  string   `arg:"desc" doc:"What it is for."`
	novelty
}

func (r authResource) saveGroup(ctx context.Context, u *access.User, a saveGroupArgs) (string, error) {
	return r.accounts.SaveGroup(ctx, u, access.Group{Name: a.Name, Desc: a.Desc, Roles: a.Roles}, a.OnlyNew)
}

func (r authResource) deleteGroup(ctx context.Context, u *access.User, a groupName) (rpc.None, error) {
	return rpc.None{}, r.accounts.DeleteGroup(ctx, u, a.Name)
}

type linkArgs struct {
	groupName
	Source string `arg:"config_name,required" doc:"ldap or oidc."`
	Group  string `arg:"external_group,required" doc:"The directory's group."`
}

func (r authResource) linking(linked bool) rpc.Handler[linkArgs, rpc.None] {
	return func(ctx context.Context, u *access.User, a linkArgs) (rpc.None, error) {
		return rpc.None{}, r.accounts.LinkGroup(ctx, u, a.Name, access.GroupLink{Source: a.Source, Group: a.Group}, linked)
	}
}

type tokensArgs struct {
	All bool `arg:"all_users" doc:"Everyone's, with metadata-auth-read."`
	rpc.Page
}

func (r authResource) tokens(ctx context.Context, u *access.User, a tokensArgs) (rpc.List[access.Token], error) {
	owner := u.UUID
	if a.All {
		if err := u.Need(access.AuthRead); err != nil {
			return rpc.List[access.Token]{}, err
		}
		owner = ""
	}
	return listing(func(ctx context.Context) ([]access.Token, error) { return r.accounts.Tokens(ctx, owner) })(ctx, u, a.Page)
}

type createTokenArgs struct {
	Name string  `arg:"name,required" doc:"What it is for."`
	Days float64 `arg:"days" default:"90" doc:"How long it lasts, at most 366."`
}

// NewToken is an API token with its secret.
type NewToken struct {
	access.Token
	Secret string `json:"token"`
}

func (r authResource) createToken(ctx context.Context, u *access.User, a createTokenArgs) (t NewToken, err error) {
	if u.Via != access.ViaSession && u.Via != access.ViaPassword {
		return t, fault.Forbidden.Errorf("a token cannot make another, which would outlast it").WithHint("log in first")
	}
	if !(a.Days > 0 && a.Days <= maxTokenDays) {
		return t, fault.Invalid.Errorf("days must be above 0, and at most %d", maxTokenDays)
	}
	if err = access.CheckName("token", a.Name); err == nil {
		t.Secret, t.Token, err = r.accounts.NewToken(ctx, u, access.ViaAPIToken, a.Name, time.Duration(a.Days*float64(24*time.Hour)))
	}
	return t, err
}

type tokenID struct {
	UUID string `arg:"uuid,required" doc:"The token's."`
}

func (r authResource) deleteToken(ctx context.Context, u *access.User, a tokenID) (rpc.None, error) {
	return rpc.None{}, r.accounts.DeleteToken(ctx, u, a.UUID)
}
