//go:build integration

package returners_test

import (
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/value"
)

func TestMongo(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "mkdir /run/mongo")
	const uri = "mongodb://127.0.0.1:27017/fleet"
	f := fleettest.New(t, open+"mongo: {uri: '"+uri+"', indexes: true}\next_job_cache: mongo\nevent_return: mongo\nevent_return_whitelist: [shop/*]")
	f.AddMinion("web1", "")
	run(t, f, "salt", "web1", "test.arg", "{a.b: [{c.d: 1}], $e: 2, z: 3}", "--return", "mongo")
	f.Daemon(fleettest.Master).AwaitLog("Events are waiting", 1)
	hosttest.Shell(t, "mongod --dbpath /run/mongo --bind_ip 127.0.0.1 --nounixsocket --fork --logpath /run/mongo.log")
	client, err := mongo.Connect(options.Client().ApplyURI(uri).SetTimeout(time.Minute))
	f.Check(err)
	find := func(collection string, filter bson.M) (found []*value.Dict) {
		f.Await("a document in "+collection, func() bool {
			cursor, err := client.Database("fleet").Collection(collection).Find(t.Context(), filter)
			f.Check(err)
			for cursor.Next(t.Context()) {
				text, err := bson.MarshalExtJSON(cursor.Current, false, false)
				f.Check(err)
				found = append(found, parse(t, string(text)))
			}
			return len(found) > 0
		})
		return found
	}
	for _, data := range []*value.Dict{value.DictOf("big", strings.Repeat("x", 17<<20)), value.DictOf("n", 1)} {
		f.Check(event.Send(event.MasterSockets(f.Options(fleettest.Master).Text("sock_dir")), "shop/sale", data))
	}
	f.Daemon(fleettest.Master).AwaitLog("more than MongoDB takes", 1)
	expect(t, "events", at("data:n", find("events", bson.M{"tag": "shop/sale"})...), "1")
	returns := find("saltReturns", bson.M{"fun": "test.arg"})
	expect(t, "fields", strings.Join(returns[0].Names(), " "), "_id minion jid return fun full_ret")
	expect(t, "the return", at("minion", returns...)+at("return:args", returns...), "web1[{'a.b': [{'c.d': 1}], '$e': 2, 'z': 3}]")
	expect(t, "the job", at("arg", find("jobs", bson.M{"fun": "test.arg"})...), "[{'a%2eb': [{'c%2ed': 1}], '%24e': 2, 'z': 3}]")
	expect(t, "its returners", at("ret", find("jobs", bson.M{"fun": "test.arg"})...), "")

	f.Write("salt/x.sls", "a.conf: {test.nop: []}")
	run(t, f, "salt", "web1", "state.apply", "x")
	expect(t, "a state", at("return:test_|-a-conf_|-a-conf_|-nop:result", find("saltReturns", bson.M{"fun": "state.apply"})...), "True")

	f.Stop()
	f.StartMaster(open + "mongo.host: 127.0.0.1\nmongo.db: fleet\nmaster_job_cache: mongo")
	f.AddMinion("web1", "")
	run(t, f, "salt", "web1", "test.echo", "both", "--return", "mongo")
	f.RunAt("web1", "", "salt-call", "test.true", "--return", "mongo")
	find("saltReturns", bson.M{"fun": "test.true"})
	expect(t, "a return in two roles", at("return", find("saltReturns", bson.M{"return": "both"})...), "both")
}
