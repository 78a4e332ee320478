// Package bootstrap turns a machine into a minion. One shell script does it, whether SSH, cloud-init or an installer runs that.
package bootstrap

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"os"
	"path"
	"strings"

	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

//go:embed install.sh
var installer string

// unit is the packages'. They are made by another module, from which nothing can be embedded.
//
//go:generate cp ../../../packaging/systemd/brine-minion.service .
//go:embed brine-minion.service
var unit []byte

// Extras are the options that add to what the script does.
type Extras struct {
	Files      *value.Dict `arg:"file_map"`
	SigningKey string      `arg:"master_sign_pub_file"`
	Before     []string    `arg:"preflight_cmds"`
	After      []string    `arg:"inline_script"`
}

// CheckFiles finds out whether the files that the script is to carry can be read.
func (x Extras) CheckFiles(settings *value.Dict) error {
	for _, name := range x.Files.Names() {
		if _, err := os.ReadFile(name); err != nil {
			return driver.Wrong(settings, "file_map", "names a file that cannot be read: %v", err)
		}
	}
	if _, err := os.ReadFile(x.SigningKey); err != nil && x.SigningKey != "" {
		return driver.Wrong(settings, "master_sign_pub_file", "names a file that cannot be read: %v", err)
	}
	return nil
}

// A Minion is what a machine is to become.
type Minion struct {
	Extras
	Config, Grains *value.Dict
	// KeyDir has its key pair.
	KeyDir string
}

// Script returns a script that downloads one of the builds from the folder at url. It holds the minion's private key.
func (m Minion) Script(builds []Build, url string) (string, error) {
	return m.script(builds, "download "+proc.Quote(strings.TrimSuffix(url, "/")+"/")+`"$build" "$1"`)
}

// script takes the command that puts the program at $1.
func (m Minion) script(builds []Build, fetch string) (string, error) {
	var s strings.Builder
	fmt.Fprintf(&s, "#!/bin/sh\n%s\npidfile=%s\nfetch() { %s; }\n", installer, proc.Quote(m.place("pidfile", "/var/run/salt-minion.pid")), fetch)
	s.WriteString("choose_build() {\n\tcase $1 in\n")
	for _, b := range builds {
		sum, err := b.sum()
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&s, "\t'%s') build=%s sum=%s ;;\n", strings.Join(b.unames, "' | '"), b.name, sum)
	}
	s.WriteString("\t*) return 1 ;;\n\tesac\n}\n")
	fmt.Fprintf(&s, "write_unit() {\n%s}\n", putCommand(`"$1"`, "644", unit))
	writeCommands(&s, "before", m.Before)
	writeCommands(&s, "after", m.After)
	err := m.writeFiles(&s)
	return s.String() + `main "$@"` + "\n", err
}

func writeCommands(s *strings.Builder, function string, commands []string) {
	fmt.Fprintf(s, "%s() {\n\t:\n", function)
	for i, command := range commands {
		fmt.Fprintf(s, "\tsh -c %s </dev/null || fail \"command %d %s the installation ended with status $?\"\n", proc.Quote(command), i+1, function)
	}
	s.WriteString("}\n")
}

// place returns where the minion will have the path that an option holds.
func (m Minion) place(option, usual string) string {
	return path.Join(m.Config.Text("root_dir"), cmp.Or(m.Config.Text(option), usual))
}

// putCommand takes the file's path as a word of the shell's.
func putCommand(word, mode string, data []byte) string {
	return fmt.Sprintf("\tput %s %s <<-END_OF_FILE\n\t%s\n\tEND_OF_FILE\n", word, mode, base64.StdEncoding.EncodeToString(data))
}

func (m Minion) writeFiles(s *strings.Builder) (failure error) {
	put := func(to, mode string, data []byte, err error) {
		failure = cmp.Or(failure, err)
		s.WriteString(putCommand(proc.Quote(to), mode, data))
	}
	copyFile := func(from, to, mode string) {
		data, err := os.ReadFile(from)
		put(to, mode, data, err)
	}
	dump := func(to string, data *value.Dict) {
		text, err := yaml.Dump(data, yaml.Style{Flow: yaml.FlowNever, AllowUnicode: true})
		put(to, "640", []byte(text), err)
	}
	keys := m.place("pki_dir", "/etc/salt/pki/minion")
	fmt.Fprintf(s, "write_files() {\n\tmkdir -p %[1]s\n\tchmod 700 %[1]s\n\trm -f %[1]s/%s\n", proc.Quote(keys), pki.KnownMaster)
	dump("/etc/salt/minion", m.Config)
	if m.Grains.Len() > 0 {
		dump("/etc/salt/grains", m.Grains)
	}
	copyFile(path.Join(m.KeyDir, "minion.pem"), keys+"/minion.pem", "400")
	copyFile(path.Join(m.KeyDir, "minion.pub"), keys+"/minion.pub", "644")
	if m.SigningKey != "" {
		copyFile(m.SigningKey, keys+"/master_sign.pub", "644")
	}
	for from, to := range m.Files.All() {
		info, err := os.Stat(value.Str(from))
		if err != nil {
			return err
		}
		copyFile(value.Str(from), value.Str(to), fmt.Sprintf("%o", info.Mode().Perm()))
	}
	s.WriteString("}\n")
	return failure
}

// UserData has cloud-init run the script, after whatever the user's own data asks for.
func UserData(own, script string) (string, error) {
	if own == "" {
		return script, nil
	}
	var body strings.Builder
	parts := multipart.NewWriter(&body)
	err := parts.SetBoundary("brine-cloud-user-data") // a random one would make a repeated request differ
	fmt.Fprintf(&body, "Content-Type: multipart/mixed; boundary=%s\nMIME-Version: 1.0\n\n", parts.Boundary())
	for _, text := range []string{own, script} {
		// Cloud-init tells what a plain part is from its first line.
		part, failure := parts.CreatePart(textproto.MIMEHeader{"Content-Type": {"text/plain; charset=utf-8"}, "Content-Transfer-Encoding": {"base64"}})
		if err = cmp.Or(err, failure); err == nil {
			_, err = fmt.Fprint(part, base64.StdEncoding.EncodeToString([]byte(text)))
		}
	}
	err = cmp.Or(err, parts.Close())
	return body.String(), err
}
