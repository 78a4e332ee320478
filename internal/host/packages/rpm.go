package packages

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

// rpmVersionFormat asks rpm for a version, with its epoch if it has one.
const rpmVersionFormat = "%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}"

// rpm is the database under dnf, yum and zypper.
type rpm struct{}

func (rpm) Compare(a, b string) int { return CompareRPM(a, b) }

func (rpm) Canonical(name string) string {
	bare, architecture := cutArchitecture(name)
	if architecture == "noarch" || goArchitecture(architecture) == runtime.GOARCH {
		return bare
	}
	return name
}

// cutArchitecture splits "glibc.i686", but not "python3.11".
func cutArchitecture(name string) (bare, architecture string) {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && (name[dot+1:] == "noarch" || goArchitecture(name[dot+1:]) != "") {
		return name[:dot], name[dot+1:]
	}
	return name, ""
}

// goArchitecture returns Go's name for one of rpm's architectures, or "".
func goArchitecture(architecture string) string {
	switch architecture {
	case "x86_64", "x86_64_v2":
		return "amd64"
	case "i386", "i486", "i586", "i686":
		return "386"
	case "aarch64":
		return "arm64"
	case "armv6hl", "armv7hl", "armv7l":
		return "arm"
	case "ppc64", "ppc64le", "s390x", "riscv64":
		return architecture
	}
	return ""
}

func (r rpm) list(ctx context.Context, held []string) (Listing, error) {
	out, err := proc.Tool("rpm", "--query", "--all", "--nodigest", "--nosignature", "--queryformat", "%{NAME}.%{ARCH} "+rpmVersionFormat+`\n`).Output(ctx)
	listing := r.parseList(out)
	listing.markHeld(held)
	return listing, err
}

func (r rpm) parseList(text string) Listing {
	versions := map[string][]string{}
	for line := range strings.Lines(text) {
		if name, version, ok := strings.Cut(strings.TrimSpace(line), " "); ok && name != "gpg-pubkey.(none)" { // keys are not packages
			name = r.Canonical(name)
			versions[name] = append(versions[name], strings.TrimPrefix(version, "0:"))
		}
	}
	listing := make(Listing, len(versions))
	for name, all := range versions {
		slices.SortFunc(all, CompareRPM)
		listing[name] = Package{Version: strings.Join(all, ",")}
	}
	return listing
}

func (rpm) FileVersion(ctx context.Context, path string) (string, error) {
	out, err := run(ctx, []string{"rpm", "--query", "--nosignature", "--queryformat", rpmVersionFormat, "--package"}, []string{path})
	return strings.TrimPrefix(out, "0:"), err
}
