package user

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
)

func (m module) changeFunctions() []*fn.Function {
	doc := fn.Docs("user")
	return []*fn.Function{
		fn.Acting("chuid", m.chuid, doc("Change a user's id.", "chuid deploy 4376")),
		fn.Acting("chgid", m.chgid, doc("Change a user's primary group.", "chgid deploy 4376")),
		fn.Acting("rename", m.rename, doc("Change a user's name.", "rename deploy shipper")),
		fn.Acting("chfullname", describing[fullNameArgs](m), doc("Change a user's full name.", "chfullname deploy 'Batch Jobs'")),
		fn.Acting("chroomnumber", describing[roomNumberArgs](m), doc("Change a user's room number.", "chroomnumber deploy '12'")),
		fn.Acting("chworkphone", describing[workPhoneArgs](m), doc("Change a user's telephone number at work.", "chworkphone deploy '12'")),
		fn.Acting("chhomephone", describing[homePhoneArgs](m), doc("Change a user's telephone number at home.", "chhomephone deploy '12'")),
		fn.Acting("chother", describing[otherArgs](m), doc("Change a user's other remark.", "chother deploy '12'")),
	}
}

type chuidArgs struct {
	nameArgs
	UID int `arg:"uid,required" doc:"The new id."`
}

func (m module) chuid(ctx context.Context, _ *fn.Job, a chuidArgs) (bool, error) {
	return true, accounts.ChangeUser{DB: m.db, Name: a.Name, Profile: accounts.Profile{UID: &a.UID}}.Apply(ctx)
}

type chgidArgs struct {
	nameArgs
	GID string `arg:"gid,required" doc:"The group, by name or number."`
}

func (m module) chgid(ctx context.Context, _ *fn.Job, a chgidArgs) (bool, error) {
	return true, accounts.ChangeUser{DB: m.db, Name: a.Name, Profile: accounts.Profile{Group: a.GID}}.Apply(ctx)
}

type renameArgs struct {
	nameArgs
	NewName string `arg:"new_name,required" doc:"The new name."`
}

func (m module) rename(ctx context.Context, _ *fn.Job, a renameArgs) (bool, error) {
	return true, m.db.RenameUser(ctx, a.Name, a.NewName)
}

// description is the arguments that give a user, and one part of the comment on it.
type description interface{ part() (string, GecosArgs) }

func describing[A description](m module) fn.Body[A, bool] {
	return func(ctx context.Context, _ *fn.Job, a A) (bool, error) {
		name, part := a.part()
		user, err := Named(ctx, m.db, name)
		if user == nil {
			return false, cmp.Or(err, fmt.Errorf("the user '%s' does not exist", name))
		}
		gecos, err := part.Over(user.Gecos)
		if err != nil {
			return false, err
		}
		return true, accounts.ChangeUser{DB: m.db, Name: name, Profile: accounts.Profile{Gecos: &gecos}}.Apply(ctx)
	}
}

type fullNameArgs struct {
	nameArgs
	Text string `arg:"fullname,required" doc:"The new text."`
}

func (a fullNameArgs) part() (string, GecosArgs) { return a.Name, GecosArgs{FullName: &a.Text} }

type roomNumberArgs struct {
	nameArgs
	Text string `arg:"roomnumber,required" doc:"The new text."`
}

func (a roomNumberArgs) part() (string, GecosArgs) { return a.Name, GecosArgs{RoomNumber: &a.Text} }

type workPhoneArgs struct {
	nameArgs
	Text string `arg:"workphone,required" doc:"The new text."`
}

func (a workPhoneArgs) part() (string, GecosArgs) { return a.Name, GecosArgs{WorkPhone: &a.Text} }

type homePhoneArgs struct {
	nameArgs
	Text string `arg:"homephone,required" doc:"The new text."`
}

func (a homePhoneArgs) part() (string, GecosArgs) { return a.Name, GecosArgs{HomePhone: &a.Text} }

type otherArgs struct {
	nameArgs
	Text string `arg:"other,required" doc:"The new text."`
}

func (a otherArgs) part() (string, GecosArgs) { return a.Name, GecosArgs{Other: &a.Text} }
