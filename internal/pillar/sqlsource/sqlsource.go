// Package sqlsource has the pillar sources postgres and mysql. It links their drivers, so the minion leaves it out.
package sqlsource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// patience is less than a minion waits for its pillar, so that it hears the reason.
const patience = 45 * time.Second

// login is the option postgres or mysql.
type login struct {
	Host     string      `arg:"host" default:"localhost"`
	Port     string      `arg:"port"`
	User     string      `arg:"user" default:"salt"`
	Password string      `arg:"pass" default:"salt"`
	Database string      `arg:"db" default:"salt"`
	SSL      *value.Dict `arg:"ssl"`
}

type table struct {
	columns []string
	rows    [][]value.Value
}

// A connection is to one kind of database.
type connection interface {
	// placeholder spells the nth parameter, counted from 1.
	placeholder(n int) string
	query(ctx context.Context, text string, parameters []any) (table, error)
	close(ctx context.Context)
}

type query struct {
	Text       string  `arg:"query,required"`
	Depth      int     `arg:"depth"`
	AsList     bool    `arg:"as_list"`
	AsJSON     bool    `arg:"as_json"`
	WithLists  columns `arg:"with_lists"`
	IgnoreNull bool    `arg:"ignore_null"`
}

// columns are numbers, counted from 1.
type columns []int

// UnmarshalValue implements bind.Unmarshaler.
func (c *columns) UnmarshalValue(v value.Value) error {
	for _, item := range value.Listed(v) {
		for word := range strings.SplitSeq(value.Str(item), ",") {
			n, err := strconv.Atoi(strings.TrimSpace(word))
			if err != nil {
				return errors.New("must be numbers of columns, such as [1, 3]")
			}
			*c = append(*c, n)
		}
	}
	return nil
}

// read runs the queries: those in a list fill the top of the pillar, and those in a mapping each fill their key.
func read(ctx context.Context, settings *value.Dict, id string, args bind.Args, connect func(context.Context, login) (connection, error)) (value.Value, error) {
	var l login
	if err := bind.Decode(settings, &l); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	db, err := connect(ctx, l)
	if err != nil {
		return nil, err
	}
	defer db.close(ctx)
	pillar := &value.Dict{}
	for i, setting := range args.Positional {
		if err := run(ctx, db, setting, id, pillar); err != nil {
			return nil, fmt.Errorf("query %d: %w", i+1, err)
		}
	}
	for _, key := range slices.Sorted(slices.Values(args.Keywords.Names())) {
		branch := &value.Dict{}
		if err := run(ctx, db, args.Keywords.Get(key), id, branch); err != nil {
			return nil, fmt.Errorf("the query for '%s': %w", key, err)
		}
		pillar.Set(key, branch)
	}
	return pillar, nil
}

// run takes a query as a text, as a list of a text and a depth, or as a mapping.
func run(ctx context.Context, db connection, setting value.Value, id string, into *value.Dict) error {
	var args bind.Args
	if args.Keywords, _ = setting.(*value.Dict); args.Keywords == nil {
		args.Positional = value.Listed(setting)
	}
	var q query
	if err := bind.SignatureOf[query]().Bind("a query", args, &q); err != nil {
		return err
	}
	var parameters []any
	pieces := strings.Split(q.Text, "%%")
	for i := range pieces {
		for strings.Contains(pieces[i], "%s") {
			parameters = append(parameters, id)
			pieces[i] = strings.Replace(pieces[i], "%s", db.placeholder(len(parameters)), 1)
		}
	}
	result, err := db.query(ctx, strings.Join(pieces, "%"), parameters)
	if err != nil {
		return err
	}
	return q.grow(into, result)
}
