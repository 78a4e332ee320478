package sqlsource

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"math/big"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// MySQL is the pillar source mysql.
func MySQL(ctx context.Context, opts *value.Dict, id string, args bind.Args) (value.Value, error) {
	return read(ctx, opts.Dict("mysql"), id, args, func(_ context.Context, l login) (_ connection, err error) {
		config := mysql.NewConfig()
		config.Net, config.Addr = "tcp", net.JoinHostPort(l.Host, cmp.Or(l.Port, "3306"))
		config.User, config.Passwd, config.DBName, config.ParseTime = l.User, l.Password, l.Database, true
		if config.TLS, err = mysqlTLS(l); err != nil {
			return nil, err
		}
		connector, err := mysql.NewConnector(config)
		if err != nil {
			return nil, err
		}
		return mysqlDB{sql.OpenDB(connector)}, nil
	})
}

type tlsFiles struct {
	CA   string `arg:"ca"`
	Cert string `arg:"cert"`
	Key  string `arg:"key"`
}

func mysqlTLS(l login) (*tls.Config, error) {
	if l.SSL.Len() == 0 {
		return nil, nil
	}
	var files tlsFiles
	if err := bind.SignatureOf[tlsFiles]().Bind("mysql:ssl", bind.Args{Keywords: l.SSL}, &files); err != nil {
		return nil, err
	}
	config := &tls.Config{ServerName: l.Host}
	if files.CA != "" {
		pem, err := os.ReadFile(files.CA)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.Join(errors.New("mysql:ssl:ca must be a file of certificates"), err)
		}
	}
	if files.Cert == "" {
		return config, nil
	}
	pair, err := tls.LoadX509KeyPair(files.Cert, cmp.Or(files.Key, files.Cert))
	config.Certificates = []tls.Certificate{pair}
	return config, err
}

type mysqlDB struct{ db *sql.DB }

func (mysqlDB) placeholder(int) string { return "?" }

func (m mysqlDB) close(context.Context) { m.db.Close() }

func (m mysqlDB) query(ctx context.Context, text string, parameters []any) (t table, err error) {
	rows, err := m.db.QueryContext(ctx, text, parameters...)
	if err != nil {
		return t, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return t, err
	}
	for _, column := range types {
		t.columns = append(t.columns, column.Name())
	}
	for rows.Next() {
		row, into := make([]any, len(types)), make([]any, len(types))
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			return t, err
		}
		for i, column := range types {
			row[i] = fromMySQL(row[i], column.DatabaseTypeName())
		}
		t.rows = append(t.rows, row)
	}
	return t, rows.Err()
}

func fromMySQL(v any, kind string) value.Value {
	switch v := v.(type) {
	case int64:
		return int(v)
	case uint64:
		return value.Int(new(big.Int).SetUint64(v))
	case float32:
		return widen(v)
	case time.Time:
		return value.DateTime{Time: v, DateOnly: kind == "DATE"}
	case []byte:
		if f, err := strconv.ParseFloat(string(v), 64); err == nil && kind == "DECIMAL" {
			return f
		} else if strings.HasSuffix(kind, "BLOB") || strings.HasSuffix(kind, "BINARY") || kind == "BIT" {
			return value.Bytes(v)
		}
		return string(v)
	}
	return v
}
