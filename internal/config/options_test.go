package config_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/config"
)

// source returns the Go code, without tests, under some paths of the repository.
func source(t *testing.T, roots ...string) string {
	var code strings.Builder
	repository := os.DirFS("../..")
	for _, root := range roots {
		err := fs.WalkDir(repository, root, func(path string, _ fs.DirEntry, err error) error {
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
	}
	return code.String()
}

// An option that the table calls honoured, and that no code names, would be dropped in silence.
func TestEveryHonouredOptionIsRead(t *testing.T) {
	// The options of a family are the defaults of a remote's or a host's settings, which are named without the prefix.
	byPrefix := map[string]string{
		"":            source(t, "."),
		"gitfs_":      source(t, "internal/fileserver/git/remote.go", "internal/fileserver/gitfs.go"),
		"git_pillar_": source(t, "internal/fileserver/git/remote.go", "internal/pillar/git.go"),
		"ssh_":        source(t, "internal/roster"),
	}
	isRead := func(option string) bool {
		for prefix, code := range byPrefix {
			if name, ok := strings.CutPrefix(option, prefix); ok && (strings.Contains(code, `"`+name+`"`) || strings.Contains(code, `"`+name+",")) {
				return true
			}
		}
		return false
	}
	for _, role := range []config.Role{config.Master, config.Minion, config.Proxy} {
		for option := range config.Options(role) {
			if option.Support == config.Honoured && !isRead(option.Name) {
				t.Errorf("nothing reads the %s's option %s", role, option.Name)
			}
		}
	}
}

func TestAnOptionThatIsNotHonouredHasAReason(t *testing.T) {
	for _, role := range []config.Role{config.Master, config.Minion, config.Proxy} {
		for option := range config.Options(role) {
			if option.Support != config.Honoured && option.Note == "" {
				t.Errorf("the %s's option %s is %s, and has no note", role, option.Name, option.Support)
			}
		}
	}
}
