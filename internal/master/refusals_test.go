package master_test

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

func publicKeyOf(bits uint) string {
	modulus := new(big.Int).Lsh(big.NewInt(1), bits-1)
	der := must(x509.MarshalPKIXPublicKey(&rsa.PublicKey{N: modulus.SetBit(modulus, 0, 1), E: 65537}))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

func TestNoKeyIsFiledWithABadIDOrSize(t *testing.T) {
	f := fleettest.New(t, "")
	signIn := func(id string, bits uint) value.Value {
		load := value.DictOf("cmd", "_auth", "id", id, "pub", publicKeyOf(bits), "nonce", wire.NewNonce())
		reply, _ := send(t, f, value.DictOf("enc", "clear", "version", 3, "load", load)).(*value.Dict)
		return must(wire.UnmarshalDict(wire.Binary(reply.Get("load")))).Get("ret")
	}
	for _, id := range []string{"", ".", "..", "../minions/web", `a\b`, "a\x00b", strings.Repeat("x", 300)} {
		if ret := signIn(id, 2048); ret != false {
			t.Errorf("the id %.40q gives %v", id, ret)
		}
	}
	for bits, waits := range map[uint]bool{1024: false, 2048: true, 20_000: false} {
		if ret := signIn("web", bits); ret != waits {
			t.Errorf("a key of %d bits gives %v", bits, ret)
		}
	}
	keys := f.Options(fleettest.Master).Text("pki_dir")
	if filed := must(filepath.Glob(keys + "/*/*")); !slices.Equal(filed, []string{filepath.Join(keys, "minions_pre", "web")}) {
		t.Errorf("filed: %q", filed)
	}
}

func TestAStaleOrRepeatedRequestIsRefused(t *testing.T) {
	f := fleettest.New(t, autoAccept+"request_server_ttl: 600")
	a := signedIn(t, f, "web", "")
	at := func(offset time.Duration) *value.Dict {
		return sealed(a, 3, "web", "cmd", "_file_envs", "id", "web", "ts", int(time.Now().Add(offset).Unix()))
	}
	fresh := at(0)
	if send(t, f, fresh) == wire.BadLoad {
		t.Error("a fresh request was refused")
	}
	for name, request := range map[string]*value.Dict{"repeated": fresh, "old": at(-time.Hour), "future": at(time.Hour)} {
		if send(t, f, request) != wire.BadLoad {
			t.Errorf("the %s request was answered", name)
		}
	}
}

func TestAMinionCannotChooseAnExternalPillar(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	for id, way := range map[string]string{"salt": "", "link": linked} {
		ext := value.DictOf("cmd_yaml", "touch "+f.Path("ran"))
		if got, err := signedIn(t, f, id, way).Request(t.Context(), "_pillar", value.DictOf("ext", ext)); err == nil {
			t.Errorf("%s got %s", id, value.Repr(got))
		}
	}
	if _, err := os.Stat(f.Path("ran")); err == nil {
		t.Error("the command ran")
	}
}

func TestASyndicSpeaksOnlyForThoseBelowIt(t *testing.T) {
	result := value.DictOf("return", "relayed")
	returns := value.DictOf("jid", "1", "return", value.DictOf("edge", result, "local", result, "../edge", result, "", result))
	for config, want := range map[string][]string{
		"": nil,
		"order_masters: true\nsyndics: [another]": nil,
		"order_masters: true":                     {"edge 'relayed'"},
	} {
		f := fleettest.New(t, autoAccept+config)
		signedIn(t, f, "local", "")
		must(signedIn(t, f, "region", "").Request(t.Context(), "_syndic_return", returns))
		if got := storedReturns(t, f, "1"); !slices.Equal(got, want) {
			t.Errorf("with %q, the store has %q", config, got)
		}
	}
}

func TestASyndicCannotFireTheTagsOfOthers(t *testing.T) {
	f := fleettest.New(t, autoAccept+"order_masters: true")
	signedIn(t, f, "local", "")
	syndic := signedIn(t, f, "region", "")
	events := must(event.Dial(event.MasterSockets(f.Options(fleettest.Master).Text("sock_dir"))))
	defer events.Close()
	publishEcho(t, f, "local", "after which the master has taken the reader on")
	must(events.Next("salt/job/"))
	var batch []value.Value
	for _, e := range [][2]string{
		{"salt/auth", "edge"}, {"salt/job/1/ret/edge", "edge"}, {"salt/minion/local/start", "edge"}, {"custom", "local"}, {"salt/minion/edge/start", "edge"},
	} {
		batch = append(batch, value.DictOf("tag", e[0], "data", value.DictOf("id", e[1])))
	}
	must(syndic.Request(t.Context(), "_minion_event", value.DictOf("events", value.NewList(batch...), "pretag", "syndic/region")))
	for e := must(events.Next("")); e.Tag != "salt/minion/edge/start"; e = must(events.Next("")) {
		if !strings.HasPrefix(e.Tag, "syndic/region/") || e.Data.Text("id") != "edge" {
			t.Errorf("it fired %s for %s", e.Tag, e.Data.Text("id"))
		}
	}
}

func TestTheLinkWantsTheKeyOfACertificate(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	signedIn(t, f, "a", linked)
	signedIn(t, f, "b", linked)
	certificate := certificateOf(f, "a", "a")
	certificate.PrivateKey = must(pki.LoadPair(f.Options("b").Text("pki_dir"), pki.MinionPair, 0)).Signer()
	if got, err := callGRPC(t, dialWith(t, f, certificate), "cmd", "_pillar"); err == nil {
		t.Errorf("got %s", value.Repr(got))
	}
}

func TestAPushedFileStaysInItsMinionsFolder(t *testing.T) {
	f := fleettest.New(t, autoAccept+"file_recv: true\nfile_recv_max_size: 1")
	a, folder := signedIn(t, f, "web", ""), fleettest.Master+"/var/cache/salt/master/minions/web/files/"
	f.Write("outside/kept", "kept")
	f.Write(folder+"own", "")
	f.Check(os.Symlink(f.Path("outside"), f.Path(folder+"dir")), os.Symlink(f.Path("outside/kept"), f.Path(folder+"link")))
	taken := func(at int, path ...string) bool {
		reply, _ := a.Request(t.Context(), "_file_recv", value.DictOf("path", value.Strings(path), "loc", at, "data", "new"))
		return reply == true
	}
	if !taken(0, "sub", "file") || !taken(1<<20-3, "own") {
		t.Error("a lawful piece was refused")
	}
	for _, path := range [][]string{{"..", "data"}, {"../../db/files/x"}, {f.Path("outside/kept")}, {"dir", "kept"}, {"dir", "sub", "x"}, {"link"}, {}} {
		if taken(0, path...) {
			t.Errorf("%q was taken", path)
		}
	}
	if taken(1<<20-2, "own") || taken(-1, "own") {
		t.Error("a piece outside the limit was taken")
	}
	if len(must(os.ReadDir(f.Path("outside")))) != 1 || string(must(os.ReadFile(f.Path("outside/kept")))) != "kept" {
		t.Error("a file outside was changed")
	}
}
