package config_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/config"
)

// An option that the table calls honoured, and that no code names, would be dropped in silence.
func TestEveryHonouredOptionIsRead(t *testing.T) {
	var code strings.Builder
	repository := os.DirFS("../..")
	err := fs.WalkDir(repository, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			var text []byte
			text, err = fs.ReadFile(repository, path)
			code.Write(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, role := range []config.Role{config.Master, config.Minion} {
		for option := range config.Options(role) {
			named := func(after string) bool { return strings.Contains(code.String(), `"`+option.Name+after) }
			if option.Support == config.Honoured && !named(`"`) && !named(",") {
				t.Errorf("nothing reads the %s's option %s", role, option.Name)
			}
		}
	}
}
