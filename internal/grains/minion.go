package grains

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
)

// minion describes this process and its configuration.
func (c *collector) minion() {
	id := value.Str(cmp.Or[value.Value](c.opts.Get("id"), ""))
	c.Set("id", id)
	c.SetLazy("server_id", func() value.Value {
		digest := sha256.Sum256([]byte(id))
		return int(binary.BigEndian.Uint32(digest[len(digest)-4:]) & math.MaxInt32)
	})
	c.Set("master", value.Copy(c.opts.Get("master")))
	c.setText("append_domain", c.opts.Text("append_domain"))
	if c.enabled("grain_opts", false) {
		c.Set("opts", c.opts.Copy())
	}
	c.Set("brineversion", version.Brine)
	c.Set("saltversion", version.Salt)
	c.Set("saltversioninfo", value.NewList(version.SaltMajor, version.SaltMinor))
	c.SetLazy("saltpath", func() value.Value {
		program, _ := os.Executable()
		return filepath.Dir(program)
	})
	// Trees read this to learn which Python's methods a template may call.
	c.Set("pythonversion", value.NewList(3, 10, 0, "final", 0))
	c.SetLazy("pythonexecutable", func() value.Value { return proc.Which(context.Background(), "python3") })
	c.process()
}

func (c *collector) process() {
	uid, gid := os.Geteuid(), os.Getegid()
	c.Set("pid", os.Getpid())
	c.Set("uid", uid)
	c.Set("gid", gid)
	c.SetLazy("username", func() value.Value {
		name, _ := accounts.New(c.root+"/etc").UserName(context.Background(), uid)
		return name
	})
	c.SetLazy("groupname", func() value.Value {
		name, _ := accounts.New(c.root+"/etc").GroupName(context.Background(), gid)
		return name
	})
	c.SetLazy("cwd", func() value.Value {
		dir, _ := os.Getwd()
		return dir
	})
	path := strings.TrimSpace(os.Getenv("PATH"))
	c.Set("path", path)
	c.Set("systempath", value.Strings(filepath.SplitList(path)))
	c.Set("shell", cmp.Or(os.Getenv("SHELL"), "/bin/sh"))
	c.SetLazy("locale_info", localeInfo)
}

func localeInfo() value.Value {
	locale, _, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "C"), "@")
	language, encoding, _ := strings.Cut(locale, ".")
	if language == "C" || language == "POSIX" {
		language = "en_US" // as Python reports it
	}
	if encoding == "" || strings.EqualFold(encoding, "utf8") {
		encoding = "UTF-8"
	}
	zone, _ := time.Now().Zone()
	return value.DictOf("defaultlanguage", language, "defaultencoding", encoding, "detectedencoding", "utf-8", "timezone", zone)
}
