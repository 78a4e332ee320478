package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const selectTokens = "SELECT hash, started, expires, login FROM tokens "

// AddToken implements store.Tokens.
func (s *Store) AddToken(ctx context.Context, t store.Token) error {
	fields := value.DictOf("name", t.Name, "backend", t.Backend, "address", t.Address, "groups", value.Strings(t.Groups))
	if t.Rules != nil {
		fields.Set("rules", t.Rules)
	}
	login, err := wire.Marshal(fields)
	if err != nil {
		return err
	}
	if _, err := s.write(ctx, "DELETE FROM tokens WHERE expires <= $1", time.Now().UnixMicro()); err != nil {
		return err
	}
	_, err = s.write(ctx, "INSERT INTO tokens (hash, started, expires, login) VALUES ($1, $2, $3, $4)",
		t.Hash, t.Start.UnixMicro(), t.Expire.UnixMicro(), login)
	return err
}

// Token implements store.Tokens.
func (s *Store) Token(ctx context.Context, hash string) (store.Token, error) {
	return only(collect(ctx, s.db, scanToken, selectTokens+"WHERE hash = $1", hash))
}

// Tokens implements store.Tokens.
func (s *Store) Tokens(ctx context.Context) ([]store.Token, error) {
	return collect(ctx, s.db, scanToken, selectTokens+"WHERE expires > $1 ORDER BY expires, hash", time.Now().UnixMicro())
}

// DeleteToken implements store.Tokens.
func (s *Store) DeleteToken(ctx context.Context, hash string) error {
	_, err := s.write(ctx, "DELETE FROM tokens WHERE hash = $1", hash)
	return err
}

func scanToken(row *sql.Rows) (t store.Token, err error) {
	var started, expires int64
	var login []byte
	if err := row.Scan(&t.Hash, &started, &expires, &login); err != nil {
		return t, err
	}
	t.Start, t.Expire = time.UnixMicro(started).UTC(), time.UnixMicro(expires).UTC()
	fields, err := wire.UnmarshalDict(login)
	t.Name, t.Backend, t.Address, t.Groups = fields.Text("name"), fields.Text("backend"), fields.Text("address"), wire.Texts(fields.Get("groups"))
	t.Rules, _ = fields.Get("rules").(*value.List)
	return t, err
}
