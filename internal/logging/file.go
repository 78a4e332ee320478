package logging

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/diag"
)

// A logFile follows its name: once logrotate has moved the file away, it writes
// to a new one. Its handler serialises the writes.
type logFile struct {
	name   string
	file   *os.File
	opened fs.FileInfo
}

func openLog(name string) (*logFile, error) {
	if strings.Contains(name, "://") {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "Brine cannot log to the address %s", name)
	}
	// The folders may be root_dir itself, which a daemon needs after it has given up root.
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return nil, err
	}
	l := &logFile{name: name}
	return l, l.open()
}

func (l *logFile) open() error {
	file, err := os.OpenFile(l.name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	l.close()
	l.file = file
	l.opened, err = file.Stat()
	return err
}

func (l *logFile) Write(line []byte) (int, error) {
	if named, err := os.Stat(l.name); err != nil || !os.SameFile(named, l.opened) {
		_ = l.open() // if it fails, the old file is better than none
	}
	return l.file.Write(line)
}

func (l *logFile) close() { _ = l.file.Close() }
