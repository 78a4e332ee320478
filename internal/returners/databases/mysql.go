package databases

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/value"
)

type mysqlOptions struct {
	Host     string `arg:"host" default:"salt"`
	Port     string `arg:"port" default:"3306"`
	User     string `arg:"user" default:"salt"`
	Password string `arg:"pass" default:"salt"`
	Database string `arg:"db" default:"salt"`
	CA       string `arg:"ssl_ca"`
	Cert     string `arg:"ssl_cert"`
	Key      string `arg:"ssl_key"`
	Socket   string `arg:"unix_socket"`
}

func mysqlConfig(options *value.Dict) (config *mysql.Config, err error) {
	var o mysqlOptions
	if err := bind.Decode(options, &o); err != nil {
		return nil, err
	}
	for _, text := range []*string{&o.Password, &o.CA, &o.Cert, &o.Key} {
		if strings.EqualFold(*text, "none") { // as Salt's manual writes them
			*text = ""
		}
	}
	config = mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd, config.DBName = "tcp", net.JoinHostPort(o.Host, o.Port), o.User, o.Password, o.Database
	config.MaxAllowedPacket, config.Logger = 0, &mysql.NopLogger{} // 0 asks the server
	if o.Socket != "" {
		config.Net, config.Addr = "unix", o.Socket
	}
	if o.CA != "" || o.Cert != "" {
		config.TLS, err = certs.ClientTLS(o.CA, o.Cert, o.Key)
	}
	return config, err
}

func openMySQL(ctx context.Context, job *fn.Job, options *value.Dict) (returners.Sink, error) {
	config, err := mysqlConfig(options)
	if err != nil {
		return returners.Sink{}, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return returners.Sink{}, err
	}
	t := tables{
		db: sql.OpenDB(connector), master: job.Opts().Text("id"), yes: "1", no: "0", isRowFault: isMySQLRowFault,
		findReturn: "SELECT EXISTS (SELECT 1 FROM salt_returns WHERE jid = ? AND CAST(id AS BINARY) = ?)",
		addReturn:  "INSERT INTO salt_returns (fun, jid, `return`, id, success, full_ret, alter_time) VALUES (?, ?, ?, ?, ?, ?, FROM_UNIXTIME(?))",
		findEvent:  "SELECT EXISTS (SELECT 1 FROM salt_events WHERE tag = ? AND CAST(data AS BINARY) = ? AND master_id = ?)",
		addEvent:   "INSERT INTO salt_events (tag, data, master_id, alter_time) VALUES (?, ?, ?, FROM_UNIXTIME(?))",
		addJob:     "INSERT INTO jids (jid, `load`) VALUES (?, ?) ON DUPLICATE KEY UPDATE jid = jid",
	}
	if err := t.db.QueryRowContext(ctx, "SELECT @@max_allowed_packet").Scan(&t.largest); err != nil {
		return returners.Sink{}, errors.Join(err, t.db.Close())
	}
	return t.sink(), nil
}

// isMySQLRowFault knows the classes for bad data and a broken constraint, and the errors for text that a column's character set lacks.
func isMySQLRowFault(err error) bool {
	fault, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (slices.Contains([]string{"22", "23"}, string(fault.SQLState[:2])) || slices.Contains([]uint16{1267, 1300, 1366, 3854, 3988}, fault.Number))
}
