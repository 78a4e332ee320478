package main

import (
	"bytes"
	"compress/gzip"
	"embed"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

//go:embed systemd launchd rc.d completion hooks logs install.sh
var assets embed.FS

// asset returns one of those files, with each @WORD@ replaced: the pairs are old and new.
func asset(name string, pairs ...string) []byte {
	text, err := assets.ReadFile(name)
	if err != nil {
		panic(err) // the names are constants
	}
	return []byte(strings.NewReplacer(pairs...).Replace(string(text)))
}

// A file is an entry of an archive or a package.
type file struct {
	path   string
	data   []byte
	mode   fs.FileMode
	link   string // what it is a symbolic link to
	config bool   // an upgrade keeps the user's changes
}

func plain(path string, data []byte) file { return file{path: path, data: data, mode: 0o644} }

func link(path, to string) file { return file{path: path, link: to, mode: 0o777} }

func (r *release) programFile(t target, name, path string) (file, error) {
	data, err := os.ReadFile(r.program(t, name))
	return file{path: path, data: data, mode: 0o755}, err
}

func pageFiles(dir string, pages map[string]string) (files []file) {
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		files = append(files, plain(dir+name+".1.gz", compressed([]byte(pages[name]))))
	}
	return files
}

// completionFiles go where each shell looks when a command is first completed.
func completionFiles(share string, commands ...string) []file {
	script := func(shell string) []byte {
		return asset("completion/brine."+shell, "@COMMANDS@", strings.Join(commands, " "))
	}
	zsh := "zsh/site-functions/_" + commands[0]
	files := []file{plain(share+zsh, script("zsh"))}
	for _, command := range commands {
		files = append(files, plain(share+"bash-completion/completions/"+command, script("bash")), plain(share+"fish/vendor_completions.d/"+command+".fish", script("fish")))
	}
	return files
}

func compressed(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // a buffer takes all
	w.Close()
	return packed.Bytes()
}
