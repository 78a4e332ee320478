package fleet

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/hub/local"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFleet(t *testing.T) (*Fleet, uplink.Console) {
	database, err := db.OpenSQLite(filepath.Join(t.TempDir(), "console.db"))
	must(t, err)
	t.Cleanup(func() { database.Close() })
	f := New(Setting{DB: database, Hub: local.New(), Trail: audit.NewWriter(nil, nil), JobTimeout: time.Hour})
	must(t, f.Migrate(t.Context()))
	master, err := f.Embed(t.Context(), "m1", "BEGIN\nkey\nEND\n")
	must(t, err)
	must(t, master.Census(t.Context(), uplink.Census{Changed: []uplink.Minion{{ID: "web1", Key: accepted}, {ID: "db1", Key: accepted}}}))
	return f, master
}

func webUser(perms ...access.Permission) *access.User {
	reach := access.Reach{Masters: []string{"*"}, Targets: []string{"web*"}}
	return &access.User{UUID: "u", Name: "ana", Roles: []access.Role{{Rights: access.Rights{Perms: perms, Reach: reach, Functions: []string{"state.apply"}, SLS: []string{"web"}}}}}
}

func order(kind uplink.Kind, savedJob, minions, sls string, keywords ...value.Value) Order {
	args := bind.Args{Positional: []value.Value{sls}, Keywords: value.DictOf(keywords...)}
	return Order{Kind: kind, SavedJob: savedJob, Aim: Aim{"m1": {minions, "list"}}, Function: "state.apply", Args: args}
}

func TestSavedJobsAndPlansArePermittedLikeCommands(t *testing.T) {
	f, _ := newFleet(t)
	runner, author, commander := webUser(access.JobRun), webUser(access.JobRun, access.JobWrite), webUser(access.CmdRun)
	for i, c := range []struct {
		user    *access.User
		order   Order
		allowed bool
	}{
		{runner, order(uplink.Local, "j", "web1", "web", "pillar", value.DictOf("a", 1)), true},
		{author, order(uplink.Local, "j", "web1", "web", "pillar", value.DictOf("a", 1)), false},
		{runner, order(uplink.Local, "j", "web1", "db"), false},
		{runner, order(uplink.Local, "", "web1", "web"), false},
		{commander, order(uplink.Local, "j", "web1", "web"), false},
		{commander, order(uplink.Plan, "", "web1,db1", "web", "new_files", true), true},
		{commander, order(uplink.Plan, "", "web1", "db"), false},
		{commander, order(uplink.Apply, "", "web1", "web", "file", "text", "batch", "1"), true},
		{commander, order(uplink.Apply, "", "web1,db1", "web", "file", "text"), false},
	} {
		if err := f.Permit(t.Context(), c.user, c.order); c.allowed != (err == nil) || err != nil && fault.Of(err).Kind != fault.Forbidden {
			t.Errorf("case %d: %v", i, err)
		}
	}
}

func TestAnOrderIsSentOnceAndExpires(t *testing.T) {
	f, master := newFleet(t)
	o := order(uplink.Apply, "", "web1", "web", "file", "text")
	o.JID = f.NewJID()
	for range 2 {
		_, err := f.Send(t.Context(), webUser(access.CmdRun), o)
		must(t, err)
	}
	news, err := master.Await(t.Context(), nil, "")
	if must(t, err); len(news.Commands) != 1 || len(news.Commands[0].Args) != 0 || news.Commands[0].Kwargs.Text("file") != "text" {
		t.Fatalf("%+v", news)
	}
	untaken, err := f.Send(t.Context(), webUser(access.CmdRun), order(uplink.Plan, "", "web1", "web"))
	must(t, err)
	must(t, f.DB.Exec(t.Context(), "UPDATE console_commands SET expires = ?", time.Now().Add(-time.Minute)))
	must(t, f.giveUp(t.Context(), ""))
	if answers, err := f.Await(t.Context(), untaken); err != nil || answers[0].Stage != abandoned {
		t.Error(answers, err)
	}
	if _, ended, err := f.Answers(t.Context(), o.JID); ended || err != nil {
		t.Error("a command that the master has was given up:", err)
	}
	for _, result := range []string{"first", "repeated"} {
		must(t, master.Answer(t.Context(), uplink.Answer{JID: o.JID, Result: result, Success: true}))
	}
	if answers, err := f.Await(t.Context(), o.JID); err != nil || answers[0].Result != "first" {
		t.Error(answers, err)
	}
}
