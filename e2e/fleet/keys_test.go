package fleet

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/event"
)

const masterKeys = fleettest.Master + "/etc/salt/pki/master/"

func TestASignedKeyLetsAMasterChangeItsOwn(t *testing.T) {
	const signs, checks = impatient + "master_sign_pubkey: true", "verify_master_pubkey_sign: true"
	bothWays(t, func(t *testing.T, way string) {
		f := fleettest.New(t, signs)
		f.Write("m/etc/salt/pki/minion/master_sign.pub", string(must(os.ReadFile(f.Path(masterKeys+"master_sign.pub")))))
		m := f.AddMinion("m", way+checks)
		f.StartMinion("careless", way).AwaitLog("set verify_master_pubkey_sign", 1)
		f.StartMinion("unprepared", way+checks).AwaitLog("needs the signing key", 1)

		f.Check(os.Remove(f.Path(masterKeys + "master.pem")))
		reconfigure(f, signs)
		f.AwaitPing("m")
		proveWork(t, f, "m", way)

		f.Check(os.Remove(f.Path(masterKeys+"master.pem")), os.Remove(f.Path(masterKeys+"master_sign.pem")))
		reconfigure(f, signs)
		m.AwaitLog("is not signed by", 1)
	})
}

func TestAutoSigning(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, "")
	f.Write("master/sign", "\uFEFF# the web tier\r\nweb*\r\ndb\\d+\r\n")
	f.Write("master/reject", "web-old\n")
	f.Write("master/grains/uuid", "1234-abcd\n")
	f.Write(masterKeys+"minions_autosign/once", "")
	reconfigure(f, fmt.Sprintf("{autosign_file: sign, autoreject_file: reject, autosign_grains_dir: %q}", f.Path("master/grains")))
	claims := func(uuid string) string { return "{autosign_grains: [uuid], grains: {uuid: " + uuid + "}}" }
	for id, config := range map[string]string{"web1": "", "db12": "brine_link: false", "once": "", "known": claims("1234-abcd")} {
		f.AddMinion(id, config)
	}
	f.StartMinion("web-old", "").AwaitLog("has rejected", 1)
	f.StartMinion("db12x", claims("1234")).AwaitLog("not accepted", 1)
	want := `{"minions": ["db12", "known", "once", "web1"], "minions_pre": ["db12x"], "minions_rejected": ["web-old"], "minions_denied": []}`
	if got := f.Run("salt-key", "--out=json", "--out-indent=-1").Stdout; strings.TrimSpace(got) != want {
		t.Errorf("the keys are %s", got)
	}
	if _, err := os.Stat(f.Path(masterKeys + "minions_autosign/once")); err == nil {
		t.Error("the marker can be used again")
	}
}

func TestMaxMinionsCountsThoseThatComeBack(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient)
	f.AddMinion("late", "").Stop()
	reconfigure(f, impatient+"max_minions: 1")
	first := f.AddMinion("first", "")
	late := f.StartMinion("late", "")
	if late.AwaitLog("max_minions", 1); strings.Contains(late.Log(), "ready for jobs") {
		t.Error("the minion took itself for connected")
	}
	first.Stop()
	f.AwaitPing("late")
}

func TestEachConnectionFiresOneAuthEvent(t *testing.T) {
	bothWays(t, func(t *testing.T, way string) {
		f := fleettest.New(t, impatient)
		events := must(event.Dial(event.MasterSockets(f.Options(fleettest.Master).Text("sock_dir"))))
		defer events.Close()
		f.AddMinion("other", "") // after whose first job the master has taken the reader on
		f.AddMinion("m", way).Stop()
		f.AddMinion("m", way)
		last, signIns := publish(t, f, only("m"), "test.ping"), 0
		for e := must(events.Next("")); e.Tag != last; e = must(events.Next("")) {
			if e.Tag == "salt/auth" && e.Data.Text("id") == "m" && e.Data.Text("act") == "accept" {
				signIns++
			}
		}
		if signIns != 2 {
			t.Errorf("two starts fired %d events", signIns)
		}
	})
}

func TestJobsGoOnAfterARotation(t *testing.T) {
	bothWays(t, func(t *testing.T, way string) {
		f := fleettest.New(t, impatient)
		f.AddMinion("stays", way)
		f.AddMinion("goes", way)
		f.Run("salt-key", "-y", "-d", "goes")
		proveWork(t, f, "stays", way)
	})
}
