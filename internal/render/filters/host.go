package filters

import (
	"bytes"
	"encoding/hex"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

// hostFilters look at the machine that renders the template, or out from it.
func hostFilters() table {
	return table{
		"dns_check":    py.Def("port safe ipv6", checkDNS),
		"file_hashsum": py.Def("form chunk_size", hashFile),
		"get_uid":      py.Def("", userID),
		"http_query":   py.Def("* **", httpQuery),
		"is_bin_file":  py.Def("", isBinaryFile),
		"is_empty":     py.Def("", isEmptyFile),
		"is_text_file": py.Def("blocksize", isTextFile),
		"list_files":   py.Def("", listFiles),
		"which":        py.Def("", which),
	}
}

// stepsPerSystemCall makes a loop over these filters meet the limit on steps in a like time.
const stepsPerSystemCall = 200

func selfPath(c *py.Call) string {
	c.Step(stepsPerSystemCall)
	return c.SelfText()
}

func which(c *py.Call) py.Value {
	if !py.Truth(c.Self) {
		return nil
	}
	if found := proc.Which(c.Context, selfPath(c)); found != "" {
		return found
	}
	return nil
}

func userID(c *py.Call) py.Value {
	if c.Self == nil {
		return os.Geteuid()
	}
	c.Step(stepsPerSystemCall)
	info, _ := py.Must(jobOf(c).Call(c.Context, "user.info", bind.Positional(c.SelfText()))).(*value.Dict)
	return info.Get("uid")
}

func httpQuery(c *py.Call) py.Value {
	args := bind.Args{
		Positional: c.Export(append(value.Tuple{c.Self}, c.Rest...)).(value.Tuple),
		Keywords:   c.Export(c.Extra.Clone()).(*value.Dict),
	}
	return py.Must(jobOf(c).Call(c.Context, "http.query", args))
}

func isEmptyFile(c *py.Call) py.Value {
	info, err := os.Stat(selfPath(c))
	return err == nil && info.Size() == 0
}

// openRegular refuses devices and pipes, which could be read without end.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, py.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

func hashFile(c *py.Call) py.Value {
	h := hasher(c.TextOr(0, "sha256"))
	file := py.Must(openRegular(selfPath(c)))
	defer file.Close()
	py.Must(io.Copy(h, file))
	return hex.EncodeToString(h.Sum(nil))
}

func startOfFile(c *py.Call, size int) ([]byte, bool) {
	c.Alloc(max(size, 0))
	file, err := openRegular(selfPath(c))
	if err != nil {
		return nil, false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(size)))
	return start, err == nil
}

// mostlyPlain reports whether at most 30% of data is other than printable ASCII and the usual controls.
func mostlyPlain(data []byte) bool {
	odd := 0
	for _, b := range data {
		if (b < ' ' || b > '~') && strings.IndexByte("\n\r\t\f\b", b) < 0 {
			odd++
		}
	}
	return 10*odd <= 3*len(data)
}

func isTextFile(c *py.Call) py.Value {
	start, ok := startOfFile(c, c.IntOr(0, 512))
	return ok && !bytes.Contains(start, []byte{0}) && (utf8.Valid(start) || mostlyPlain(start))
}

func isBinaryFile(c *py.Call) py.Value {
	start, ok := startOfFile(c, 2048)
	return ok && (bytes.Contains(start, []byte{0}) || !utf8.Valid(start) || !mostlyPlain(start))
}

// listFiles gives the folder and all that is under it, as far as it can be read.
func listFiles(c *py.Call) py.Value {
	root := selfPath(c)
	found := []py.Value{root}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, unreadable error) error {
		if c.Alloc(len(root) + len(path)); path != "." && unreadable == nil {
			found = c.Append(found, filepath.Join(root, path))
		}
		return nil
	})
	return py.Must(value.NewList(found...), err)
}

// checkDNS resolves a name, and returns the first address that accepts a connection, or else the first of all.
func checkDNS(c *py.Call) py.Value {
	const patience = 2 * time.Second
	network := "ip"
	if family := c.Or(2, nil); family != nil && !py.Truth(family) {
		network = "ip4"
	}
	addresses, err := net.DefaultResolver.LookupNetIP(c.Context, network, selfPath(c))
	if err != nil {
		py.Raise("dns_check: %w", err)
	}
	dialer := net.Dialer{Timeout: patience}
	for _, address := range addresses {
		if conn, err := dialer.DialContext(c.Context, "tcp", net.JoinHostPort(address.Unmap().String(), c.Str(c.Arg(0)))); err == nil {
			conn.Close()
			return bracketed(address.Unmap().String())
		}
	}
	return bracketed(addresses[0].Unmap().String())
}
