//go:build integration

package returners_test

import (
	"io"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

// mailServer wants TLS and a login, by PLAIN on one port and LOGIN on the other, and knows only the recipient ops.
const mailServer = `
import ssl, time
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

class Handler:
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address != "ops@example.com":
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        open("/run/message", "wb").write(envelope.content)
        return "250 OK"

tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("/run/cert", "/run/key")
for port, without in ((25, "LOGIN"), (587, "PLAIN")):
    Controller(Handler(), hostname="127.0.0.1", port=port, tls_context=tls, require_starttls=True, auth_required=True, data_size_limit=20000,
               auth_exclude_mechanism=[without], authenticator=lambda *a: AuthResult(success=a[4].password == b"pw", handled=False)).start()
open("/run/ready", "w")
time.sleep(600)
`

func TestMail(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	t.Setenv("SSL_CERT_FILE", "/run/cert")
	hosttest.Shell(t, `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /run/key -out /run/cert -subj /CN=mail -addext subjectAltName=IP:127.0.0.1
useradd -m mailer; gpg --homedir $(mkdir -m 700 ~mailer/.gnupg; echo ~mailer/.gnupg) --batch --passphrase '' --quick-gen-key ops@example.com future-default
/usr/bin/python3 -c '`+mailServer+"' >/run/mail.log 2>&1 & await test -e /run/ready")
	f := fleettest.New(t, "")
	f.Write("body.j2", "{{ fun }} on {{ id }}:\n.\n{{ return }}")
	send := func(more, text string) (subject, body, logged string) {
		os.Remove("/run/message")
		f.Configure("web1", "smtp: {"+more+"}\nsmtp.host: 127.0.0.1\nsmtp.tls: true\nsmtp.username: salt\nsmtp.password: pw\n"+
			"smtp.from: Salt <salt@example.com>\nsmtp.to: ops@example.com\nsmtp.subject: 'From {{ id }}'\nsmtp.fields: fun,return")
		logged = f.RunAt("web1", "", "salt-call", "--local", "test.echo", text, "--return", "smtp").Stderr
		file, err := os.Open("/run/message")
		if err != nil {
			return "", "", logged
		}
		defer file.Close()
		message, err := mail.ReadMessage(file)
		f.Check(err)
		subject, subjectErr := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
		content, err := io.ReadAll(quotedprintable.NewReader(message.Body))
		f.Check(subjectErr, err)
		return subject, string(content), logged
	}
	subject, body, logged := send("", "é {{ 1 + 1 }}\r\nBcc: x@example.com")
	expect(t, "the subject", subject+logged, "From web1 test.echo é {{ 1 + 1 }} Bcc: x@example.com")
	expectIn(t, body, "id: web1\r\nfunction: test.echo\r\n", "return: é {{ 1 + 1 }}")

	long := strings.Repeat("é", 1500)
	_, body, logged = send("port: 587, to: 'nobody@example.com, ops@example.com', template: "+f.Path("body.j2"), long)
	expect(t, "a template", strings.TrimSpace(body), "test.echo on web1:\r\n.\r\n"+long)
	expectIn(t, logged, "nobody@example.com: 550")

	_, body, _ = send("gpgowner: mailer", "sealed")
	f.Write("sealed.asc", body)
	expectIn(t, hosttest.Shell(t, "gpg --homedir ~mailer/.gnupg --decrypt "+f.Path("sealed.asc")), "return: sealed")

	_, _, logged = send("password: wrong", "x")
	expectIn(t, logged, "535", "will try again")
	if _, _, logged = send("", strings.Repeat("x", 30000)); !strings.Contains(logged, "552") || strings.Contains(logged, "will try again") {
		t.Errorf("a message past the server's limit: %s", logged)
	}
}
