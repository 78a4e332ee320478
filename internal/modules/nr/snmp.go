package nr

import (
	"cmp"
	"context"
	"slices"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/snmp"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

type snmpArgs struct {
	Call   string `arg:"call,required" doc:"get, walk, bulkwalk, table, set...; dir lists all."`
	Plugin string `arg:"plugin,keyword,unsupported" default:"puresnmp"`
	common
	Arguments *value.Dict `arg:",extra" doc:"The call's, under puresnmp's names: oid, oids and so on."`
}

func (m module) snmp(ctx context.Context, job *fn.Job, a snmpArgs) (value.Value, error) {
	p := protocol[*snmp.Session]{function: "nr.snmp", connection: "puresnmp", task: "puresnmp_call", open: snmp.Open, templates: []string{"oid", "oids"}}
	p.calls = map[string]operation[*snmp.Session]{
		"get": readCall(snmpGet), "multiget": readCall(snmpGet), "getnext": readCall(snmpGetNext), "bulkget": readCall(snmpBulkGet),
		"walk": readCall(snmpWalk), "multiwalk": readCall(snmpWalk), "bulkwalk": readCall(snmpBulkWalk),
		"table": readCall(snmpTable), "bulktable": readCall(snmpBulkTable), "set": writeCall(snmpSet), "multiset": writeCall(snmpMultiset),
	}
	return p.run(ctx, m, job, a.common, a.Call, a.Arguments)
}

type oidArgs struct {
	One  nornir.Words `arg:"oid"`
	Many nornir.Words `arg:"oids"`
}

func (a oidArgs) texts() []string { return slices.Concat(a.One, a.Many) }

func (a oidArgs) parse() ([]snmp.OID, error) {
	if len(a.texts()) == 0 {
		return nil, mistake("the call needs oid or oids")
	}
	return parseOIDs(a.texts())
}

func parseOIDs(texts []string) (oids []snmp.OID, err error) {
	oids = make([]snmp.OID, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		oids[i], err = snmp.ParseOID(texts[i])
	}
	return oids, err
}

func byOID(found []snmp.Binding) *value.Dict {
	shown := value.NewDict(len(found))
	for _, b := range found {
		shown.Set(b.OID.String(), b.Value)
	}
	return shown
}

// snmpGet gives even numbers as text, as salt-nornir does.
func snmpGet(ctx context.Context, s *snmp.Session, a oidArgs) (*value.Dict, error) {
	oids, err := a.parse()
	if err != nil {
		return nil, err
	}
	found, err := s.Get(ctx, oids...)
	shown, asked := value.NewDict(len(found)), a.texts()
	for i, b := range found {
		shown.Set(asked[i], value.Str(b.Value))
	}
	return shown, err
}

type oneOIDArgs struct {
	OID string `arg:"oid,required"`
}

func snmpGetNext(ctx context.Context, s *snmp.Session, a oneOIDArgs) (*value.Dict, error) {
	oid, err := snmp.ParseOID(a.OID)
	if err != nil {
		return nil, err
	}
	found, err := s.GetNext(ctx, oid)
	return byOID(found), err
}

type bulkGetArgs struct {
	Scalars   nornir.Words `arg:"scalar_oids"`
	Repeaters nornir.Words `arg:"repeating_oids"`
	Most      int          `arg:"max_list_size" default:"10"`
}

func snmpBulkGet(ctx context.Context, s *snmp.Session, a bulkGetArgs) (*value.Dict, error) {
	scalars, scalarErr := parseOIDs(a.Scalars)
	repeaters, repeaterErr := parseOIDs(a.Repeaters)
	if err := cmp.Or(scalarErr, repeaterErr); err != nil {
		return nil, err
	}
	singles, listing, err := s.BulkGet(ctx, scalars, repeaters, a.Most)
	return value.DictOf("listing", byOID(listing), "scalars", byOID(singles)), err
}

type walkArgs struct {
	oidArgs
	Errors string `arg:"errors,unsupported" default:"strict"`
}

func snmpWalk(ctx context.Context, s *snmp.Session, a walkArgs) (*value.Dict, error) {
	return snmpBulkWalk(ctx, s, bulkWalkArgs{oidArgs: a.oidArgs})
}

type bulkWalkArgs struct {
	oidArgs
	Size int `arg:"bulk_size" default:"10"`
}

func snmpBulkWalk(ctx context.Context, s *snmp.Session, a bulkWalkArgs) (*value.Dict, error) {
	oids, err := a.parse()
	if err != nil {
		return nil, err
	}
	found, err := s.Walk(ctx, a.Size, oids...)
	return byOID(found), err
}

// As in puresnmp, table is given the OID of the table's entry, and bulktable that of the table.

func snmpTable(ctx context.Context, s *snmp.Session, a oneOIDArgs) (*value.Dict, error) {
	return walkTable(ctx, s, a.OID, 0, 0)
}

type bulkTableArgs struct {
	oneOIDArgs
	Size int `arg:"bulk_size" default:"10"`
}

func snmpBulkTable(ctx context.Context, s *snmp.Session, a bulkTableArgs) (*value.Dict, error) {
	return walkTable(ctx, s, a.OID, a.Size, 1)
}

func walkTable(ctx context.Context, s *snmp.Session, text string, bulkSize, entryDepth int) (*value.Dict, error) {
	oid, err := snmp.ParseOID(text)
	if err != nil {
		return nil, err
	}
	found, err := s.Walk(ctx, bulkSize, oid)
	return value.DictOf(text, snmp.Rows(found, len(oid)+entryDepth)), err
}

type snmpWriting struct {
	Kind   string `arg:"type" default:"string"`
	DryRun bool   `arg:"dry_run"`
}

type snmpSetArgs struct {
	oneOIDArgs
	Value value.Value `arg:"value,required"`
	snmpWriting
}

func snmpSet(ctx context.Context, s *snmp.Session, a snmpSetArgs) (value.Value, device.Effect, error) {
	return snmpMultiset(ctx, s, snmpMultisetArgs{value.DictOf(a.OID, a.Value), a.snmpWriting})
}

type snmpMultisetArgs struct {
	Values *value.Dict `arg:"mappings,required"`
	snmpWriting
}

func snmpMultiset(ctx context.Context, s *snmp.Session, a snmpMultisetArgs) (value.Value, device.Effect, error) {
	var assignments []snmp.Assignment
	for name, v := range a.Values.All() {
		oid, oidErr := snmp.ParseOID(value.Str(name))
		assignment, err := snmp.Assign(oid, a.Kind, value.Str(v))
		if err := cmp.Or(oidErr, err); err != nil {
			return nil, device.Effect{}, err
		}
		assignments = append(assignments, assignment)
	}
	written, effect, err := s.Set(ctx, assignments, a.DryRun)
	return byOID(written), effect, err
}
