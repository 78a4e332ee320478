package pillar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

type httpArgs struct {
	URL        string      `arg:"url,required" doc:"Where to get JSON; %s stands for the minion's id."`
	WithGrains bool        `arg:"with_grains" doc:"Put each grain's value in place of <its name>."`
	Headers    *value.Dict `arg:"header_dict" doc:"Request headers."`
	Auth       []string    `arg:"auth" doc:"User name and password."`
	Username   string      `arg:"username" doc:"For basic authentication."`
	Password   string      `arg:"password" doc:"For basic authentication."`
	Namespace  string      `arg:"namespace" doc:"A key to put the data under."`
}

// httpPatience is less than a minion waits for its pillar, so that it hears the reason.
const httpPatience = 45 * time.Second

func (b *build) httpJSON(ctx context.Context, a httpArgs, _ *value.Dict) (value.Value, error) {
	address := strings.ReplaceAll(a.URL, "%s", escape(b.req.ID))
	if a.WithGrains {
		var err error
		if address, err = withGrains(address, b.req.Grains); err != nil {
			return nil, err
		}
	}
	header := http.Header{}
	for name, text := range a.Headers.All() {
		header.Set(value.Str(name), value.Str(text))
	}
	if len(a.Auth) == 2 {
		a.Username, a.Password = a.Auth[0], a.Auth[1]
	} else if len(a.Auth) > 0 {
		return nil, errors.New("auth must be a list of a user name and a password")
	}
	if a.Username != "" {
		(&http.Request{Header: header}).SetBasicAuth(a.Username, a.Password)
	}
	data, err := b.getJSON(ctx, http.DefaultClient, address, header)
	if err != nil || a.Namespace == "" {
		return data, err
	}
	return value.DictOf(a.Namespace, data), nil
}

var errNotFound = errors.New("404 Not Found")

func (b *build) getJSON(ctx context.Context, client *http.Client, address string, header http.Header) (value.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, httpPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header = header
	var limit struct {
		Bytes int64 `arg:"max_template_size" default:"33554432"`
	}
	if err := bind.Decode(b.opts, &limit); err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s answered %w", request.URL.Redacted(), errNotFound)
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, limit.Bytes))
	if err != nil {
		return nil, fmt.Errorf("reading %s, of which max_template_size allows %d bytes: %w", request.URL.Redacted(), limit.Bytes, err)
	}
	return json.Load(string(body), nil)
}

func withGrains(address string, grains *value.Dict) (string, error) {
	before, rest, _ := strings.Cut(address, "<")
	name, after, found := strings.Cut(rest, ">")
	if !found {
		return address, nil
	}
	grain, _ := value.Traverse(grains, name, ":")
	if !value.Truthy(grain) {
		return "", fmt.Errorf("the url needs the grain '%s', which the minion lacks", name)
	}
	after, err := withGrains(after, grains)
	return before + escape(value.Str(grain)) + after, err
}

// escape makes a minion's text safe in both a path and a query.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
