package sqlsource

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// Postgres is the pillar source postgres.
func Postgres(ctx context.Context, opts *value.Dict, id string, args bind.Args) (value.Value, error) {
	return read(ctx, opts.Dict("postgres"), id, args, func(ctx context.Context, l login) (connection, error) {
		if l.SSL.Len() > 0 {
			return nil, errors.New("postgres has no setting ssl: set PGSSLMODE and PGSSLROOTCERT in the master's environment")
		}
		where := url.Values{"host": {l.Host}, "port": {cmp.Or(l.Port, "5432")}}
		config, err := pgx.ParseConfig("postgres://?" + where.Encode())
		if err != nil {
			return nil, err
		}
		config.User, config.Password, config.Database = l.User, l.Password, l.Database
		config.DefaultQueryExecMode = pgx.QueryExecModeExec // parameters are bound, and results come as text
		conn, err := pgx.ConnectConfig(ctx, config)
		return postgres{conn}, err
	})
}

type postgres struct{ conn *pgx.Conn }

func (postgres) placeholder(n int) string { return "$" + strconv.Itoa(n) }

func (p postgres) close(ctx context.Context) { _ = p.conn.Close(ctx) }

func (p postgres) query(ctx context.Context, text string, parameters []any) (t table, err error) {
	rows, err := p.conn.Query(ctx, text, parameters...)
	if err != nil {
		return t, err
	}
	defer rows.Close()
	fields := rows.FieldDescriptions()
	for _, field := range fields {
		t.columns = append(t.columns, field.Name)
	}
	for rows.Next() {
		row, err := rows.Values()
		if err != nil {
			return t, err
		}
		for i, raw := range rows.RawValues() {
			var known bool
			if kind := fields[i].DataTypeOID; raw != nil && (kind == pgtype.JSONOID || kind == pgtype.JSONBOID) {
				if row[i], err = json.Load(string(raw), nil); err != nil {
					return t, err
				}
			} else if row[i], known = fromPostgres(row[i], kind == pgtype.DateOID); !known {
				row[i] = string(raw)
			}
		}
		t.rows = append(t.rows, row)
	}
	return t, rows.Err()
}

// fromPostgres reports false for a type that a pillar has no match for.
func fromPostgres(v any, dateOnly bool) (_ value.Value, known bool) {
	switch v := v.(type) {
	case nil, bool, string, float64:
		return v, true
	case int16:
		return int(v), true
	case int32:
		return int(v), true
	case int64:
		return int(v), true
	case float32:
		return widen(v), true
	case []byte:
		return value.Bytes(v), true
	case time.Time:
		return value.DateTime{Time: v.UTC(), DateOnly: dateOnly}, true
	case pgtype.Numeric:
		f, err := v.Float64Value()
		return f.Float64, err == nil
	case []any:
		for i := range v {
			if v[i], known = fromPostgres(v[i], false); !known {
				return nil, false
			}
		}
		return value.NewList(v...), true
	}
	return nil, false
}

// widen keeps 0.1 from becoming 0.10000000149.
func widen(f float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
	return wide
}
