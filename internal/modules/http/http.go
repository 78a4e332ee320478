// Package http is the execution module that makes web requests.
package http

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// New returns the module's functions.
func New() []*fn.Function {
	return []*fn.Function{
		fn.Acting("query", query, fn.Doc{Summary: "Make a request, and return its body or its error.", Example: "salt '*' http.query http://localhost/health status=True"}),
		fn.Acting("wait_for_successful_query", waitForQuery, fn.Doc{Summary: "Repeat http.query until it has no error.", Example: "salt '*' http.wait_for_successful_query http://localhost/health wait_for=60"}),
	}
}

type queryArgs struct {
	URL    string `arg:"url,required" doc:"The address."`
	Status bool   `arg:"status,keyword" doc:"Return the status."`
	Request
}

type waitArgs struct {
	queryArgs
	WaitFor  time.Duration `arg:"wait_for" default:"300" doc:"Seconds to keep trying."`
	Interval time.Duration `arg:"request_interval,keyword" default:"1" doc:"Seconds between tries."`
}

func query(ctx context.Context, job *fn.Job, a queryArgs) (*value.Dict, error) {
	return waitForQuery(ctx, job, waitArgs{queryArgs: a})
}

func waitForQuery(ctx context.Context, job *fn.Job, a waitArgs) (*value.Dict, error) {
	var response Response
	_, err := machine.Poll(ctx, a.WaitFor, a.Interval, func() (_ bool, err error) {
		response, err = a.Send(ctx, job, a.URL)
		return response.Failure == nil, err
	})
	if err != nil {
		return nil, err
	}
	return a.describe(response)
}

func (a queryArgs) describe(r Response) (*value.Dict, error) {
	result := &value.Dict{}
	var body value.Value = r.Body
	if !utf8.ValidString(r.Body) {
		body = value.Bytes(r.Body)
	}
	if r.Status != 0 {
		result.Set("body", body)
	}
	if a.Status || r.Status != 0 && r.Failure != nil {
		result.Set("status", r.Status)
	}
	if r.Failure != nil {
		result.Set("error", r.Failure.Error())
		return result, nil
	}
	if a.Headers {
		headers := &value.Dict{}
		for _, name := range slices.Sorted(maps.Keys(r.Header)) {
			headers.Set(name, strings.Join(r.Header[name], ","))
		}
		result.Set("headers", headers)
	}
	format := "plain"
	if a.Decode {
		format = a.format(r.Header.Get("Content-Type"))
	}
	if a.Text || a.Decode && format == "plain" {
		result.Set("text", body)
	}
	if format == "plain" {
		return result, nil
	}
	data, err := decode(format, r.Body)
	result.Set("dict", data)
	return result, err
}

func (a queryArgs) format(contentType string) string {
	if a.DecodeType != "auto" {
		return a.DecodeType
	}
	for _, format := range []string{"xml", "json", "yaml"} {
		if strings.Contains(contentType, format) {
			return format
		}
	}
	return "plain"
}

func decode(format, text string) (value.Value, error) {
	switch format {
	case "json":
		return json.Load(text, nil)
	case "yaml":
		return yaml.Load(text, nil, yaml.Limits{})
	}
	return nil, fmt.Errorf("cannot decode %s; decode_type may be json, yaml or plain", format)
}
