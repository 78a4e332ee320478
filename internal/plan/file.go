package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/brine-project/brine/client"
)

// Format is the version of the plan file that this release writes, and the latest that it reads.
//
// A seal is over the compact JSON of a Plan. So a field that is added later must be
// left out when it is empty, and none may be moved: testdata has a file of each format.
const Format = 1

// MaxSize is the size in bytes of the largest plan file that is written or read.
const MaxSize = 256 << 20

// Encode returns the plan as its file has it.
func (p *Plan) Encode() ([]byte, error) {
	data, err := json.MarshalIndent(p, "", " ")
	if len(data) >= MaxSize {
		return nil, fmt.Errorf("the plan has more than %d MB: plan for a part of the fleet at a time", MaxSize>>20)
	}
	return append(data, '\n'), err
}

// Read reads a plan file. Only the master can say whether it is genuine: see Verify.
func Read(r io.Reader) (*Plan, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it has more than %d MB, which no plan has", MaxSize>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var head struct {
		Format int `json:"brine_plan"`
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return nil, fmt.Errorf("it is damaged, or is not a plan, which is JSON in UTF-8 (%w)", err)
	case head.Format < 1:
		return nil, errors.New("it is not a plan, as it has no brine_plan")
	case head.Format > Format:
		return nil, fmt.Errorf("it has format %d, and this Brine knows only up to %d", head.Format, Format)
	}
	var p Plan
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil {
		return nil, fmt.Errorf("it is damaged, or has been edited (%w)", err)
	}
	return &p, nil
}

// Verify returns nil if this master sealed the plan as it is. It may return client.ErrForeignSeal or client.ErrBrokenSeal.
func (p *Plan) Verify(ctx context.Context, master *client.Client) error {
	document, err := p.document()
	if err != nil {
		return err
	}
	return master.CheckSeal(ctx, document, p.Seal)
}

func (p *Plan) seal(ctx context.Context, master *client.Client) error {
	document, err := p.document()
	if err == nil {
		p.Seal, err = master.Seal(ctx, document)
	}
	return err
}

// document is what the seal is over. Line ends and indentation, which a checkout or an editor may change, are no part of it.
func (p *Plan) document() ([]byte, error) {
	unsealed := *p
	unsealed.Seal = client.Seal{}
	return json.Marshal(unsealed)
}
