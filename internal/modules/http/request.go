package http

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

// Request holds the arguments that the functions and the states share.
type Request struct {
	Method     string        `arg:"method,keyword" default:"GET" doc:"The HTTP method."`
	Params     *value.Dict   `arg:"params,keyword" doc:"Added to the URL's query."`
	Data       value.Value   `arg:"data,keyword" doc:"The body: text, or a mapping to send as a form."`
	DataFile   string        `arg:"data_file,keyword" doc:"A local file that holds the body."`
	HeaderDict *value.Dict   `arg:"header_dict,keyword" doc:"Headers."`
	HeaderList []string      `arg:"header_list,keyword" doc:"Headers, each as 'Name: value'."`
	Username   string        `arg:"username,keyword" doc:"For basic authentication."`
	Password   string        `arg:"password,keyword" doc:"Likewise."`
	Agent      string        `arg:"agent,keyword" default:"Brine" doc:"The User-Agent."`
	VerifySSL  *bool         `arg:"verify_ssl,keyword" doc:"False accepts any certificate; by default the option verify_ssl."`
	CABundle   string        `arg:"ca_bundle,keyword" doc:"A file of authorities to trust, instead of the system's."`
	Cert       []string      `arg:"cert,keyword" doc:"A file with a client certificate and its key, or a list of two files."`
	Timeout    time.Duration `arg:"timeout,keyword" doc:"Seconds for one request; by default the option http_request_timeout."`
	RaiseError bool          `arg:"raise_error,keyword" default:"true" doc:"Take a status of 300 or more for an error."`
	Backend    string        `arg:"backend,keyword" doc:"Makes no difference."`
	HideFields value.Value   `arg:"hide_fields,keyword" doc:"Makes no difference: requests are never logged."`
	Decode     bool          `arg:"decode,keyword" doc:"Return the body as data too, under dict."`
	DecodeType string        `arg:"decode_type,keyword" default:"auto" doc:"json, yaml, plain, or auto to go by the Content-Type."`
	Headers    bool          `arg:"headers,keyword" doc:"Return the headers."`
	Text       bool          `arg:"text,keyword" doc:"Return the body under text too."`
	Test       bool          `arg:"test,keyword,unsupported"`
	unsupported
	Extra *value.Dict `arg:",extra"`
}

type unsupported struct {
	HeaderFile     value.Value `arg:"header_file,keyword,unsupported"`
	Auth           value.Value `arg:"auth,keyword,unsupported"`
	Cookies        value.Value `arg:"cookies,keyword,unsupported"`
	PersistSession value.Value `arg:"persist_session,keyword,unsupported"`
	DataRender     value.Value `arg:"data_render,keyword,unsupported"`
	HeaderRender   value.Value `arg:"header_render,keyword,unsupported"`
	TestURL        value.Value `arg:"test_url,keyword,unsupported"`
	Opts           value.Value `arg:"opts,keyword,unsupported"`
	TextOut        value.Value `arg:"text_out,keyword,unsupported"`
	HeadersOut     value.Value `arg:"headers_out,keyword,unsupported"`
	DecodeOut      value.Value `arg:"decode_out,keyword,unsupported"`
	Stream         value.Value `arg:"stream,keyword,unsupported"`
	Formdata       value.Value `arg:"formdata,keyword,unsupported"`
}

// Response is a server's answer.
type Response struct {
	Status int // 0 if there was none
	Header http.Header
	Body   string
	// Failure says why there was no answer or, under raise_error, that it was a bad one.
	Failure error
}

func form(fields *value.Dict) string {
	var pairs []string
	for name, v := range fields.All() {
		for _, item := range value.Listed(v) {
			pairs = append(pairs, url.QueryEscape(value.Str(name))+"="+url.QueryEscape(value.Str(item)))
		}
	}
	return strings.Join(pairs, "&")
}

func (r Request) body() (string, error) {
	if r.DataFile != "" {
		data, err := os.ReadFile(r.DataFile)
		return string(data), err
	}
	switch data := r.Data.(type) {
	case nil:
		return "", nil
	case *value.Dict:
		return form(data), nil
	case value.Bytes:
		return string(data), nil
	}
	return value.Str(r.Data), nil
}

func (r Request) build(ctx context.Context, address string) (*http.Request, error) {
	body, err := r.body()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(r.Method), address, strings.NewReader(body))
	if err != nil { // its own text would show any password
		return nil, fmt.Errorf("the URL or method is not valid: %w", cmp.Or(errors.Unwrap(err), err))
	}
	if r.Params.Len() > 0 {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+form(r.Params), "&")
	}
	if request.Header.Set("User-Agent", r.Agent); request.Method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if r.Username != "" {
		request.SetBasicAuth(r.Username, r.Password)
	}
	for name, text := range r.HeaderDict.All() {
		request.Header.Set(value.Str(name), value.Str(text))
	}
	for _, line := range r.HeaderList {
		name, text, _ := strings.Cut(line, ":")
		request.Header.Set(strings.TrimSpace(name), strings.TrimSpace(text))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

func (r Request) tls(opts *value.Dict) (*tls.Config, error) {
	var cert, key string
	if len(r.Cert) > 0 {
		cert, key = r.Cert[0], r.Cert[len(r.Cert)-1]
	}
	settings, err := certs.ClientTLS(cmp.Or(r.CABundle, opts.Text("ca_bundle")), cert, key)
	if err != nil {
		return nil, err
	}
	if settings.InsecureSkipVerify = opts.Get("verify_ssl") == false; r.VerifySSL != nil {
		settings.InsecureSkipVerify = !*r.VerifySSL
	}
	return settings, nil
}

// Send makes the request. An error means that it is faulty, so that trying again cannot help.
func (r Request) Send(ctx context.Context, job *fn.Job, address string) (Response, error) {
	const largest = 256 << 20 // the body is held in memory
	request, err := r.build(ctx, address)
	settings, tlsErr := r.tls(job.Opts())
	client, clientErr := source.WebClient(job.Opts(), settings)
	if err := cmp.Or(err, tlsErr, clientErr); err != nil {
		return Response{}, err
	}
	client.Timeout = cmp.Or(r.Timeout, client.Timeout)
	answer, err := client.Do(request)
	if err != nil {
		return Response{Failure: cmp.Or(errors.Unwrap(err), err)}, nil // without the URL, whose query may be secret
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, largest+1))
	if len(body) > largest {
		return Response{}, fmt.Errorf("the answer is larger than %d MiB; fetch it with file.managed", largest>>20)
	}
	if err == nil && r.RaiseError && answer.StatusCode >= 300 {
		err = fmt.Errorf("HTTP %d: %s", answer.StatusCode, http.StatusText(answer.StatusCode))
	}
	return Response{answer.StatusCode, answer.Header, string(body), err}, nil
}
