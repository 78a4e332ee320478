package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// ErrNoRow means that One found nothing.
var ErrNoRow = errors.New("no such row")

// A Handle runs statements, in a transaction or outside any.
type Handle struct {
	on interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
	postgres bool
}

// dialect returns a statement and its arguments as the database at hand takes them.
func (h Handle) dialect(statement string, given []any) (string, []any, error) {
	args, err := stored(given)
	if err != nil || !h.postgres {
		return strings.ReplaceAll(statement, "LIST(?)", "(SELECT value FROM json_each(?))"), args, err
	}
	var b strings.Builder
	parts := strings.Split(strings.NewReplacer("NOT IN LIST(", "<> ALL(", "IN LIST(", "= ANY(").Replace(statement), "?")
	for i, part := range parts[:len(parts)-1] {
		if strings.HasSuffix(part, " ANY(") || strings.HasSuffix(part, " ALL(") {
			list, _ := given[i].([]string)
			args[i] = texts(list)
		}
		fmt.Fprintf(&b, "%s$%d", part, i+1)
	}
	return b.String() + parts[len(parts)-1], args, nil
}

// Exec runs a statement.
func (h Handle) Exec(ctx context.Context, statement string, args ...any) error {
	_, err := h.Change(ctx, statement, args...)
	return err
}

// Change is Exec that returns how many rows were changed.
func (h Handle) Change(ctx context.Context, statement string, args ...any) (int, error) {
	statement, args, err := h.dialect(statement, args)
	if err != nil {
		return 0, err
	}
	result, err := h.on.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

// Insert runs a statement for many rows, which take the place of the word ROWS. No two may have the same key.
func (h Handle) Insert(ctx context.Context, statement string, rows [][]any) error {
	atOnce := 32 // SQLite's driver binds in a time that grows with the square of the parameters
	if h.postgres {
		atOnce = 256
	}
	for chunk := range slices.Chunk(rows, atOnce) {
		row := ", (?" + strings.Repeat(", ?", len(chunk[0])-1) + ")"
		if err := h.Exec(ctx, strings.Replace(statement, "ROWS", "VALUES"+strings.Repeat(row, len(chunk))[1:], 1), slices.Concat(chunk...)...); err != nil {
			return err
		}
	}
	return nil
}

// DeleteFrom deletes, in each of the tables, the rows that have one of the keys in a column.
func (h Handle) DeleteFrom(ctx context.Context, column string, keys []string, tables ...string) error {
	for _, table := range tables {
		if err := h.Exec(ctx, "DELETE FROM "+table+" WHERE "+column+" IN LIST(?)", keys); err != nil {
			return err
		}
	}
	return nil
}

// Each calls take, which must run no statement, with every row. The columns fill a T, or the first
// fields of a struct T in their order, those of embedded structs included.
func Each[T any](ctx context.Context, h Handle, take func(T), query string, args ...any) error {
	query, args, err := h.dialect(query, args)
	if err != nil {
		return err
	}
	rows, err := h.on.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	var row, zero T
	into := destinations(reflect.ValueOf(&row).Elem())
	for rows.Next() {
		row = zero
		if err := rows.Scan(into[:min(len(columns), len(into))]...); err != nil {
			return err
		}
		take(row)
	}
	return rows.Err()
}

// All returns the rows of Each.
func All[T any](ctx context.Context, h Handle, query string, args ...any) (all []T, err error) {
	err = Each(ctx, h, func(row T) { all = append(all, row) }, query, args...)
	return all, err
}

// One returns the first row, or ErrNoRow.
func One[T any](ctx context.Context, h Handle, query string, args ...any) (row T, err error) {
	all, err := All[T](ctx, h, query, args...)
	if err != nil {
		return row, err
	}
	if len(all) == 0 {
		return row, ErrNoRow
	}
	return all[0], nil
}

// A Query is the FROM and WHERE of a statement that is built in steps.
type Query struct {
	From       string
	conditions []string
	Args       []any
}

// Where adds a condition.
func (q *Query) Where(condition string, args ...any) {
	q.conditions, q.Args = append(q.conditions, "("+condition+")"), append(q.Args, args...)
}

// Given adds a condition on one argument, unless that is zero.
func (q *Query) Given(condition string, arg any) {
	if !reflect.ValueOf(arg).IsZero() {
		q.Where(condition, arg)
	}
}

// Select returns the statement, to be run with q.Args.
func (q *Query) Select(columns string) string {
	return "SELECT " + columns + " FROM " + q.From + " WHERE " + strings.Join(append([]string{"TRUE"}, q.conditions...), " AND ")
}

// Lead makes q read the rows of another table first, and for each of those look up its own, which it calls alias.
// q's conditions must already tie the two together.
func (h Handle) Lead(q *Query, first, alias string) {
	if h.postgres { // OFFSET keeps the planner from rearranging it
		q.From, q.conditions = "LATERAL ("+q.Select("*")+" OFFSET 0) "+alias, nil
	}
	q.From = first + " CROSS JOIN " + q.From
}

// Like returns the condition that a column matches a pattern of Glob, in any case of ASCII.
func Like(column string) string { return "LOWER(" + column + `) LIKE ? ESCAPE '\'` }

// Containing returns a pattern for Like that finds a glob anywhere. The empty one stays empty.
func Containing(glob string) string {
	if glob == "" {
		return ""
	}
	return Glob("*" + glob + "*")
}

// Glob turns a pattern with * and ? into one for Like. The empty pattern stays empty.
func Glob(pattern string) string {
	lower := func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}
	return strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`, "*", "%", "?", "_").Replace(strings.Map(lower, pattern))
}
