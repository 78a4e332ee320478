package pkgrepo

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

const apkRepositories = "/etc/apk/repositories"

// apkList is the format of apk: a URL on each line, perhaps after a @tag.
type apkList struct{ Repos }

// apkAddress returns a line's repository, enabled or not, or "" for a remark.
func apkAddress(line string) string {
	address := strings.TrimRight(strings.TrimLeft(line, "# \t"), "/ \t\r")
	if words := strings.Fields(address); strings.Contains(address, "/") && (len(words) == 1 || len(words) == 2 && address[0] == '@') {
		return address
	}
	return ""
}

func describeAPK(line string) *value.Dict {
	return value.DictOf("uri", apkAddress(line), "enabled", !isRemark(line))
}

func (a apkList) list() (*value.Dict, error) {
	file, err := a.Host.Read(a.Host.Path(apkRepositories))
	byAddress := value.NewDict(len(file.Lines))
	for _, line := range file.Lines {
		if address := apkAddress(line); address != "" {
			byAddress.Set(address, describeAPK(line))
		}
	}
	return byAddress, err
}

// put makes lines stand for a repository.
func (a apkList) put(name string, lines ...string) (Edit, error) {
	file, err := a.Host.Read(a.Host.Path(apkRepositories))
	matches := func(line string) bool { return apkAddress(line) != "" && apkAddress(line) == apkAddress(name) }
	edit := Edit{Name: name}
	if i := slices.IndexFunc(file.Lines, matches); i >= 0 {
		edit.Before = describeAPK(file.Lines[i])
	}
	file.Put(matches, lines...)
	edit.Effects = file.Save()
	return edit, err
}

func (a apkList) define(_ context.Context, req Request) (Edit, error) {
	line := req.Name
	if apkAddress(line) == "" {
		return Edit{}, fmt.Errorf("'%s' is not the URL or the folder of a repository", line)
	}
	if !req.enabled() {
		line = "#" + line
	}
	edit, err := a.put(req.Name, line)
	edit.After = describeAPK(line)
	if req.KeyURL != "" && len(edit.Effects) > 0 {
		keyFile := a.Host.Path("/etc/apk/keys/" + path.Base(req.KeyURL)) // an index names its key by this
		edit.Effects = slices.Insert(edit.Effects, 0, a.Host.Change("keyring "+keyFile, true, func(ctx context.Context) error {
			key, err := a.download(ctx, req, req.KeyURL)
			if err != nil {
				return err
			}
			return a.writeKey(ctx, keyFile, key)
		}))
	}
	return edit, err
}

func (a apkList) remove(_ context.Context, req Request) (Edit, error) { return a.put(req.Name) }
