package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// versionFile has a dump's schema version. Each table is a file beside it, in COPY's text format.
const versionFile = "schema"

// tablesOf returns the tables that these steps make, but for the unlogged one, whose messages last for seconds.
func tablesOf(steps []string) (tables []string) {
	for _, m := range regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllStringSubmatch(strings.Join(steps, ";"), -1) {
		tables = append(tables, m[1])
	}
	return tables
}

func stepsUpTo(version int) ([]string, error) {
	if steps := migrations(); version >= 1 && version <= len(steps) {
		return steps[:version], nil
	}
	return nil, fmt.Errorf("the store has schema version %d, and this Brine knows only up to %d: run the newer Brine that wrote it", version, len(migrations()))
}

func inTransaction(ctx context.Context, connection string, options pgx.TxOptions, work func(pgx.Tx) error) error {
	conn, err := pgx.Connect(ctx, connection)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginTxFunc(ctx, conn, options, work)
}

// Dump writes the store, as it is at one moment, into a folder.
func Dump(ctx context.Context, connection, dir string) error {
	return inTransaction(ctx, connection, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		var version int
		if err := tx.QueryRow(ctx, "SELECT max(version) FROM brine_schema").Scan(&version); err != nil {
			return fmt.Errorf("the database holds no store: %w", err)
		}
		steps, err := stepsUpTo(version)
		if err != nil {
			return err
		}
		for _, table := range tablesOf(steps) {
			file, err := os.OpenFile(filepath.Join(dir, table), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			_, err = tx.Conn().PgConn().CopyTo(ctx, file, "COPY "+table+" TO STDOUT")
			if err = errors.Join(err, file.Close()); err != nil {
				return fmt.Errorf("copying %s: %w", table, err)
			}
		}
		return os.WriteFile(filepath.Join(dir, versionFile), []byte(strconv.Itoa(version)), 0o600)
	})
}

// Load puts what Dump wrote into a database that has no store, all or nothing. The next Open brings it up to date.
func Load(ctx context.Context, connection, dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, versionFile))
	if err != nil {
		return err
	}
	version, _ := strconv.Atoi(string(text)) // 0 is refused
	steps, err := stepsUpTo(version)
	if err != nil {
		return err
	}
	return inTransaction(ctx, connection, pgx.TxOptions{}, func(tx pgx.Tx) error {
		var used bool
		if err := tx.QueryRow(ctx, "SELECT to_regclass('brine_schema') IS NOT NULL").Scan(&used); err != nil {
			return err
		} else if used {
			return errors.New("the database has a store already: make an empty one, and name that in brine_store")
		}
		schema := fmt.Sprintf("CREATE TABLE brine_schema (version integer NOT NULL); INSERT INTO brine_schema VALUES (%d); %s; DELETE FROM identity", version, strings.Join(steps, ";"))
		if _, err := tx.Exec(ctx, schema); err != nil {
			return err
		}
		for _, table := range tablesOf(steps) {
			file, err := os.Open(filepath.Join(dir, table))
			if err != nil {
				return err
			}
			_, err = tx.Conn().PgConn().CopyFrom(ctx, file, "COPY "+table+" FROM STDIN")
			if err = errors.Join(err, file.Close()); err != nil {
				return fmt.Errorf("loading %s: %w", table, err)
			}
		}
		return nil
	})
}
