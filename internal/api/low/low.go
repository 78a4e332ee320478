// Package low reads Salt's "low data": one flat mapping that describes a job or a call of the
// master's. It is what the HTTP API is sent, and what Python's client classes send.
package low

import (
	"slices"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

func faultf(format string, parts ...any) error {
	return diag.Errorf(diag.Argument, diag.Pos{}, format, parts...)
}

// Read fills a tagged struct from the fields that it names. Its errors are of the kind diag.Argument.
func Read[T any](fields *value.Dict) (T, error) {
	var read T
	signature, known := bind.SignatureOf[T](), value.NewDict(0)
	for _, name := range fields.Names() {
		if field := fields.Get(name); field != nil && signature.Has(name) {
			known.Set(name, field)
		}
	}
	err := signature.Bind("the command", bind.Args{Keywords: known}, &read)
	return read, err
}

// Text returns a field as text, as JSON and YAML make a number of a password such as 1234.
func Text(fields *value.Dict, name string) string {
	if field := fields.Get(name); field != nil {
		return value.Str(field)
	}
	return ""
}

// Credentials returns the token or the password in a command, if it has either.
func Credentials(fields *value.Dict) (c client.Credentials, found bool) {
	if fields.Has("token") {
		return client.Credentials{Token: Text(fields, "token")}, true
	}
	return Password(fields), fields.Has("eauth")
}

// Password returns the fields of a login.
func Password(fields *value.Dict) client.Credentials {
	return client.Credentials{Backend: Text(fields, "eauth"), Username: Text(fields, "username"), Password: Text(fields, "password")}
}

type callFields struct {
	Function string        `arg:"fun,required"`
	Args     []value.Value `arg:"arg"`
	Kwargs   *value.Dict   `arg:"kwarg"`
}

// Call reads a call of a runner or wheel function. Its keywords may stand beside arg and kwarg.
func Call(kind jobs.Kind, fields *value.Dict) (client.Call, error) {
	f, err := Read[callFields](fields)
	if err != nil {
		return client.Call{}, err
	}
	if kind == jobs.Runner {
		f.Args = readWords(f.Args)
	}
	given := jobs.Unpack(f.Args, func(string) *value.Dict { return nil })
	given.Keywords.Update(f.Kwargs)
	for _, name := range fields.Names() {
		if !isEnvelope(name) {
			given.Keywords.Set(name, fields.Get(name))
		}
	}
	return client.Call{Function: f.Function, Args: given.Positional, Kwargs: given.Keywords}, nil
}

func isEnvelope(name string) bool {
	return slices.Contains([]string{
		"client", "fun", "arg", "kwarg", "token", "eauth", "username", "password", "timeout", "full_return", "print_event", "outcomes",
	}, name)
}

// readWords reads each text as a command line would.
func readWords(items []value.Value) (packed []value.Value) {
	for _, item := range items {
		if word, isText := item.(string); isText {
			packed = append(packed, jobs.Pack(args.Parse([]string{word}, nil)).Items...)
		} else {
			packed = append(packed, item)
		}
	}
	return packed
}
