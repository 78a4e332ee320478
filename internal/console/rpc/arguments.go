package rpc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/value"
)

// MaxLimit is the most results on a page.
const MaxLimit = 1000

// Page is embedded in the arguments of a list.
type Page struct {
	Number  int    `arg:"page,keyword" doc:"Counted from 0."`
	Limit   int    `arg:"limit,keyword" default:"50" doc:"Results on a page, at most 1000."`
	SortBy  string `arg:"sort_by,keyword" doc:"A field of the results."`
	Reverse bool   `arg:"reverse,keyword" doc:"Turn the order round."`
}

// A List is one page of Count results.
type List[T any] struct {
	Count   int `json:"count"`
	Limit   int `json:"limit"`
	Results []T `json:"results"`
}

// Orders maps each value of sort_by, and "", to the columns of an ORDER BY that leaves no ties. Each may end in DESC.
type Orders map[string]string

func (p Page) check(fields []string) error {
	if p.Number < 0 || p.Number > 1e9 || p.Limit < 1 || p.Limit > MaxLimit {
		return fault.Invalid.Errorf("page counts from 0, and limit is from 1 to %d", MaxLimit)
	}
	if p.SortBy != "" && !slices.Contains(fields, p.SortBy) {
		return fault.Invalid.Errorf("this list cannot be sorted by %.40q", p.SortBy).WithHint("sort_by takes: %s", strings.TrimPrefix(strings.Join(fields, ", "), ", "))
	}
	return nil
}

// Select returns a page of a query's rows, and counts them all.
func Select[T any](ctx context.Context, h db.Handle, q *db.Query, columns string, p Page, orders Orders) (List[T], error) {
	count, err := db.One[int](ctx, h, q.Select("COUNT(*)"), q.Args...)
	if err != nil {
		return List[T]{}, err
	}
	return SelectOf[T](ctx, h, q, columns, p, orders, count)
}

// SelectOf is Select where the count is known.
func SelectOf[T any](ctx context.Context, h db.Handle, q *db.Query, columns string, p Page, orders Orders, count int) (list List[T], err error) {
	list = List[T]{Count: count, Limit: p.Limit}
	if err := p.check(slices.Sorted(maps.Keys(orders))); err != nil || count == 0 {
		return list, err
	}
	terms := strings.Split(orders[p.SortBy], ", ")
	for i, term := range terms {
		column, descends := strings.CutSuffix(term, " DESC")
		if terms[i] = column; descends != p.Reverse {
			terms[i] += " DESC"
		}
	}
	statement := fmt.Sprintf("%s ORDER BY %s LIMIT %d OFFSET %d", q.Select(columns), strings.Join(terms, ", "), p.Limit, p.Number*p.Limit)
	list.Results, err = db.All[T](ctx, h, statement, q.Args...)
	return list, err
}

// Cut returns a page of what is all in memory. It sorts by any field that is text.
func Cut[T any](all []T, p Page) (List[T], error) {
	texts := map[string][]int{}
	for _, f := range Fields(reflect.TypeFor[T]()) {
		if f.Type.Kind() == reflect.String {
			texts[f.Name] = f.Index
		}
	}
	if err := p.check(slices.Sorted(maps.Keys(texts))); err != nil {
		return List[T]{}, err
	}
	if p.SortBy != "" {
		key := func(item T) string { return reflect.ValueOf(item).FieldByIndex(texts[p.SortBy]).String() }
		slices.SortStableFunc(all, func(a, b T) int { return strings.Compare(key(a), key(b)) })
	}
	if p.Reverse {
		slices.Reverse(all)
	}
	rest := all[min(len(all), p.Number*p.Limit):]
	return List[T]{len(all), p.Limit, rest[:min(len(rest), p.Limit)]}, nil
}

// A Moment is an argument that gives a time, or the zero time.
type Moment struct{ time.Time }

// UnmarshalValue reads RFC 3339, or a day in UTC.
func (m *Moment) UnmarshalValue(v value.Value) (err error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if m.Time, err = time.Parse(layout, value.Str(v)); err == nil {
			return nil
		}
	}
	return errors.New("must be a time such as 2030-01-31T09:00:00Z, or a day")
}

// Period is embedded in the arguments of a list that can be narrowed by time.
type Period struct {
	Since Moment `arg:"since,keyword" doc:"From this time on, in RFC 3339."`
	Until Moment `arg:"until,keyword" doc:"Before this time."`
}

// Narrow applies the period to a column.
func (p Period) Narrow(q *db.Query, column string) {
	q.Given(column+" >= ?", p.Since.Time)
	q.Given(column+" < ?", p.Until.Time)
}
