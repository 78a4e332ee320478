package win

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/powershell"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

// CertStore names a store of certificates.
type CertStore struct {
	Context string `arg:"context" default:"LocalMachine" doc:"LocalMachine, or CurrentUser for the minion's own account."`
	Store   string `arg:"store" default:"My" doc:"The store, such as Root or TrustedPublisher."`
}

func (s CertStore) String() string { return `Cert:\` + s.Context + `\` + s.Store }

// CertImport is a file whose certificate is to be in a store.
type CertImport struct {
	Name   string `arg:"name,required" doc:"The file: a salt:// URL or a path."`
	Format string `arg:"cert_format" default:"cer" doc:"cer for DER or PEM, or pfx for one with its key."`
	CertStore
	Exportable bool   `arg:"exportable" default:"true" doc:"Let the key be exported again."`
	Password   string `arg:"password" doc:"The password of a pfx."`
	Saltenv    string `arg:"saltenv" default:"base" doc:"Environment for salt:// files."`
}

// Certificate is one in a store or in a file.
type Certificate struct{ Thumbprint, Subject, SerialNumber string }

// The scripts use .NET's classes, so that a store's name is no path with wildcards, and no key is written to a file.
const (
	openStore = `$store = [Security.Cryptography.X509Certificates.X509Store]::new([string]$in.Store.Store, [Security.Cryptography.X509Certificates.StoreLocation]$in.Store.Context)
$access = if ($in.Write) { 'ReadWrite' } else { 'ReadOnly' }
if ($in.Store.Store -ne 'My') { $access += ', OpenExistingOnly' } # or a misspelt name would make a store
$store.Open([Security.Cryptography.X509Certificates.OpenFlags]$access)` + "\n"
	loadCertificate = `$cert = [Security.Cryptography.X509Certificates.X509Certificate2]::new([Convert]::FromBase64String($in.File), [string]$in.Password,
  [Security.Cryptography.X509Certificates.X509KeyStorageFlags]$in.Keeping)` + "\n"
	describeCertificates = ` | ForEach-Object { @{Thumbprint = $_.Thumbprint; Subject = $_.Subject; SerialNumber = $_.SerialNumber} }`
)

// Certificates lists a store's.
func (h Host) Certificates(ctx context.Context, store CertStore) ([]Certificate, error) {
	all, err := powershell.Ask[Certificate](ctx, h.Run, openStore+`$store.Certificates`+describeCertificates, powershell.Data{"Store": store})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", store, err)
	}
	return all, nil
}

// ReadCertificate returns the one in a file, and a function that imports it.
func (h Host) ReadCertificate(ctx context.Context, job *fn.Job, c CertImport) (*Certificate, func(context.Context) error, error) {
	if format := strings.ToLower(c.Format); format != "cer" && format != "pfx" {
		return nil, nil, fmt.Errorf("cert_format must be cer or pfx, not '%s'", c.Format)
	}
	data, err := h.Sources.Read(ctx, job, source.Ref{URL: c.Name, Saltenv: c.Saltenv})
	if err != nil {
		return nil, nil, err
	}
	keys := "UserKeySet"
	if strings.EqualFold(c.Context, "LocalMachine") {
		keys = "MachineKeySet"
	}
	cert, err := powershell.First[Certificate](ctx, h.Run, loadCertificate+`$cert`+describeCertificates+`; $cert.Reset()`,
		powershell.Data{"File": data, "Password": c.Password, "Keeping": keys})
	if err != nil {
		return nil, nil, fmt.Errorf("reading the certificate in %s: %w", c.Name, err)
	}
	if keys += ", PersistKeySet"; c.Exportable {
		keys += ", Exportable"
	}
	return cert, func(ctx context.Context) error {
		return powershell.Do(ctx, h.Run, openStore+loadCertificate+`$store.Add($cert)`,
			powershell.Data{"File": data, "Password": c.Password, "Keeping": keys, "Store": c.CertStore, "Write": true})
	}, nil
}

// CertRemoval is a certificate that is to go.
type CertRemoval struct {
	Thumbprint string `arg:"thumbprint,required" doc:"The certificate's SHA-1 digest."`
	CertStore
}

// RemoveCertificate takes one out of a store, if it is there.
func (h Host) RemoveCertificate(ctx context.Context, r CertRemoval) error {
	return powershell.Do(ctx, h.Run, openStore+`$store.Certificates | Where-Object { $_.Thumbprint -eq $in.Thumbprint } | ForEach-Object { $store.Remove($_) }`,
		powershell.Data{"Thumbprint": r.Thumbprint, "Store": r.CertStore, "Write": true})
}

func (h Host) certificateFunctions() []*fn.Function {
	doc := fn.Docs("win_pki")
	return []*fn.Function{
		returns("get_certs", h.getCertificates, doc("Describe a store's certificates, by their thumbprints.", "get_certs store=Root")),
		fn.Acting("import_cert", h.importCertificate, doc("Put a file's certificate in a store.", "import_cert salt://ca.cer store=Root")),
		succeeds("remove_cert", h.RemoveCertificate, doc("Take a certificate out of a store.", "remove_cert AB12CD store=Root")),
	}
}

func (h Host) getCertificates(ctx context.Context, store CertStore) (*value.Dict, error) {
	all, err := h.Certificates(ctx, store)
	described := &value.Dict{}
	for _, c := range all {
		described.Set(c.Thumbprint, value.DictOf("serialnumber", c.SerialNumber, "subject", c.Subject, "thumbprint", c.Thumbprint))
	}
	return described, err
}

func (h Host) importCertificate(ctx context.Context, job *fn.Job, c CertImport) (bool, error) {
	_, add, err := h.ReadCertificate(ctx, job, c)
	if err != nil {
		return false, err
	}
	return true, add(ctx)
}
