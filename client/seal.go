package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/value"
)

// A Seal is a master's word that a user had a document. Masters with the same key pair honour each other's.
type Seal struct {
	Master string `json:"master"` // tells one key pair from another
	By     string `json:"by"`
	MAC    string `json:"mac"`
}

// The reasons for which CheckSeal refuses a document.
var (
	ErrForeignSeal = errors.New("it was sealed by another master")
	ErrBrokenSeal  = errors.New("it has been changed since it was sealed")
)

// Seal has the master vouch for a document, of which it sees only a digest. With
// Salt's master it fails with errors.ErrUnsupported.
func (c *Client) Seal(ctx context.Context, document []byte) (Seal, error) {
	reply, err := c.askOfSeal(ctx, document, nil)
	return Seal{Master: reply.Text("master"), By: reply.Text("by"), MAC: reply.Text("mac")}, err
}

// CheckSeal returns nil if the master gave that seal for that document.
func (c *Client) CheckSeal(ctx context.Context, document []byte, seal Seal) error {
	reply, err := c.askOfSeal(ctx, document, value.DictOf("by", seal.By, "mac", seal.MAC))
	switch intact, ours := reply.Get("intact") == true, reply.Text("master") == seal.Master; {
	case err != nil || intact && ours:
		return err
	case !intact && !ours:
		return ErrForeignSeal
	}
	return ErrBrokenSeal
}

func (c *Client) askOfSeal(ctx context.Context, document []byte, seal Value) (*Dict, error) {
	digest := sha256.Sum256(document)
	reply, err := c.request(ctx, "brine_seal", value.DictOf("digest", hex.EncodeToString(digest[:]), "seal", seal))
	if err == nil && !reply.Has("master") {
		err = fmt.Errorf("only Brine's master has seals: %w", errors.ErrUnsupported)
	}
	return reply, err
}
