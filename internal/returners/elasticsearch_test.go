package returners_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
)

// searchServer keeps to the documentation of Elasticsearch 8's bulk and index APIs.
type searchServer struct {
	t *testing.T

	mu        sync.Mutex
	aliases   map[string]string
	documents map[string][]*value.Dict // by alias
	ids       map[string]bool
	busy      int // requests that are yet to get 429
	busyItems int // likewise, every other item
}

func newSearchServer(t *testing.T) (_ *searchServer, config string) {
	s := &searchServer{t: t, aliases: map[string]string{}, documents: map[string][]*value.Dict{}, ids: map[string]bool{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return s, fmt.Sprintf("elasticsearch: {hosts: [%q], username: salt, password: 'p@ss/', states_count: true, states_order_output: true, functions_blacklist: [test.ping]}\n",
		server.Listener.Addr())
}

func (s *searchServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	name := r.URL.Path[1:]
	switch user, password, _ := r.BasicAuth(); {
	case user != "salt" || password != "p@ss/":
		w.WriteHeader(http.StatusUnauthorized)
	case name == "":
		fmt.Fprint(w, `{"version": {"number": "8.15.0"}}`)
	case name == "_bulk":
		s.bulk(w, r, string(body))
	case r.Method == http.MethodHead && s.aliases[name] == "":
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodPut && (name != strings.ToLower(name) || strings.ContainsAny(name, `\/*?"<>| ,#:`)):
		http.Error(w, `{"error": {"type": "invalid_index_name_exception"}}`, http.StatusBadRequest)
	case r.Method == http.MethodPut:
		for _, alias := range parse(s.t, string(body)).Dict("aliases").Names() {
			s.aliases[alias] = name
		}
	}
}

func (s *searchServer) bulk(w http.ResponseWriter, r *http.Request, body string) {
	if r.Header.Get("Content-Type") != "application/x-ndjson" || !strings.HasSuffix(body, "\n") || strings.Contains(body, `"_type"`) {
		http.Error(w, `{"error": {"type": "illegal_argument_exception"}}`, http.StatusBadRequest)
		return
	}
	if s.busy > 0 {
		s.busy--
		http.Error(w, `{"error": {"type": "es_rejected_execution_exception"}}`, http.StatusTooManyRequests)
		return
	}
	var items []string
	for pair := range slices.Chunk(slices.Collect(strings.Lines(body)), 2) {
		status := s.create(parse(s.t, pair[0]).Dict("create"), parse(s.t, pair[1]), len(items)%2 == 0)
		items = append(items, fmt.Sprintf(`{"create": {"status": %d, "error": {"type": "item_%[1]d"}}}`, status))
	}
	fmt.Fprintf(w, `{"errors": true, "items": [%s]}`, strings.Join(items, ","))
}

func (s *searchServer) create(place, source *value.Dict, mayBeBusy bool) int {
	index := place.Text("_index")
	switch id := index + "/" + place.Text("_id"); {
	case s.aliases[index] != index+"-v1":
		return http.StatusNotFound
	case mayBeBusy && s.busyItems > 0:
		s.busyItems--
		return http.StatusTooManyRequests
	case s.ids[id]:
		return http.StatusConflict
	case value.TypeName(source.Dict("data").Get("n")) == "str": // it is mapped as a number
		return http.StatusBadRequest
	default:
		s.ids[id], s.documents[index] = true, append(s.documents[index], source)
		return http.StatusCreated
	}
}

func (s *searchServer) await(f *fleettest.Fleet, index string, count int) (documents []*value.Dict) {
	f.Await("documents in "+index, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		documents = slices.Clone(s.documents[index])
		return len(documents) >= count
	})
	return documents
}

func TestElasticsearchTakesAMinionsReturns(t *testing.T) {
	server, config := newSearchServer(t)
	f := fleettest.New(t, open)
	f.Write("salt/web.sls", "a.conf: {test.succeed_with_changes: []}\nb: {test.fail_without_changes: []}")
	f.AddMinion("web1", config)
	f.RunAt("web1", "", "salt-call", "test.ping", "--return", "elasticsearch")
	f.Run("salt", "web1", "state.apply", "web", "--return", "elasticsearch")
	document := server.await(f, "salt-state_apply-ordered", 1)[0]
	expect(t, "fields", strings.Join(document.Names(), " "), "@timestamp success retcode minion fun jid counts data")
	expect(t, "outcome", at("success", document)+at("minion", document)+at("counts", document), "Falseweb1{'succeeded': 1, 'failed': 1}")
	expect(t, "a state", at("data:0_|-test_|-a_conf_|-a_conf_|-succeed_with_changes:_func", document), "test.succeed_with_changes")
	expect(t, "an ignored function", at("fun", server.await(f, "salt-test_ping", 0)...), "")
}

func TestElasticsearchGetsEachEventOnceThroughPartialFailures(t *testing.T) {
	server, config := newSearchServer(t)
	server.busy, server.busyItems = 1, 2
	f := fleettest.New(t, config+"event_return: elasticsearch\nevent_return_whitelist: [shop/*]\nmaster_job_cache: elasticsearch")
	for _, n := range []value.Value{1, 2, "many", 3, 4} {
		f.Check(event.Send(event.MasterSockets(f.Options(fleettest.Master).Text("sock_dir")), "shop/sale", value.DictOf("n", n)))
	}
	server.await(f, "salt-master-event-cache", 4)
	f.Daemon(fleettest.Master).AwaitLog("item_400", 1)
	run(t, f, "salt-run", "test.arg", "1")
	expect(t, "the job", at("load:fun", server.await(f, "salt-master-job-cache", 1)...), "runner.test.arg")
	numbers := strings.Fields(at("data:n", server.await(f, "salt-master-event-cache", 4)...))
	expect(t, "events", strings.Join(slices.Sorted(slices.Values(numbers)), " "), "1 2 3 4")
}
