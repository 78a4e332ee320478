package remote

import (
	"cmp"
	"time"

	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file has the messages as they travel. Fields may be added, and none may change: either end may be the newer.

// A codec packs what comes from minions by itself, as that may already be nested as deeply as a message can be. It keeps the first error.
type codec struct{ err error }

func (c *codec) pack(v value.Value) value.Value {
	packed, err := wire.Marshal(v)
	c.err = cmp.Or(c.err, err)
	return value.Bytes(packed)
}

func (c *codec) unpack(packed value.Value) value.Value {
	v, err := wire.Unmarshal(wire.Binary(packed))
	c.err = cmp.Or(c.err, err)
	return v
}

func listOf[T any](items []T, fields func(T) *value.Dict) *value.List {
	list := value.NewList()
	for _, item := range items {
		list.Append(fields(item))
	}
	return list
}

func each[T any](list value.Value, read func(*value.Dict) T) (items []T) {
	for _, item := range value.Listed(list) {
		fields, _ := item.(*value.Dict)
		items = append(items, read(fields))
	}
	return items
}

func micros(t time.Time) value.Value {
	if t.IsZero() {
		return nil
	}
	return int(t.UnixMicro())
}

func timeOf(v value.Value) time.Time {
	if micros, ok := v.(int); ok {
		return time.UnixMicro(int64(micros)).UTC()
	}
	return time.Time{}
}

func helloFields(h uplink.Hello) *value.Dict {
	return value.DictOf("journal", h.Journal, "version", h.Version, "brine", h.Brine, "nodegroups", h.Nodegroups.Clone())
}

func helloOf(d *value.Dict) uplink.Hello {
	return uplink.Hello{Journal: d.Text("journal"), Version: d.Text("version"), Brine: d.Get("brine") == true, Nodegroups: d.Dict("nodegroups")}
}

func welcomeFields(w uplink.Welcome) *value.Dict {
	return value.DictOf("cursor", micros(w.Cursor), "minions", value.From(w.Minions))
}

func welcomeOf(d *value.Dict) uplink.Welcome {
	w := uplink.Welcome{Cursor: timeOf(d.Get("cursor")), Minions: map[string]string{}}
	for id, digest := range d.Dict("minions").All() {
		w.Minions[value.Str(id)] = value.Str(digest)
	}
	return w
}

func (c *codec) pageFields(p store.Page) *value.Dict {
	return value.DictOf("at", micros(p.At), "master", p.Master, "events", listOf(p.Events, func(e store.Event) *value.Dict {
		return value.DictOf("at", micros(e.At), "tag", e.Tag, "data", c.pack(e.Data))
	}))
}

func (c *codec) pageOf(d *value.Dict) store.Page {
	return store.Page{At: timeOf(d.Get("at")), Master: d.Text("master"), Events: each(d.Get("events"), func(e *value.Dict) store.Event {
		data, _ := c.unpack(e.Get("data")).(*value.Dict)
		return store.Event{At: timeOf(e.Get("at")), Tag: e.Text("tag"), Data: data}
	})}
}

func (c *codec) minionFields(m uplink.Minion) *value.Dict {
	d := value.DictOf("id", m.ID, "key", m.Key, "fingerprint", m.Fingerprint, "last_seen", micros(m.LastSeen), "digest", m.Digest)
	if m.Connected != nil {
		d.Set("connected", *m.Connected)
	}
	if m.Grains != nil {
		d.Set("grains", c.pack(m.Grains))
	}
	return d
}

func (c *codec) minionOf(d *value.Dict) uplink.Minion {
	m := uplink.Minion{ID: d.Text("id"), Key: d.Text("key"), Fingerprint: d.Text("fingerprint"), LastSeen: timeOf(d.Get("last_seen")), Digest: d.Text("digest")}
	if connected, known := d.Get("connected").(bool); known {
		m.Connected = &connected
	}
	if d.Has("grains") {
		m.Grains, _ = c.unpack(d.Get("grains")).(*value.Dict)
	}
	return m
}

func commandFields(c uplink.Command) *value.Dict {
	return value.DictOf(
		"jid", c.JID, "kind", string(c.Kind), "user", c.User, "tgt", c.Target, "tgt_type", c.TargetType,
		"fun", c.Function, "arg", value.NewList(c.Args...), "kwarg", c.Kwargs.Clone(), "expires", micros(c.Expires),
	)
}

func commandOf(d *value.Dict) uplink.Command {
	return uplink.Command{
		JID: d.Text("jid"), Kind: uplink.Kind(d.Text("kind")), User: d.Text("user"), Target: d.Text("tgt"), TargetType: d.Text("tgt_type"),
		Function: d.Text("fun"), Args: value.Listed(d.Get("arg")), Kwargs: d.Dict("kwarg"), Expires: timeOf(d.Get("expires")),
	}
}

func (c *codec) answerFields(a uplink.Answer) *value.Dict {
	return value.DictOf("jid", a.JID, "minions", value.Strings(a.Minions), "result", c.pack(a.Result), "success", a.Success, "error", a.Error)
}

func (c *codec) answerOf(d *value.Dict) uplink.Answer {
	return uplink.Answer{
		JID: d.Text("jid"), Minions: wire.Texts(d.Get("minions")), Result: c.unpack(d.Get("result")), Success: d.Get("success") == true, Error: d.Text("error"),
	}
}

func contentFields(c uplink.Content) *value.Dict {
	file := func(f uplink.File) *value.Dict {
		return value.DictOf("saltenv", f.Saltenv, "path", f.Path, "digest", f.Digest)
	}
	target := func(t uplink.Target) *value.Dict { return value.DictOf("tgt", t.Expression, "tgt_type", t.Type) }
	pillar := func(p uplink.Pillar) *value.Dict {
		return value.DictOf("name", p.Name, "data", p.Data.Clone(), "targets", listOf(p.Targets, target))
	}
	return value.DictOf("version", c.Version, "files", listOf(c.Files, file), "pillars", listOf(c.Pillars, pillar))
}

func contentOf(d *value.Dict) uplink.Content {
	file := func(f *value.Dict) uplink.File {
		return uplink.File{Saltenv: f.Text("saltenv"), Path: f.Text("path"), Digest: f.Text("digest")}
	}
	target := func(t *value.Dict) uplink.Target {
		return uplink.Target{Expression: t.Text("tgt"), Type: t.Text("tgt_type")}
	}
	pillar := func(p *value.Dict) uplink.Pillar {
		return uplink.Pillar{Name: p.Text("name"), Data: p.Dict("data"), Targets: each(p.Get("targets"), target)}
	}
	return uplink.Content{Version: d.Text("version"), Files: each(d.Get("files"), file), Pillars: each(d.Get("pillars"), pillar)}
}
