package databases

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/value"
)

// postgresWith serves postgres and pgjsonb, which differ in the option for the password, and in column types that the server converts to.
func postgresWith(passwordOption string) returners.Opener {
	return func(ctx context.Context, job *fn.Job, given *value.Dict) (returners.Sink, error) {
		if given.Has("sslcrl") {
			return returners.Sink{}, errors.New("the option sslcrl is not supported: remove it")
		}
		options := value.DictOf("host", "localhost", "port", 5432, "user", "salt", passwordOption, "salt", "db", "salt")
		options.Update(given)
		var settings []string
		for keyword, option := range map[string]string{
			"host": "host", "port": "port", "user": "user", "password": passwordOption, "dbname": "db",
			"sslmode": "sslmode", "sslcert": "sslcert", "sslkey": "sslkey", "sslrootcert": "sslrootcert",
		} {
			if v, ok := options.Lookup(option); ok {
				settings = append(settings, fmt.Sprintf("%s='%s'", keyword, strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(value.Str(v))))
			}
		}
		config, err := pgx.ParseConfig(strings.Join(settings, " "))
		if err != nil { // its own text repeats the settings
			return returners.Sink{}, fmt.Errorf("the options for PostgreSQL cannot be used: %w", errors.Unwrap(err))
		}
		config.DefaultQueryExecMode = pgx.QueryExecModeExec // a pooler in between keeps no prepared statement
		db := stdlib.OpenDB(*config)
		if err := db.PingContext(ctx); err != nil {
			return returners.Sink{}, errors.Join(err, db.Close())
		}
		return tables{
			db: db, master: job.Opts().Text("id"), yes: "true", no: "false", isRowFault: isPostgresRowFault,
			findReturn: `SELECT EXISTS (SELECT 1 FROM salt_returns WHERE jid = $1 AND id = $2)`,
			addReturn:  `INSERT INTO salt_returns (fun, jid, return, id, success, full_ret, alter_time) VALUES ($1, $2, $3, $4, $5, $6, to_timestamp($7))`,
			findEvent:  `SELECT EXISTS (SELECT 1 FROM salt_events WHERE tag = $1 AND data = $2 AND master_id = $3)`,
			addEvent:   `INSERT INTO salt_events (tag, data, master_id, alter_time) VALUES ($1, $2, $3, to_timestamp($4))`,
			addJob:     `INSERT INTO jids (jid, load) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		}.sink(), nil
	}
}

// isPostgresRowFault knows the classes for bad data, a broken constraint, and a value past a limit.
func isPostgresRowFault(err error) bool {
	fault, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"22", "23", "54"}, fault.Code[:2])
}
