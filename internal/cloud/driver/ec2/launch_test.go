package ec2

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/brine-project/brine/internal/value"
)

func TestAChangedRequestTakesUpTheInstanceThatIsNotListedYet(t *testing.T) {
	const instance = "<instancesSet><item><instanceId>%s</instanceId><instanceState><name>%s</name></instanceState></item></instancesSet>"
	for state, want := range map[string]string{"pending": "i-first", "terminated": "i-second"} {
		var looks atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.FormValue("ClientToken") == "token-0":
				w.WriteHeader(http.StatusBadRequest)
				fmt.Fprint(w, "<Response><Errors><Error><Code>IdempotentParameterMismatch</Code></Error></Errors></Response>")
			case r.FormValue("Action") == "RunInstances":
				fmt.Fprintf(w, "<Response>"+instance+"</Response>", "i-second", "pending")
			case r.FormValue("Filter.1.Value.1") == "token-0" && looks.Add(1) > 1:
				fmt.Fprintf(w, "<Response><reservationSet><item>"+instance+"</item></reservationSet></Response>", "i-first", state)
			default:
				fmt.Fprint(w, "<Response/>")
			}
		}))
		t.Cleanup(server.Close)
		opened, err := open(t.Context(), value.DictOf("id", "dummy", "key", "dummy", "endpoint", server.URL), nil)
		if err != nil {
			t.Fatal(err)
		}
		id, err := opened.(*site).launch(t.Context(), &ec2.RunInstancesInput{MinCount: new(int32(1)), MaxCount: new(int32(1))}, "token")
		if id != want || err != nil {
			t.Errorf("with the first instance %s, got %q and %v, want %s", state, id, err, want)
		}
	}
}

func TestALaunchThatFailsLaterSaysWhy(t *testing.T) {
	const reason = "Client.VolumeLimitExceeded: Volume limit exceeded"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<Response><reservationSet><item><instancesSet><item><instanceState><name>terminated</name></instanceState>
			<stateReason><message>`+reason+`</message></stateReason></item></instancesSet></item></reservationSet></Response>`)
	}))
	t.Cleanup(server.Close)
	opened, err := open(t.Context(), value.DictOf("id", "dummy", "key", "dummy", "endpoint", server.URL), nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := opened.(*site).awaitRunning(t.Context(), "i-first"); !strings.Contains(fmt.Sprint(err), "i-first is terminated: "+reason) {
		t.Errorf("got %v", err)
	}
}
