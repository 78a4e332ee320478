package snmp

import (
	"context"
	"errors"
	"slices"

	"github.com/gosnmp/gosnmp"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/value"
)

// Walk reads all the objects under the roots, bulkSize at a time, or with 0 one by one.
// The library's own walk takes an agent's error for the end, and follows one that goes in circles.
func (s *Session) Walk(ctx context.Context, bulkSize int, roots ...OID) ([]Binding, error) {
	var w walk
	for _, root := range roots {
		for w.root, w.at = root, root; w.at != nil; {
			pdus, err := s.next(ctx, w.at, bulkSize)
			if refusal, ok := errors.AsType[*device.Rejected](err); ok && refusal.Answer == gosnmp.NoSuchName.String() {
				break // version 1's end of the tree
			} else if err != nil {
				return nil, err
			}
			if err := w.take(pdus); err != nil {
				return nil, err
			}
		}
	}
	return w.found, nil
}

type walk struct {
	root, at OID // at is nil once the walk has left the root
	found    []Binding
	size     int
}

func (w *walk) take(pdus []gosnmp.SnmpPDU) error {
	if len(pdus) == 0 {
		return errors.New("the device answered with no object")
	}
	for _, pdu := range pdus {
		b, err := bindingOf(pdu)
		switch {
		case err != nil:
			return err
		case isMissing(pdu) || len(b.OID) < len(w.root) || !slices.Equal(b.OID[:len(w.root)], w.root):
			w.at = nil
			return nil
		case slices.Compare(b.OID, w.at) <= 0:
			return &device.Rejected{Request: "walk " + w.root.String(), Answer: "it went back from " + w.at.String() + " to " + b.OID.String()}
		}
		if w.size += len(pdu.Name) + len(value.Str(b.Value)); w.size > device.MaxReply {
			return device.ReplyTooLong()
		}
		w.found, w.at = append(w.found, b), b.OID
	}
	return nil
}

// Rows sorts a walk into a table whose entry has an OID of that length. A row's keys are the columns' numbers, and "0" for its index.
func Rows(found []Binding, entryLength int) *value.List {
	rows, byIndex := value.NewList(), map[string]*value.Dict{}
	for _, b := range found {
		if len(b.OID) <= entryLength {
			continue
		}
		column, index := b.OID[entryLength:entryLength+1].String(), b.OID[entryLength+1:].String()
		if byIndex[index] == nil {
			byIndex[index] = value.DictOf("0", index)
			rows.Append(byIndex[index])
		}
		byIndex[index].Set(column, b.Value)
	}
	return rows
}
