package win

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts/sam"
	"github.com/brine-project/brine/internal/value"
)

type memberArgs struct {
	Named
	User string `arg:"username,required" doc:"The account, by any of its names or its SID."`
}

func (h Host) groupFunctions() []*fn.Function {
	doc := fn.Docs("group")
	return []*fn.Function{
		returns("info", h.groupInfo, doc("Describe a group; False if there is none.", "info Administrators")),
		returns("list_groups", func(context.Context, fn.NoArgs) ([]string, error) { return h.Accounts.GroupNames() }, doc("List the groups.", "list_groups")),
		succeeds("add", func(ctx context.Context, a Named) error { return sam.AddGroup{DB: h.Accounts, Name: a.Name}.Apply(ctx) }, doc("Create a group.", "add Shop")),
		succeeds("delete", func(ctx context.Context, a Named) error {
			return sam.RemoveGroup{DB: h.Accounts, Name: a.Name}.Apply(ctx)
		}, doc("Delete a group.", "delete Shop")),
		succeeds("adduser", func(ctx context.Context, a memberArgs) error { return h.addMember(ctx, a.Name, a.User) }, doc("Add a member to a group.", "adduser Shop ann")),
		succeeds("deluser", func(ctx context.Context, a memberArgs) error { return h.removeMember(ctx, a.Name, a.User) }, doc("Take a member out of a group.", "deluser Shop ann")),
	}
}

// DescribeGroup gives a group in Salt's shape.
func DescribeGroup(group *sam.Group) *value.Dict {
	members := value.NewList()
	for _, member := range group.Members {
		members.Append(member.Name)
	}
	return value.DictOf("name", group.Name, "passwd", nil, "gid", nil, "members", members)
}

func (h Host) groupInfo(_ context.Context, a Named) (value.Value, error) {
	group, err := h.Accounts.Group(a.Name)
	if group == nil {
		return false, err
	}
	return DescribeGroup(group), nil
}

func (h Host) addMember(ctx context.Context, group, account string) error {
	return sam.ChangeMembers{DB: h.Accounts, Name: group, Join: []string{account}}.Apply(ctx)
}

func (h Host) removeMember(ctx context.Context, group, account string) error {
	member, err := h.Accounts.Find(account)
	if member == nil {
		return cmp.Or(err, fmt.Errorf("the account '%s' was not found; give one that is gone by its SID", account))
	}
	return sam.ChangeMembers{DB: h.Accounts, Name: group, Leave: []string{member.SID}}.Apply(ctx)
}
