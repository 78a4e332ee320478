package logging

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A logFile follows its name: once logrotate has moved the file away, it writes
// to a new one. Its handler serialises the writes.
type logFile struct {
	name     string
	rotation rotation
	file     *os.File
	opened   fs.FileInfo
}

// rotation is on when both its options are.
type rotation struct {
	MaxBytes int `arg:"log_rotate_max_bytes"`
	Backups  int `arg:"log_rotate_backup_count"`
}

// OpenFile opens a log that logrotate may move. The caller must not write to it concurrently.
func OpenFile(name string) (_ io.Writer, closeFile func(), _ error) {
	l, err := openLog(name, rotation{})
	if err != nil {
		return nil, nil, err
	}
	return l, l.close, nil
}

func openLog(name string, r rotation) (*logFile, error) {
	// The folders may be root_dir itself, which a daemon needs after it has given up root.
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return nil, err
	}
	l := &logFile{name: name, rotation: r}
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
	} else if r := l.rotation; r.MaxBytes > 0 && r.Backups > 0 && named.Size() > 0 && named.Size()+int64(len(line)) > int64(r.MaxBytes) {
		l.rotate()
	}
	return l.file.Write(line)
}

// rotate moves the file to NAME.1, and that to NAME.2. Where it fails, the log only grows.
func (l *logFile) rotate() {
	for n := l.rotation.Backups; n > 1; n-- {
		_ = os.Rename(fmt.Sprint(l.name, ".", n-1), fmt.Sprint(l.name, ".", n))
	}
	l.close() // Windows renames no open file
	_ = os.Rename(l.name, l.name+".1")
	_ = l.open()
}

func (l *logFile) close() { _ = l.file.Close() }
