//go:build unix

package accounts_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/scope"
)

// etc makes a folder of account files, and of programs that stand for a directory service.
func etc(t *testing.T, nsswitch string) string {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"passwd":        "# comment\nweb:x:1000:1000:Web User,7,,,a,b:/home/web:/bin/sh\nbroken\n+::::::\ntwin:x:1000:1000::/:/bin/sh\n",
		"group":         "web:x:1000:\nops:x:50:web,other\n",
		"shadow":        "web:$6$a$b:19000:0:99999:7:::\n",
		"nsswitch.conf": nsswitch,
		"getent":        "#!/bin/sh\necho \"$*\" >> \"${0%/*}/asked\"\ncase $1$2 in passwdremote) echo 'remote:*:7000:7000::/net:/bin/sh';; group7000) echo 'far:*:7000';; *) exit 2;; esac\n",
		"id":            "#!/bin/sh\necho 7000 50\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func groupsOf(t *testing.T, db *accounts.DB, user *accounts.User) []string {
	t.Helper()
	groups, err := db.GroupsOf(t.Context(), user)
	if err != nil {
		t.Fatal(err)
	}
	return accounts.Names(groups)
}

func TestReadsTheFiles(t *testing.T) {
	db := accounts.New(etc(t, "passwd: files\n"))
	user, err := db.User(t.Context(), "1000")
	if err != nil || user == nil || user.Name != "web" || user.Gecos != (accounts.Gecos{"Web User", "7", "", "", "a,b"}) {
		t.Fatalf("got %+v, %v", user, err)
	}
	if got := groupsOf(t, db, user); !slices.Equal(got, []string{"ops", "web"}) {
		t.Errorf("groups %v", got)
	}
	if shadow, err := db.Shadow(t.Context(), "web"); err != nil || shadow.Max != 99999 || shadow.Expire != accounts.Unset {
		t.Errorf("shadow %+v, %v", shadow, err)
	}
	if all, _ := db.Users(t.Context()); len(all) != 2 {
		t.Errorf("users %+v", all)
	}
}

func TestOtherSourcesAreAskedOnceAndOnlyForWhatTheFilesLack(t *testing.T) {
	dir := etc(t, "passwd: files [NOTFOUND=continue] ldap\ngroup: files ldap # remark\n")
	ctx, db := scope.Begin(t.Context()), accounts.New(dir)
	scope.Of(ctx).Env.Set("PATH", dir)
	for range 2 {
		for name, exists := range map[string]bool{"web": true, "remote": true} {
			if user, err := db.User(ctx, name); err != nil || (user != nil) != exists {
				t.Errorf("%s: %+v, %v", name, user, err)
			}
		}
		if user, err := db.User(ctx, "nobody-here"); user != nil || err != nil {
			t.Errorf("got %+v, %v", user, err)
		}
	}
	if asked, _ := os.ReadFile(dir + "/asked"); string(asked) != "passwd remote\npasswd nobody-here\n" {
		t.Errorf("getent was asked %q", asked)
	}
	remote, _ := db.User(ctx, "remote")
	if groups, err := db.GroupsOf(ctx, remote); err != nil || !slices.Equal(accounts.Names(groups), []string{"far", "ops"}) {
		t.Errorf("groups %v, %v", groups, err)
	}
}

func TestAssumedAccountsShowUntilReset(t *testing.T) {
	db, view, home := accounts.New(etc(t, "")), files.New(), t.TempDir()+"/app"
	accounts.AddGroup{DB: db, Name: "extra"}.Assume()
	accounts.AddUser{DB: db, FS: view, Name: "app", CreateHome: true, Profile: accounts.Profile{Home: home, Groups: &[]string{"ops", "extra"}}}.Assume()
	accounts.RemoveUser{DB: db, Name: "twin"}.Assume()
	db.Forget()

	app, _ := db.User(t.Context(), "app")
	if app == nil || app.UID == 1000 || !slices.Equal(groupsOf(t, db, app), []string{"app", "extra", "ops"}) {
		t.Fatalf("got %+v", app)
	}
	if info, _ := view.Stat(home); info.Kind != files.Dir || info.UID != app.UID {
		t.Errorf("home %+v", info)
	}
	if twin, _ := db.User(t.Context(), "twin"); twin != nil {
		t.Errorf("still there: %+v", twin)
	}
	db.Reset()
	if app, _ := db.User(t.Context(), "app"); app != nil {
		t.Errorf("still there: %+v", app)
	}
}
