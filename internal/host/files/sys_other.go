//go:build !unix

package files

import (
	"errors"
	"os"
	"time"
)

var errPlatform = errors.New("managing files is not supported on this operating system")

func lstat(string) (Info, error)                  { return Info{}, errPlatform }
func openFile(string) (*os.File, error)           { return nil, errPlatform }
func openDir(string) (*os.File, error)            { return nil, errPlatform }
func readFile(string) ([]byte, error)             { return nil, errPlatform }
func replaceFile(Info, Content, Attrs) error      { return errPlatform }
func setAttrs(Info, Attrs) error                  { return errPlatform }
func makeDir(string, Attrs, Mode) error           { return errPlatform }
func makeLink(Info, string, Attrs) error          { return errPlatform }
func rename(string, string) error                 { return errPlatform }
func setTimes(string, time.Time, time.Time) error { return errPlatform }
func removeAll(string) error                      { return errPlatform }
func processUmask() Mode                          { return 0 }
func details(string) (Details, error)             { return Details{}, errPlatform }
func accessible(string, Mode) bool                { return false }
func makeHardLink(string, string) error           { return errPlatform }
