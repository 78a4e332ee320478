package minion

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/host/dacl"
	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/pki"
)

// setUp makes the minion's folder private, has Windows watch over the service, and records what the installer was told.
func setUp(argv []string, stdout io.Writer) error {
	set := pflag.NewFlagSet("brine-minion setup", pflag.ContinueOnError)
	set.SetOutput(stdout)
	master := set.String("master", "", "the master's `ADDRESS`, or several between commas")
	id := set.String("id", "", "the minion's `ID`")
	if err := set.Parse(argv); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	} else if set.NArg() > 0 {
		return fmt.Errorf("unexpected argument '%s'", set.Arg(0))
	}
	settings := map[string]any{}
	if strings.Contains(*master, ",") {
		settings["master"] = strings.FieldsFunc(*master, func(r rune) bool { return r == ',' || r == ' ' })
	} else if *master != "" {
		settings["master"] = *master
	}
	if *id != "" {
		if err := pki.CheckID(*id); err != nil {
			return err
		}
		settings["id"] = *id
	}
	root := config.SystemRoot()
	dropIns := filepath.Join(root, "conf", "minion.d")
	if err := claim(root); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(dropIns, 0o700), record(root), superviseService()); err != nil {
		return err
	}
	for option, setting := range settings { // a file for each, so that an upgrade that names one keeps the other
		text, _ := json.Marshal(setting) // texts always can be
		if err := draft.Write(filepath.Join(dropIns, option+".conf"), fmt.Appendf(nil, "%s: %s\r\n", option, text)); err != nil {
			return err
		}
	}
	return nil
}

// record names root in the registry, as Salt's installer does, so that the service finds it whatever its environment.
func record(root string) error {
	key := registry.Key{Hive: "HKEY_LOCAL_MACHINE", Path: `SOFTWARE\Salt Project\salt`}
	if contents, err := (registry.System{}).Read(key); err != nil || contents.Text("root_dir") != "" {
		return err
	}
	return registry.System{}.Set(key, registry.Value{Name: "root_dir", Type: "REG_SZ", Data: root})
}

// claim makes root private. Any user may create folders in ProgramData, and so might have left a configuration there.
func claim(root string) error {
	if err := pki.MakePrivateDir(root); err != nil {
		return err
	}
	check := func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		owner, err := dacl.Owner(path)
		if err == nil && !dacl.Trusted(owner) {
			err = fmt.Errorf("%s belongs to %s; look it over, then delete it or give it to Administrators", path, dacl.Name(owner))
		}
		return err
	}
	return errors.Join(check(filepath.Dir(root), nil, nil), filepath.WalkDir(root, check))
}
