package pki

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
)

// rotationRequest is the file in a master's cachedir that asks for a new shared AES key.
const rotationRequest = ".dfn"

// RequestRotation asks the master that uses cacheDir to replace the key that
// its minions share, so that one whose key was removed can read no more jobs.
func RequestRotation(cacheDir string) error {
	err := WriteFile(filepath.Join(cacheDir, rotationRequest), nil, 0o400)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a master makes a new key when it starts, or finds its cachedir gone
	}
	return err
}

// TakeRotationRequest reports whether a rotation was requested, and clears the request.
func TakeRotationRequest(cacheDir string) bool {
	return os.Remove(filepath.Join(cacheDir, rotationRequest)) == nil
}

// ClientKeyFile is the file in a master's cacheDir whose secret lets user publish jobs.
func ClientKeyFile(cacheDir, user string) string {
	return filepath.Join(cacheDir, "."+strings.ReplaceAll(user, `\`, "_")+"_key")
}

// CurrentUser names the user of this process, by number if it has no name.
func CurrentUser() string {
	uid := strconv.Itoa(os.Getuid())
	current, err := user.Current()
	if err == nil && os.Getuid() >= 0 && current.Uid != uid { // it remembers who we were before a change of user
		current, err = user.LookupId(uid)
	}
	if err != nil {
		return uid
	}
	return current.Username
}
