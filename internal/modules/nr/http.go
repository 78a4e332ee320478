package nr

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/web"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

type httpArgs struct {
	Method  string      `arg:"method,required" doc:"get, head, options, post, put, patch or delete."`
	URL     string      `arg:"url" doc:"A path under the host's base_url, or a whole URL."`
	Headers *value.Dict `arg:"http_headers,keyword" doc:"The request's headers; a mapping given as headers means the same."`
	common
	Arguments *value.Dict `arg:",extra" doc:"data, json, params, verify, timeout and the like, as Python's requests has them."`
}

// withHTTPHeaders tells the two meanings of headers apart: a table's are a list.
func withHTTPHeaders(f *fn.Function) *fn.Function {
	return fn.Foreign(f.Declaration, func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
		if headers := args.Keywords.Dict("headers"); headers != nil {
			args.Keywords = args.Keywords.Clone()
			args.Keywords.Delete("headers")
			args.Keywords.Set("http_headers", headers)
		}
		return f.Call(ctx, job, args)
	})
}

func (m module) http(ctx context.Context, job *fn.Job, a httpArgs) (value.Value, error) {
	p := protocol[*web.Session]{
		function: "nr.http", connection: "http", task: "http_call", open: web.Open, calls: map[string]operation[*web.Session]{}, templates: []string{"data"},
	}
	for method := range strings.FieldsSeq("get head options post put patch delete") {
		p.calls[method] = httpCall(strings.ToUpper(method))
	}
	given := a.Arguments.Clone()
	if given.Set("url", a.URL); a.Headers != nil {
		given.Set("headers", a.Headers)
	}
	return p.run(ctx, m, job, a.common, strings.ToLower(a.Method), given)
}

// httpCall counts any write that succeeds as a change, since HTTP does not say.
func httpCall(method string) operation[*web.Session] {
	split := func(given *value.Dict) (link string, options *value.Dict) {
		options = given.Clone()
		options.Delete("url")
		return given.Text("url"), options
	}
	return operation[*web.Session]{
		writes: !web.Reads(method),
		check: func(_ string, given *value.Dict) error {
			_, options := split(given)
			return web.Check(options)
		},
		do: func(ctx context.Context, s *web.Session, given *value.Dict) (value.Value, device.Effect, error) {
			link, options := split(given)
			reply, err := s.Do(ctx, method, link, options)
			return reply, device.Effect{Changed: err == nil && !web.Reads(method)}, err
		},
	}
}
