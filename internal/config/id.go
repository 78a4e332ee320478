package config

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

type idOptions struct {
	ID           string      `arg:"id"`
	RootDir      string      `arg:"root_dir"`
	Caching      bool        `arg:"minion_id_caching"`
	Lowercase    bool        `arg:"minion_id_lowercase"`
	RemoveDomain value.Value `arg:"minion_id_remove_domain"`
	AppendDomain string      `arg:"append_domain"`
}

func (o idOptions) cacheFile() string { return filepath.Join(o.RootDir, "etc", "salt", "minion_id") }

// identify settles the option id: as configured, as remembered, or from the host's name.
func identify(role Role, opts *value.Dict) error {
	var o idOptions
	err := bind.Decode(opts, &o)
	switch {
	case err != nil:
		return err
	case o.ID == "" && (role == Master || role == Console):
		opts.SetLazy("id", o.masterID) // most of a master's commands never read it, and must not wait for DNS
		return nil
	case o.ID == "":
		o.ID, err = o.rememberedOrGuessed()
	}
	opts.Put(value.Entry{Key: "id", Value: o.withDomain(o.ID), Pos: opts.Pos("id")})
	return err
}

func (o idOptions) withDomain(id string) string {
	if suffix := "." + o.AppendDomain; suffix != "." && !strings.HasSuffix(id, suffix) && !strings.HasSuffix(id, ".") {
		return id + suffix
	}
	return id
}

// masterID goes by the name of the minion beside the master, if this user may read that.
func (o idOptions) masterID() value.Value {
	o.Caching = true
	id, err := o.rememberedOrGuessed()
	if o.Caching = false; err != nil {
		id, _ = o.rememberedOrGuessed() // a host without a name still has the suffix
	}
	return o.withDomain(id) + "_master"
}

func (o idOptions) rememberedOrGuessed() (string, error) {
	if o.Caching {
		data, err := os.ReadFile(o.cacheFile())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		source, err := diag.NewSource(o.cacheFile(), data)
		if err != nil {
			return "", err
		}
		if id := strings.TrimSpace(source.Line(1)); id != "" && id != "localhost" {
			return id, nil
		}
	}
	id, err := qualifiedHostname()
	if o.Lowercase {
		id = strings.ToLower(id)
	}
	if domain, ok := o.RemoveDomain.(string); ok {
		id = strings.TrimSuffix(id, "."+domain)
	} else if value.Truthy(o.RemoveDomain) {
		id, _, _ = strings.Cut(id, ".")
	}
	return id, err
}

// RememberID keeps a minion's guessed id, so that it survives a change of host name.
func RememberID(opts *value.Dict) error {
	var o idOptions
	if err := bind.Decode(opts, &o); err != nil || !o.Caching || opts.Pos("id").Known() {
		return err
	}
	if _, err := os.Stat(o.cacheFile()); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(o.cacheFile()), 0o755); err != nil {
		return err
	}
	return os.WriteFile(o.cacheFile(), []byte(o.ID), 0o644)
}

func qualifiedHostname() (string, error) {
	host, err := os.Hostname()
	if err != nil || strings.Contains(host, ".") {
		return host, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	// A host that no resolver knows simply keeps its short name.
	addresses, _ := net.DefaultResolver.LookupHost(ctx, host)
	for _, address := range addresses {
		names, _ := net.DefaultResolver.LookupAddr(ctx, address)
		for _, name := range names {
			if name = strings.TrimSuffix(name, "."); strings.Contains(name, ".") && !strings.HasPrefix(name, "localhost") {
				return name, nil
			}
		}
	}
	return host, nil
}
