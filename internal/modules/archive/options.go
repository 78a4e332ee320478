package archive

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/archive"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Options are those of tar's and unzip's options that Brine understands.
type Options struct {
	Strip                 int
	Only, Exclude         []string
	KeepExisting          bool
	NoOwner, NoPermission bool
	NoZipModes            bool // ignore the modes in a zip file
	Given                 bool // there were options, so Salt would have run tar

	tarOnly string // one that chooses tar's compression, but would have unzip drop directories or convert text
}

// UnmarshalValue implements bind.Unmarshaler.
func (o *Options) UnmarshalValue(v value.Value) error {
	if !value.Truthy(v) {
		return nil
	}
	o.Given = true
	words, err := proc.Split(value.Str(v))
	for i := 0; i < len(words) && err == nil; i++ {
		name, argument, joined := strings.Cut(words[i], "=")
		if !joined && i+1 < len(words) && (name == "--exclude" || strings.HasPrefix(name, "--strip")) {
			i++
			argument = words[i]
		}
		switch {
		case strings.HasPrefix(name, "--"):
			err = o.long(name, argument)
		case strings.HasPrefix(name, "-") || i == 0:
			err = o.letters(strings.TrimPrefix(words[i], "-"))
		default:
			o.Only = append(o.Only, words[i])
		}
	}
	return err
}

func (o *Options) long(name, argument string) (err error) {
	switch name {
	case "--strip", "--strip-component", "--strip-components":
		if o.Strip, err = strconv.Atoi(argument); err != nil || o.Strip < 0 {
			return fmt.Errorf("must give %s a count, not '%s'", name, argument)
		}
	case "--exclude":
		o.Exclude = append(o.Exclude, argument)
	case "--skip-old-files", "--keep-old-files":
		o.KeepExisting = true
	case "--no-same-owner":
		o.NoOwner = true
	case "--no-same-permissions":
		o.NoPermission = true
	case "--extract", "--verbose", "--gzip", "--gunzip", "--ungzip", "--bzip2", "--xz", "--zstd", "--auto-compress",
		"--overwrite", "--wildcards", "--same-owner", "--same-permissions", "--preserve-permissions": // what happens anyway
	default:
		return unsupported(name)
	}
	return nil
}

func (o *Options) letters(letters string) error {
	for _, letter := range letters {
		switch {
		case letter == 'k' || letter == 'n':
			o.KeepExisting = true
		case letter == 'o': // to unzip it means overwrite, and a zip file has no owners
			o.NoOwner = true
		case letter == 'j' || letter == 'a':
			o.tarOnly = "-" + string(letter)
		case !strings.ContainsRune("xvfzJpq", letter):
			return unsupported("-" + string(letter))
		}
	}
	return nil
}

func unsupported(option string) error {
	return fmt.Errorf("cannot hold %s, as Brine unpacks archives itself; it knows --strip-components, --exclude, "+
		"--no-same-owner, --no-same-permissions, --skip-old-files, the choice of compression and names of members", option)
}

// Attrs returns what gives each member its owner and mode: those that the
// archive records, as far as this process may set them, under any owner that is asked for.
func (o Options) Attrs(ctx context.Context, db *accounts.DB, owner files.Attrs) func(archive.Member) files.Attrs {
	return func(m archive.Member) (attrs files.Attrs) {
		if m.Mode.Perm() != 0 && !o.NoZipModes || m.Owner != nil {
			attrs.Mode = new(files.ModeOf(m.Mode))
			if o.NoPermission {
				*attrs.Mode &= files.DefaultMode(ctx, files.Dir)
			}
		}
		if m.Owner != nil && !o.NoOwner && os.Geteuid() == 0 {
			attrs.UID, attrs.GID = &m.Owner.Uid, &m.Owner.Gid
			// Where a name is unknown here, the number stands.
			if user, _ := db.User(ctx, cmp.Or(m.Owner.Uname, strconv.Itoa(m.Owner.Uid))); user != nil {
				attrs.UID = &user.UID
			}
			if group, _ := db.Group(ctx, cmp.Or(m.Owner.Gname, strconv.Itoa(m.Owner.Gid))); group != nil {
				attrs.GID = &group.GID
			}
		}
		attrs.UID, attrs.GID = cmp.Or(owner.UID, attrs.UID), cmp.Or(owner.GID, attrs.GID)
		return attrs
	}
}

// Trim is an argument that bounds a list of names: a count, or True for 100.
type Trim int

// UnmarshalValue implements bind.Unmarshaler.
func (t *Trim) UnmarshalValue(v value.Value) error {
	n, err := strconv.Atoi(value.Str(v))
	switch {
	case v == true:
		n = 100
	case value.Truthy(v) && (err != nil || n < 0):
		return fmt.Errorf("must be True, False or a count, not %s", value.Repr(v))
	}
	*t = Trim(n)
	return nil
}

// Names returns the first members' names.
func (t Trim) Names(members []archive.Member) []string {
	if t > 0 {
		members = members[:min(int(t), len(members))]
	}
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return names
}
