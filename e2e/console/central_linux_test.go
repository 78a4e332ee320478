//go:build integration

package console

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/console/hub/redis/redistest"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/store/pgtest"
	"github.com/brine-project/brine/internal/value"
)

// balance ends TLS, and sends each request to the next instance that takes connections.
func balance(t *testing.T, addresses ...string) *httptest.Server {
	var turn atomic.Int64
	server := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			first := int(turn.Add(1))
			for i := range addresses {
				address := addresses[(first+i)%len(addresses)]
				r.SetURL(&url.URL{Scheme: "http", Host: address})
				if conn, err := net.Dial("tcp", address); err == nil {
					conn.Close()
					return
				}
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(server.Close)
	return server
}

func health(address string) string {
	response, err := http.Get("http://" + address + "/health")
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(must(io.ReadAll(response.Body)))))
}

func TestTwoConsolesAndTwoMastersLoseNoReturn(t *testing.T) {
	postgres, redis := pgtest.Start(t), redistest.Start(t)
	one, two := fmt.Sprint("127.0.0.1:", hosttest.FreePort()), fmt.Sprint("127.0.0.1:", hosttest.FreePort())
	front := balance(t, one, two)
	newMaster := func(id string) *fleettest.Fleet {
		f := fleettest.New(t, "")
		f.Stop()
		f.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
		f.StartMaster(fmt.Sprintf("auto_accept: true\nconsole: {url: %q, id: %s, ca_file: %q}", front.URL, id, f.Path("ca.pem")))
		f.AddMinion(id+"1", "")
		f.AddMinion(id+"2", "")
		return f
	}
	east, west := newMaster("east"), newMaster("west")
	east.Processes = true
	central := fmt.Sprintf("postgres: %q\nredis: %q", postgres.NewDatabase(t), redis.URL)
	east.StartConsole("one", one, central)
	east.StartConsole("two", two, central)
	c := east.LogIn("http://"+one, east.ConsoleLogin("two")).At("http://" + two)

	east.Await("both keys", func() bool { return column(c.List("master.get_masters", nil), "key_state") == "pending, pending" })
	for i, f := range []*fleettest.Fleet{east, west} {
		master := c.List("master.get_masters", nil)[i]
		f.Daemon(fleettest.Master).AwaitLog(master.Text("fingerprint"), 1)
		if shown := f.Run("salt-key", "-f", "master.pub").Stdout; !strings.Contains(shown, master.Text("fingerprint")) {
			t.Errorf("the console shows %s, and salt-key %s", master.Text("fingerprint"), shown)
		}
		c.Call("master.authenticate_master", args{"master_id": master.Text("master_id")})
	}
	awaitMinions(east, c, "east1 accepted present, east2 accepted present, west1 accepted present, west2 accepted present")

	check := func(jid, want string) {
		t.Helper()
		c.Finish(jid)
		var returns, events []string
		for _, id := range []string{"east1", "east2", "west1", "west2"} {
			returns, events = append(returns, id[:4]+" "+id+" "+want), append(events, id)
		}
		if got := column(c.List("ret.get_returns", args{"jid": jid, "full": true}), "master_id", "minion_id", "return"); got != strings.Join(returns, ", ") {
			t.Errorf("the returns are: %s", got)
		}
		if got := column(c.List("events.get_events", args{"tag": jobs.ReturnTag(jid, "*")}), "minion_id"); got != strings.Join(events, ", ") {
			t.Errorf("the events are of: %s", got)
		}
	}
	check(c.Start("*", "test.ping"), "True")

	slow := c.Start("*", "cmd.run", gated(east))
	east.Await("the job to begin", func() bool { return timesBegun(east) == 4 })
	var burst []string
	for i := range 12 {
		burst = append(burst, c.Start("*", "test.echo", fmt.Sprint("echo", i)))
		switch i {
		case 3:
			east.Daemon("one").Kill()
		case 7:
			redis.Kill()
			east.Write("go", "")
		}
	}
	check(slow, "finished")
	for i, jid := range burst {
		check(jid, fmt.Sprint("echo", i))
	}
	east.Await("word of Redis", func() bool { return health(two) == `200 {"postgres": "up", "redis": "down"}` })

	east.Daemon("two").Kill()
	west.Daemon(fleettest.Master).AwaitLog("502 Bad Gateway", 1)
	for _, f := range []*fleettest.Fleet{east, west} {
		if r := f.Run("salt", "*", "test.arg_repr", "alone"); r.Status != 0 {
			t.Errorf("without a console: %+v", r)
		}
	}
	east.StartConsole("one", one, central)
	c = c.At("http://" + one)
	east.Await("the jobs that ran meanwhile", func() bool {
		return column(c.List("cmd.get_cmds", args{"fun": "test.arg_repr"}), "succeeded") == "2, 2"
	})
	redis.Resume(t)
	east.Await("Redis", func() bool { return health(one) == `200 {"postgres": "up", "redis": "up"}` })
	check(c.Start("*", "test.ping"), "True")
	if timesBegun(east) != 4 {
		t.Errorf("the slow job ran %d times", timesBegun(east))
	}
	postgres.Stop()
	if got := health(one); !strings.HasPrefix(got, "503") {
		t.Errorf("without PostgreSQL: %s", got)
	}
	postgres.Resume(t)
	east.Await("PostgreSQL", func() bool { return strings.HasPrefix(health(one), "200") })
}

