package key

import (
	"errors"
	"io"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
)

const synopsis = `[OPTIONS]

List, accept, reject and delete the keys of minions. IDS is a glob, or several joined by commas.`

// An action is what a run of salt-key does.
type action string

const (
	list     action = "list"
	accept   action = "accept"
	reject   action = "reject"
	remove   action = "delete"
	show     action = "print"
	finger   action = "finger"
	generate action = "gen-keys"
	sign     action = "gen-signature"
)

// A request is the action that the flags chose, with its argument.
type request struct {
	action  action
	subject string
}

type settings struct {
	KeySize int    `arg:"keysize" default:"2048"`
	KeysDir string `arg:"gen_keys_dir" default:"."`
	Yes     bool   `arg:"yes"`
	Quiet   bool   `arg:"quiet"`

	IncludeAll      bool `arg:"include_all"`
	IncludeAccepted bool `arg:"include_accepted"`
	IncludeRejected bool `arg:"include_rejected"`
	IncludeDenied   bool `arg:"include_denied"`
}

func newFlags(chosen *request, stdout, stderr io.Writer) *flags.Set {
	set := flags.New("salt-key", synopsis, config.Master, stdout, stderr)
	set.LogOption = "key_logfile"
	freeShorthand(set, "l")
	addActions(set, chosen)
	set.Switch("include-all", "", "include_all", "also accept rejected keys, or reject accepted ones")
	set.Switch("include-accepted", "", "include_accepted", "also reject accepted keys")
	set.Switch("include-rejected", "", "include_rejected", "also accept rejected keys")
	set.Switch("include-denied", "", "include_denied", "also accept or reject denied keys")
	set.Switch("yes", "y", "yes", "do not ask")
	set.Switch("quiet", "q", "quiet", "print nothing but questions and errors")
	set.Checked("rotate-aes-key", "", "rotate_aes_key", "whether removing a key replaces the one that minions share (`BOOL`, default True)",
		func(text string) (value.Value, error) { return strconv.ParseBool(text) })
	set.Text("gen-keys-dir", "", "gen_keys_dir", "put the pair from --gen-keys in `DIR` (default .)")
	set.Number("keysize", "", "keysize", "give that pair `N` bits (default 2048)")
	set.Text("priv", "", "priv", "for --gen-signature, sign with the key in `FILE` (default master_sign.pem in pki_dir)")
	set.Text("pub", "", "pub", "sign the key in `FILE` (default master.pub in pki_dir)")
	set.Text("signature-path", "", "signature_path", "put the signature in `DIR` (default pki_dir)")
	set.Switch("auto-create", "", "auto_create", "make the signing pair if there is none")
	set.Text("user", "u", "user", "give up root for the user `NAME` first")
	set.AddOutput()
	login.AddFlags(set, "")
	set.Refuse("preserve-minions", "", "set the master's option preserve_minion_cache")
	return set
}

func addActions(set *flags.Set, chosen *request) {
	choose := func(a action, subject string) error {
		if chosen.action != "" {
			return errors.New("another flag has already said what to do")
		}
		*chosen = request{a, subject}
		return nil
	}
	for _, flag := range []struct {
		action                    action
		short, shortAll, what, of string
	}{
		{list, "l", "L", "list the keys", " in `STATE`: accepted, unaccepted (or pre), rejected, denied or all"},
		{accept, "a", "A", "accept the waiting keys", " of `IDS`"},
		{reject, "r", "R", "reject the waiting keys", " of `IDS`"},
		{remove, "d", "D", "delete the keys", " of `IDS`"},
		{show, "p", "P", "print the keys", " of `IDS`"},
		{finger, "f", "F", "print the fingerprints", " of `IDS`"},
	} {
		set.FuncP(string(flag.action), flag.short, flag.what+flag.of, func(subject string) error { return choose(flag.action, subject) })
		set.BoolFuncP(string(flag.action)+"-all", flag.shortAll, flag.what+" of all minions", func(string) error { return choose(flag.action, everything) })
	}
	set.BoolFunc(string(sign), "sign the master's public key, for master_use_pubkey_signature", func(string) error { return choose(sign, "") })
	set.Func(string(generate), "make the pair `NAME`.pem and NAME.pub, for a minion that is to be accepted in advance",
		func(name string) error { return choose(generate, name) })
}

// freeShorthand takes a letter from the shared flag that has it. pflag cannot forget one, so the flags move to a new set.
func freeShorthand(set *flags.Set, letter string) {
	fresh := pflag.NewFlagSet(set.Name(), pflag.ContinueOnError)
	fresh.SortFlags, fresh.Usage = set.SortFlags, set.Usage
	fresh.SetOutput(set.Output())
	set.ShorthandLookup(letter).Shorthand = ""
	set.VisitAll(fresh.AddFlag)
	set.FlagSet = fresh
}
