package databases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/value"
)

// What MongoDB takes in one document.
const (
	maxDocumentSize  = 16 << 20
	maxDocumentDepth = 100
)

type mongoOptions struct {
	URI      string `arg:"uri"`
	Host     string `arg:"host"`
	Port     string `arg:"port" default:"27017"`
	Database string `arg:"db" default:"salt"`
	User     string `arg:"user"`
	Password string `arg:"password"`
	Indexes  bool   `arg:"indexes"`
}

func openMongo(ctx context.Context, _ *fn.Job, given *value.Dict) (returners.Sink, error) {
	var o mongoOptions
	if err := bind.Decode(given, &o); err != nil {
		return returners.Sink{}, err
	}
	settings := options.Client().SetServerSelectionTimeout(5 * time.Second)
	switch {
	case o.URI != "" && o.Host != "":
		return returners.Sink{}, errors.New("set mongo.uri or mongo.host, and not both")
	case o.URI != "":
		parsed, err := connstring.Parse(o.URI)
		if err != nil {
			return returners.Sink{}, fmt.Errorf("mongo.uri: %w", err)
		}
		o.Database = cmp.Or(parsed.Database, o.Database)
		settings.ApplyURI(o.URI)
	default:
		settings.SetHosts([]string{net.JoinHostPort(cmp.Or(o.Host, "localhost"), o.Port)})
		if o.User != "" {
			settings.SetAuth(options.Credential{Username: o.User, Password: o.Password})
		}
	}
	client, err := mongo.Connect(settings)
	if err != nil {
		return returners.Sink{}, err
	}
	db := client.Database(o.Database)
	sink := returners.Sink{
		Batch: batch, Write: func(ctx context.Context, records []returners.Record) error { return insert(ctx, db, records) },
		Release: func() { _ = client.Disconnect(context.Background()) },
	}
	if o.Indexes {
		if err := makeIndexes(ctx, db); err != nil {
			sink.Close()
			return returners.Sink{}, err
		}
	}
	return sink, nil
}

func makeIndexes(ctx context.Context, db *mongo.Database) error {
	for _, index := range [][2]string{{"saltReturns", "minion"}, {"saltReturns", "jid"}, {"jobs", "jid"}, {"events", "tag"}} {
		if _, err := db.Collection(index[0]).Indexes().CreateOne(ctx, mongo.IndexModel{Keys: bson.D{{Key: index[1], Value: 1}}}); err != nil {
			return err
		}
	}
	return nil
}

func insert(ctx context.Context, db *mongo.Database, records []returners.Record) error {
	byCollection := map[string][]bson.Raw{}
	for _, r := range records {
		collection, fields := documentOf(r)
		document, err := bson.Marshal(append(bson.D{{Key: "_id", Value: idOf(r)}}, fields...))
		if err == nil && len(document) > maxDocumentSize {
			err = fmt.Errorf("its %d bytes are more than MongoDB takes in a document", len(document))
		}
		if err != nil {
			return returners.Refusal{Err: err}
		}
		byCollection[collection] = append(byCollection[collection], document)
	}
	for collection, documents := range byCollection {
		_, err := db.Collection(collection).InsertMany(ctx, documents, options.InsertMany().SetOrdered(false))
		if err := insertFailure(err); err != nil {
			return err
		}
	}
	return nil
}

// insertFailure passes over the documents that were there already.
func insertFailure(err error) (refusal error) {
	const badValue, overflow, dollarPrefix, invalid, duplicate = 2, 15, 52, 121, 11000
	failed, ok := errors.AsType[mongo.BulkWriteException](err)
	if !ok || failed.WriteConcernError != nil {
		return err
	}
	for _, failure := range failed.WriteErrors {
		switch failure.Code {
		case duplicate:
		case badValue, overflow, dollarPrefix, invalid:
			refusal = returners.Refusal{Err: failure}
		default:
			return failure
		}
	}
	return refusal
}

// idOf is the same on each try. It begins with a time, as any ObjectId does: a job's own, where its id has one.
func idOf(r returners.Record) bson.ObjectID {
	at := r.At
	if r.Kind != returners.Event {
		at, _ = time.Parse("20060102150405", fmt.Sprintf("%.14s", r.Data.Text("jid")))
	}
	id, digest := bson.NewObjectIDFromTimestamp(at), r.Digest()
	copy(id[4:], digest[:])
	return id
}

// documentOf has Salt's three ways with the dots in keys.
func documentOf(r returners.Record) (collection string, fields bson.D) {
	switch r.Kind {
	case returners.Event:
		return "events", bsonKeys{}.document(r.Data, 0)
	case returners.Job:
		load := r.Data.Clone()
		load.Delete("_id")
		return "jobs", bsonKeys{strings.NewReplacer("%", "%25", `\`, "%5c", "$", "%24", ".", "%2e"), true}.document(load, 0)
	}
	ret := value.DictOf("minion", r.Data.Get("id"), "jid", r.Data.Get("jid"), "return", r.Data.Get("return"), "fun", r.Data.Get("fun"), "full_ret", r.Data)
	if r.Data.Has("out") {
		ret.Set("out", r.Data.Get("out"))
	}
	return "saltReturns", bsonKeys{strings.NewReplacer(".", "-"), false}.document(ret, 0)
}

// bsonKeys converts values, with their keys rewritten.
type bsonKeys struct {
	replacer *strings.Replacer
	inLists  bool
}

func (k bsonKeys) document(mapping *value.Dict, depth int) bson.D {
	fields := make(bson.D, 0, mapping.Len())
	for key, item := range mapping.All() {
		name := value.Str(key)
		if k.replacer != nil {
			name = k.replacer.Replace(name)
		}
		fields = append(fields, bson.E{Key: name, Value: k.value(item, depth+1)})
	}
	return fields
}

func (k bsonKeys) value(v value.Value, depth int) any {
	items, listed := value.Sequence(v)
	mapping, _ := v.(*value.Dict)
	switch {
	case depth >= maxDocumentDepth && (listed || mapping != nil):
		return value.Str(v)
	case mapping != nil:
		return k.document(mapping, depth)
	case listed:
		if !k.inLists {
			k.replacer = nil
		}
		list := make(bson.A, len(items))
		for i, item := range items {
			list[i] = k.value(item, depth+1)
		}
		return list
	}
	switch v := v.(type) {
	case nil, bool, int, float64, string:
		return v
	case value.Bytes:
		return []byte(v)
	}
	return value.Str(v)
}