func TestMastersThatShareAStoreAreOneToTheConsole(t *testing.T) {
	const second = fleettest.Master + "2"
	s := newScripted(t)
	shared := fmt.Sprintf("%sauto_accept: true\nbrine_store: %q", s.config, pgtest.Start(t).NewDatabase(t))
	f := fleettest.New(t, shared)
	f.AddMinion("m1", "")
	f.Processes = true
	f.Address = f.AddMaster(second, shared)
	f.AddMinion("m2", "")

	var sent []string
	for range 5 {
		sent = append(sent, s.send(local("*", "cmd.run", "echo once >>"+f.Path("began"))), s.send(uplink.Command{Kind: uplink.Runner, Function: "test.arg"}))
	}
	for i := 0; i < len(sent); i += 2 {
		s.heard(f, jobs.ReturnTag(sent[i], "m1"))
		s.heard(f, jobs.ReturnTag(sent[i], "m2"))
		s.heard(f, jobs.Runner.Tag(sent[i+1])+"/ret")
	}

	s.do(func() { s.away = true })
	f.RunAt(second, "", "salt", "m2", "test.echo", "last words")
	f.Daemon(second).Kill()
	// This is what a crash of minutes ago leaves between the storing of a return and that of its event.
	db := must(open.Store(t.Context(), f.Options(fleettest.Master)))
	defer db.Close()
	must(db.AddReturn(t.Context(), store.Return{JID: sent[0], Minion: "m3", Received: time.Now(), Load: value.DictOf("jid", sent[0], "id", "m3", "return", "unannounced")}))
	f.Check(db.SetBookmark(t.Context(), string(must(os.ReadFile(f.Path(second+"/var/lib/brine/master/name"))))+"/console/whole", time.Now().Add(-2*time.Minute)))
	s.do(func() { s.away = false })
	s.heard(f, jobs.ReturnTag(sent[0], "m3"))
	s.await(f, "the dead master's last return", func() bool {
		return slices.ContainsFunc(s.events, func(e store.Event) bool { return e.Data.Text("return") == "last words" })
	})

	for i := 0; i < len(sent); i += 2 {
		for _, tag := range []string{jobs.NewTag(sent[i]), jobs.ReturnTag(sent[i], "m1"), jobs.ReturnTag(sent[i], "m2"), jobs.Runner.Tag(sent[i+1]) + "/new"} {
			if n := len(s.heard(f, tag)); n != 1 {
				t.Errorf("%s came %d times", tag, n)
			}
		}
	}
	if timesBegun(f) != len(sent) {
		t.Errorf("five jobs on two minions ran %d times", timesBegun(f))
	}
}

func TestACentralConsolePrunesItsAuditTrail(t *testing.T) {
	f := fleettest.New(t, "")
	one, two := fmt.Sprint("127.0.0.1:", hosttest.FreePort()), fmt.Sprint("127.0.0.1:", hosttest.FreePort())
	central := fmt.Sprintf("postgres: %q\n", pgtest.Start(t).NewDatabase(t))
	f.StartConsole("one", one, central)
	c := f.LogIn("http://"+one, f.ConsoleLogin("one"))
	actions := func() string { return column(c.List("audit.get_records", nil), "action") }
	if !strings.Contains(actions(), "one-time") {
		t.Fatal(actions())
	}
	f.StartConsole("two", two, central+"keep_audit_seconds: 0.001")
	f.Await("old records to go", func() bool {
		left := actions()
		return strings.Contains(left, "prune") && !strings.Contains(left, "one-time")
	})
}
