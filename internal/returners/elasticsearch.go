package returners

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/value"
)

type elasticsearch struct {
	documents
	Host     []string      `arg:"host"`
	Hosts    []string      `arg:"hosts"`
	UseTLS   bool          `arg:"use_ssl"`
	CA       string        `arg:"ca_certs"`
	Verify   bool          `arg:"verify_certs" default:"true"`
	Username string        `arg:"username"`
	Password string        `arg:"password"`
	Timeout  time.Duration `arg:"timeout" default:"10"`
	Proxies  *value.Dict   `arg:"proxies"`
	Shards   int           `arg:"number_of_shards" default:"1"`
	Replicas int           `arg:"number_of_replicas"`
	Debug    bool          `arg:"debug_returner_payload"`

	log     *slog.Logger
	client  *http.Client
	node    *url.URL
	typed   bool // the server is old enough to need mapping types
	indexes map[string]bool
}

// openElasticsearch uses the first of the hosts that answers.
func openElasticsearch(ctx context.Context, job *fn.Job, options *value.Dict) (Sink, error) {
	e := &elasticsearch{log: job.Log, indexes: map[string]bool{}}
	err := bind.Decode(options, e)
	var secure *tls.Config
	if err == nil {
		secure, err = certs.ClientTLS(e.CA, "", "")
	}
	if err != nil {
		return Sink{}, err
	}
	secure.InsecureSkipVerify = !e.Verify
	e.client = &http.Client{Timeout: e.Timeout, Transport: &http.Transport{TLSClientConfig: secure, Proxy: e.proxy}}
	hosts := append(e.Host, e.Hosts...)
	if len(hosts) == 0 {
		hosts = []string{"127.0.0.1:9200"}
	}
	for _, host := range hosts {
		failure := e.connect(ctx, host)
		if failure == nil {
			return Sink{Write: e.write, Batch: 500, Release: e.client.CloseIdleConnections}, nil
		}
		err = errors.Join(err, failure)
	}
	e.client.CloseIdleConnections()
	return Sink{}, err
}

func (e *elasticsearch) proxy(request *http.Request) (*url.URL, error) {
	if address := e.Proxies.Text(request.URL.Scheme); address != "" {
		return url.Parse(address)
	}
	return nil, nil
}

func (e *elasticsearch) connect(ctx context.Context, host string) (err error) {
	bare := !strings.Contains(host, "://")
	if bare {
		host = "http://" + host
	}
	if e.node, err = url.Parse(host); err != nil {
		return errors.New("each of elasticsearch's hosts must be HOST:PORT or a URL")
	}
	if bare && e.node.Port() == "" {
		e.node.Host += ":9200"
	}
	if e.UseTLS {
		e.node.Scheme = "https"
	}
	if e.Username != "" {
		e.node.User = url.UserPassword(e.Username, e.Password)
	}
	var about struct {
		Version struct{ Number, Distribution string }
	}
	answer, err := e.ask(ctx, http.MethodGet, "/", "")
	if err == nil && (answer.status != http.StatusOK || json.Unmarshal([]byte(answer.body), &about) != nil) {
		err = answer.failure()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.node.Host, err)
	}
	first, _, _ := strings.Cut(about.Version.Number, ".")
	major, _ := strconv.Atoi(first)
	e.typed = major < 7 && about.Version.Distribution != "opensearch"
	return nil
}

func (e *elasticsearch) ask(ctx context.Context, method, path, body string) (reply, error) {
	contentType := "application/json"
	if path == "_bulk" {
		contentType = "application/x-ndjson"
	}
	return exchange(ctx, e.client, method, e.node.JoinPath(path).String(), contentType, body)
}

// ensure makes an index as Salt does: as an alias of NAME-v1.
func (e *elasticsearch) ensure(ctx context.Context, index string) error {
	if e.indexes[index] {
		return nil
	}
	answer, err := e.ask(ctx, http.MethodHead, index, "")
	if err == nil && answer.status == http.StatusNotFound {
		definition, _ := JSON(value.DictOf(
			"settings", value.DictOf("number_of_shards", e.Shards, "number_of_replicas", e.Replicas), "aliases", value.DictOf(index, value.NewDict(0))))
		answer, err = e.ask(ctx, http.MethodPut, index+"-v1", definition)
	}
	if err == nil && answer.status != http.StatusOK && !strings.Contains(answer.body, "already_exists_exception") { // another minion was first
		err = fmt.Errorf("the index %s: %w", index, answer.failure())
	}
	e.indexes[index] = err == nil
	return err
}

// write creates each document under an id that is the same on every try.
func (e *elasticsearch) write(ctx context.Context, records []Record) error {
	var bulk strings.Builder
	for _, r := range records {
		d := e.documentOf(r)
		if d.source == nil {
			continue
		}
		if err := e.ensure(ctx, d.index); err != nil {
			return err
		}
		place := value.DictOf("_index", d.index, "_id", d.id)
		if e.typed {
			place.Set("_type", d.mappingType)
		}
		for _, part := range []*value.Dict{value.DictOf("create", place), d.source} {
			line, err := JSON(part)
			if err != nil {
				return err
			}
			bulk.WriteString(line + "\n")
		}
	}
	if bulk.Len() == 0 {
		return nil
	}
	if e.Debug {
		e.log.Debug("Sending to Elasticsearch", "payload", bulk.String())
	}
	answer, err := e.ask(ctx, http.MethodPost, "_bulk", bulk.String())
	if err != nil {
		return err
	}
	return bulkFailure(answer)
}

// bulkFailure looks at each item, as a request succeeds even when all of them fail.
func bulkFailure(answer reply) (refusal error) {
	var result struct {
		Items []map[string]struct {
			Status int
			Error  json.RawMessage
		}
	}
	switch {
	case answer.status == http.StatusRequestEntityTooLarge:
		return Refusal{answer.failure()}
	case answer.status != http.StatusOK || json.Unmarshal([]byte(answer.body), &result) != nil || len(result.Items) == 0:
		return answer.failure()
	}
	for _, item := range result.Items {
		switch outcome := (reply{item["create"].Status, string(item["create"].Error)}); outcome.status {
		case http.StatusCreated, http.StatusConflict:
		case http.StatusBadRequest:
			refusal = Refusal{outcome.failure()}
		default:
			return outcome.failure()
		}
	}
	return refusal
}
