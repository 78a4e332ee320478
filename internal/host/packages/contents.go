package packages

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

var errNoContents = errors.New("this is available only for dpkg, rpm and FreeBSD's pkg")

// Owner returns the package that a path belongs to, or "".
func Owner(ctx context.Context, kind Kind, path string) (string, error) {
	var args []string
	switch kind {
	case Apt:
		args = []string{"dpkg-query", "--search"}
	case Yum, Zypper:
		args = []string{"rpm", "--query", "--queryformat", "%{NAME}\n", "--file"}
	case Pkgng:
		args = []string{"pkg", "which", "-q"}
	default:
		return "", errNoContents
	}
	result, err := proc.Tool(append(args, "--", path)...).Run(ctx)
	for line := range strings.Lines(result.Stdout) {
		if result.Code == 0 && !strings.HasPrefix(line, "diversion ") && !strings.HasPrefix(line, "local diversion ") {
			name, _, _ := strings.Cut(strings.TrimSpace(line), ":")
			if cut := strings.LastIndexByte(name, '-'); kind == Pkgng && cut >= 0 { // it adds the version
				name = name[:cut]
			}
			return name, err
		}
	}
	return "", err
}

// Files returns the paths that a package has installed.
func Files(ctx context.Context, kind Kind, name string) ([]string, error) {
	var args []string
	switch kind {
	case Apt:
		args = []string{"dpkg-query", "--listfiles"}
	case Yum, Zypper:
		args = []string{"rpm", "--query", "--list"}
	case Pkgng:
		args = []string{"pkg", "query", "%Fp"}
	default:
		return nil, errNoContents
	}
	out, err := run(ctx, args, []string{name})
	return slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool { return !strings.HasPrefix(line, "/") }), err
}

// Describe returns the fields of an installed package that have a value, by Salt's names.
func Describe(ctx context.Context, kind Kind, name string) (map[string]string, error) {
	const separator = "\x1f"
	var args []string
	var fields string
	switch kind {
	case Apt:
		args = []string{"dpkg-query", "--show", "--showformat"}
		fields = "name=${Package} version=${Version} architecture=${Architecture} group=${Section} packager=${Maintainer} vendor=${Origin} " +
			"source=${source:Package} url=${Homepage} description=${Description} "
	case Yum, Zypper:
		args = []string{"rpm", "--query", "--queryformat"}
		fields = "name=%{NAME} version=%{VERSION} release=%{RELEASE} epoch=%{EPOCH} arch=%{ARCH} group=%{GROUP} packager=%{PACKAGER} vendor=%{VENDOR} " +
			"license=%{LICENSE} size=%{SIZE} source_rpm=%{SOURCERPM} url=%{URL} summary=%{SUMMARY} description=%{DESCRIPTION} "
	case Pkgng:
		args = []string{"pkg", "query"}
		fields = "name=%n version=%v origin=%o arch=%q packager=%m size=%sb url=%w summary=%c description=%e "
	default:
		return nil, errNoContents
	}
	out, err := run(ctx, append(args, strings.ReplaceAll(fields, " ", separator)), []string{name})
	described := map[string]string{}
	for field := range strings.SplitSeq(out, separator) {
		if key, text, _ := strings.Cut(field, "="); text != "" && text != "(none)" {
			described[key] = text
		}
	}
	return described, err
}

// Unneeded lists the packages that apt installed only for others that have gone.
func Unneeded(ctx context.Context) (names []string, _ error) {
	out, err := proc.Tool("apt-get", "--simulate", "autoremove").Output(ctx)
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) > 1 && (words[0] == "Remv" || words[0] == "Purg") {
			names = append(names, words[1])
		}
	}
	slices.Sort(names)
	return names, err
}
