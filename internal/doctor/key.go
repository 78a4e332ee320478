package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/pki"
)

// OwnKey checks the key pair called name, and returns it or nil. anew says what a new pair would take.
func (e *Exam) OwnKey(name, anew string) *pki.PublicKey {
	const subject = "own key"
	stem := filepath.Join(e.Opts.Text("pki_dir"), name)
	text, err := os.ReadFile(stem + ".pem")
	if errors.Is(err, fs.ErrNotExist) {
		e.Skip(subject, "there is no %s.pem yet; the daemon makes it when it starts", stem)
		return nil
	}
	if err != nil {
		e.Note(Failed, subject, e.accessCure(filepath.Dir(stem), err), "%v", err)
		return nil
	}
	private, err := pki.ParsePrivate(text)
	if err != nil {
		e.Note(Failed, subject, "restore it from a backup. Or delete it and "+stem+".pub, and "+anew, "%s.pem: %v", stem, err)
		return nil
	}
	if info, err := os.Stat(stem + ".pem"); err == nil && hasModes && info.Mode()&0o006 != 0 {
		e.Note(Failed, subject, "chmod 400 "+stem+".pem", "the private key is open to every user: its mode is %o", info.Mode().Perm())
	}
	if public, err := pki.ReadPublic(stem + ".pub"); !errors.Is(err, fs.ErrNotExist) && (err != nil || !public.Equal(private.Public())) {
		e.Note(Failed, subject, "delete it, and restart the daemon, which writes it again", "%s.pub is not the public half of %[1]s.pem, so it gives a wrong fingerprint", stem)
	}
	e.PassUnlessNoted(subject, "%s", e.Finger(private.Public()))
	return private.Public()
}

// Finger returns a key's fingerprint as salt-key shows it, or why there is none.
func (e *Exam) Finger(key *pki.PublicKey) string {
	finger, err := pki.Fingerprint(key.PEM(), e.Opts.Text("hash_type"))
	if err != nil {
		return err.Error()
	}
	return finger
}
