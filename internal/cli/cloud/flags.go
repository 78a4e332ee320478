package cloud

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cloud"
	"github.com/brine-project/brine/internal/cloud/program"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
)

const synopsis = `[OPTIONS] [NAME...]

Create, query and destroy machines, and make minions of them.

  salt-cloud -p PROFILE NAME...    create machines
  salt-cloud -m MAP                create those of a map that do not exist
  salt-cloud -d NAME...            destroy machines
  salt-cloud -Q                    list machines`

// A request is a command line.
type request struct {
	order  cloud.Order
	chosen []string // the flags that say what to do
	host   string
	// machines has the options that flags set for every machine.
	machines           *value.Dict
	parallel, yes, fed bool
}

func newFlags(r *request, stdout, stderr io.Writer) *flags.Set {
	set := flags.New("salt-cloud", synopsis, config.Master, stdout, stderr)
	choose := func(flag, do string) { r.chosen, r.order.Do = append(r.chosen, "--"+flag), do }
	plain := func(flag, short, do, usage string) {
		set.BoolFuncP(flag, short, usage, func(string) error { choose(flag, do); return nil })
	}
	taking := func(flag, short, do string, argument *string, usage string) {
		set.FuncP(flag, short, usage, func(text string) error { choose(flag, do); *argument = text; return nil })
	}
	option := func(flag, short, name string, v value.Value, usage string) {
		set.BoolFuncP(flag, short, usage, func(string) error { r.machines.Set(name, v); return nil })
	}
	set.StringVarP(&r.order.Profile, "profile", "p", "", "create the named machines from `PROFILE`, or look for them where it puts them")
	set.StringVarP(&r.order.Map, "map", "m", "", "work on the machines of the map in `FILE`")
	set.BoolVarP(&r.order.Hard, "hard", "H", false, "also destroy the machines that the map does not list")
	plain("destroy", "d", "destroy", "destroy the machines, and remove their keys")
	taking("action", "a", "action", &r.order.Action, "do `ACTION` to the machines: start, stop, reboot or show_instance")
	taking("bootstrap", "b", "bootstrap", &r.host, "make a minion of `HOST`; an id and OPTION=VALUE words may follow")
	plain("install-script", "", "script", "accept a key for the named machine, and print the script that makes it a minion")
	plain("query", "Q", "list_nodes", "list the machines")
	plain("full-query", "F", "list_nodes_full", "list them in full")
	plain("select-query", "S", "list_nodes_select", "list the fields that query.selection names")
	plain("list-providers", "", "list_providers", "list the providers")
	for _, what := range []string{"profiles", "images", "sizes", "locations"} {
		taking("list-"+what, "", "list_"+what, &r.order.Provider, "list the "+what+" of `PROVIDER`, or of all")
	}
	set.BoolVarP(&r.parallel, "parallel", "P", false, "work on pool_size machines at a time")
	set.BoolVarP(&r.yes, "assume-yes", "y", false, "ask no question")
	set.FuncP("location", "L", "work in `LOCATION`", func(text string) error { r.machines.Set("location", text); return nil })
	set.Func("script-args", "take `ARGS` as the option script_args", func(text string) error { r.machines.Set("script_args", text); return nil })
	option("no-deploy", "", "deploy", false, "install no minion")
	option("keep-tmp", "k", "keep_tmp", true, "leave the installation's files on the machine")
	set.BoolVar(&r.fed, program.Flag, false, "")
	set.Lookup(program.Flag).Hidden = true
	set.Refuse("function", "f", "manage disks, networks and the like with the cloud's own tools")
	for _, flag := range [][2]string{{"update-bootstrap", "u"}, {"show-deploy-args", ""}} {
		set.Refuse(flag[0], flag[1], "it installs brine-minion, and runs no script of Salt's")
	}
	set.Refuse("set-password", "", "keep a password behind an sdb:// reference")
	set.AddOutput()
	return set
}

// complete takes the words that are no flags, and refuses what does not go together.
func (r *request) complete(words []string) error {
	o := &r.order
	if o.Names = words; o.Do == "" && (o.Profile != "" || o.Map != "") {
		o.Do = "create"
	}
	switch lists := strings.HasPrefix(o.Do, "list_"); {
	case len(r.chosen) > 1:
		return fmt.Errorf("%s do not go together", strings.Join(r.chosen, " and "))
	case o.Do == "":
		return errors.New("say what to do")
	case o.Profile != "" && (o.Map != "" || lists || o.Do == "bootstrap"):
		return errors.New("--profile goes only with the names of machines")
	case o.Hard && o.Do != "create":
		return errors.New("--hard goes only with a map that is being created")
	case o.Map != "" && (o.Do == "bootstrap" || lists && !strings.HasPrefix(o.Do, "list_nodes")):
		return fmt.Errorf("--map does not go with %s", r.chosen[0])
	case o.Do == "bootstrap":
		r.completeBootstrap(words)
	case o.Do == "script" && (len(words) != 1 || o.Profile+o.Map == ""):
		return errors.New("--install-script needs one name, and its profile or map")
	case lists && o.Map == "" && len(words) > 0:
		return fmt.Errorf("unexpected argument '%s'", words[0])
	case !lists && o.Map == "" && len(words) == 0:
		return errors.New("name the machines, or give a map")
	}
	if o.Do == "bootstrap" && len(o.Names) > 1 {
		return fmt.Errorf("unexpected argument '%s': write OPTION=VALUE", o.Names[1])
	}
	return nil
}

func (r *request) completeBootstrap(words []string) {
	o := &r.order
	o.Names, o.Options = nil, value.DictOf("ssh_host", r.host)
	for _, word := range words {
		if name, text, ok := strings.Cut(word, "="); !ok {
			o.Names = append(o.Names, word)
		} else if strings.HasSuffix(name, "password") {
			o.Options.Set(name, text)
		} else {
			o.Options.Set(name, args.Value(text))
		}
	}
	if o.Names == nil {
		o.Names = []string{r.host}
	}
}
