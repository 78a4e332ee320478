package mount

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/modules/mount"
	"github.com/brine-project/brine/internal/value"
)

// comparisonArgs say how the declared options are held against those that the kernel shows.
type comparisonArgs struct {
	InvisibleOptions []string    `arg:"extra_mount_invisible_options" doc:"Options that the kernel does not show."`
	InvisibleKeys    []string    `arg:"extra_mount_invisible_keys" doc:"The same, for options with a value."`
	IgnoreFSKeys     *value.Dict `arg:"extra_mount_ignore_fs_keys" doc:"The same, in a list for each type of file system."`
	Translate        *value.Dict `arg:"extra_mount_translate_options" doc:"How the kernel spells some options."`
	HiddenOpts       []string    `arg:"hidden_opts" doc:"Like extra_mount_invisible_options."`
	BindCopyOpts     bool        `arg:"bind_mount_copy_active_opts" default:"true" doc:"Makes no difference: only the declared options are compared and recorded."`
}

// invisible reports whether an option is for mount(8) or its helpers, so that the kernel does not show it.
func (a comparisonArgs) invisible(option, fstype string) bool {
	key, _, _ := strings.Cut(option, "=")
	switch key {
	case "defaults", "auto", "noauto", "nofail", "nobootwait", "_netdev", "comment", "user", "users", "nouser", "owner", "group",
		"bind", "rbind", "loop", "remount", "shared", "rshared", "private", "rprivate", "slave", "rslave", "strictatime", "norelatime",
		"actimeo", "bg", "fg", "intr", "nointr", "soft", "retry", "port", "credentials", "password", "password2", "pass", "secret", "secretfile",
		"delay_connect", "reconnect", "nonempty", "transform_symlinks", "direct-io-mode", "backup-volfile-servers":
		return true
	}
	return strings.HasPrefix(strings.ToLower(key), "x-") || key == "size" && (fstype == "ramfs" || strings.HasSuffix(option, "%")) ||
		slices.Contains(a.InvisibleKeys, key) || slices.Contains(mount.Options(slices.Concat(a.InvisibleOptions, a.HiddenOpts)), option) ||
		value.Contains(value.Listed(a.IgnoreFSKeys.Get(fstype)), key)
}

// spelling gives an option in one form, whether a state or the kernel wrote it.
func (m module) spelling(ctx context.Context, option string) string {
	key, text, _ := strings.Cut(option, "=")
	switch key {
	case "tcp", "udp":
		return "proto=" + key
	case "nfsvers":
		return "vers=" + text
	case "mode":
		return "mode=" + strings.TrimLeft(text, "0")
	case "barrier":
		return cmp.Or(map[string]string{"0": "nobarrier", "1": "barrier"}[text], option)
	case "hidepid":
		return "hidepid=" + cmp.Or(map[string]string{"1": "noaccess", "2": "invisible", "4": "ptraceable"}[text], text)
	case "nr_inodes":
		return rounded(key, text, 1)
	case "size":
		return rounded(key, text, int64(os.Getpagesize()))
	case "uid":
		if user, _ := m.Host.Accounts.User(ctx, text); user != nil {
			return "uid=" + strconv.Itoa(user.UID)
		}
	case "gid":
		if group, _ := m.Host.Accounts.Group(ctx, text); group != nil {
			return "gid=" + strconv.Itoa(group.GID)
		}
	}
	return option
}

// rounded spells an amount such as 2G in plain digits, rounded up to a whole number of units.
func rounded(key, amount string, unit int64) string {
	digits, shift := amount, 0
	if at := strings.IndexAny(amount, "kmgtKMGT"); at >= 0 && at == len(amount)-1 {
		digits, shift = amount[:at], 10*(1+strings.Index("kmgt", strings.ToLower(amount[at:])))
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		amount = strconv.FormatInt((n<<shift+unit-1)/unit*unit, 10)
	}
	return key + "=" + amount
}

// holds reports whether an option is in force, given those that the kernel shows. It shows no defaults.
func holds(option string, shown []string) bool {
	starts := func(prefix string) bool {
		return slices.ContainsFunc(shown, func(have string) bool { return strings.HasPrefix(have, prefix) })
	}
	switch key, _, _ := strings.Cut(option, "="); {
	case option == "rw":
		return !slices.Contains(shown, "ro")
	case slices.Contains(shown, option) || key == "vers" && starts(option+"."):
		return true
	case option == "async":
		return !slices.Contains(shown, "sync")
	case slices.Contains([]string{"exec", "suid", "dev", "atime", "diratime", "symfollow", "acl", "user_xattr"}, option):
		return !slices.Contains(shown, "no"+option)
	case option == "nolazytime" || option == "nomand":
		return !slices.Contains(shown, strings.TrimPrefix(option, "no"))
	case option == "uid=0" || option == "gid=0" || option == "mode=1777":
		return !starts(key + "=")
	}
	return false
}

// drift lists the declared options that are not in force, and the dropped ones that still are.
func (m module) drift(ctx context.Context, a comparisonArgs, active *mount.Active, want mount.Entry, dropped []string) (drifted []string) {
	var shown []string
	for _, option := range slices.Concat(active.Options, active.SuperOptions) {
		shown = append(shown, m.spelling(ctx, option))
	}
	inForce := slices.Concat(shown, m.Defaults(active))
	for _, option := range want.Options {
		translated := option
		if a.Translate.Has(option) {
			translated = a.Translate.Text(option)
		}
		if !a.invisible(translated, want.Type) && !slices.Contains(active.Options, option) && !holds(m.spelling(ctx, translated), inForce) {
			drifted = append(drifted, option)
		}
	}
	for _, option := range dropped {
		if option != "rw" && option != "relatime" && !a.invisible(option, want.Type) && slices.Contains(shown, m.spelling(ctx, option)) {
			drifted = append(drifted, option)
		}
	}
	slices.Sort(drifted)
	return drifted
}
