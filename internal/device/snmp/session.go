// Package snmp reads and writes a device's objects by SNMP v1, v2c and v3.
package snmp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gosnmp/gosnmp"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// A Session serves one call at a time.
type Session struct {
	client  *gosnmp.GoSNMP
	retries int
}

// Open sends nothing. SSH carries no UDP, so a login's jump host is not used.
func Open(ctx context.Context, _ *device.Network, l device.Login) (*Session, error) {
	client, err := newClient(l)
	if err != nil {
		return nil, err
	}
	client.Context = ctx
	if err := client.Connect(); err != nil {
		return nil, err
	}
	return &Session{client, client.Retries}, nil
}

// Close frees the socket.
func (s *Session) Close() { s.client.Conn.Close() }

// Get reads objects, all of which must exist.
func (s *Session) Get(ctx context.Context, oids ...OID) (found []Binding, err error) {
	for batch := range slices.Chunk(names(oids), gosnmp.MaxOids) {
		pdus, err := s.ask(ctx, "get", batch, s.retries, func() (*gosnmp.SnmpPacket, error) { return s.client.Get(batch) })
		if err != nil {
			return nil, err
		} else if len(pdus) != len(batch) {
			return nil, fmt.Errorf("the device answered with %d objects for %d", len(pdus), len(batch))
		}
		if found, err = appendExisting(found, "get", pdus); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// GetNext reads the object that follows oid.
func (s *Session) GetNext(ctx context.Context, oid OID) ([]Binding, error) {
	pdus, err := s.next(ctx, oid, 0)
	if err != nil {
		return nil, err
	}
	return appendExisting(nil, "getnext", pdus)
}

// BulkGet reads the object that follows each scalar, and up to most that follow each repeater.
func (s *Session) BulkGet(ctx context.Context, scalars, repeaters []OID, most int) (singles, listing []Binding, err error) {
	pdus, err := s.bulk(ctx, scalars, repeaters, most)
	if err != nil {
		return nil, nil, err
	}
	split := min(len(scalars), len(pdus))
	if singles, err = appendExisting(nil, "bulkget", pdus[:split]); err != nil {
		return nil, nil, err
	}
	listing, err = appendExisting(nil, "bulkget", slices.DeleteFunc(pdus[split:], isMissing))
	return singles, listing, err
}

// Set writes objects in one request, which is sent once. A dry run only reads them.
func (s *Session) Set(ctx context.Context, assignments []Assignment, dryRun bool) ([]Binding, device.Effect, error) {
	var pdus []gosnmp.SnmpPDU
	var oids []OID
	var wanted []Binding
	for _, a := range assignments {
		b, _ := bindingOf(a.pdu) // its name was an OID
		pdus, oids, wanted = append(pdus, a.pdu), append(oids, b.OID), append(wanted, b)
	}
	if len(pdus) == 0 {
		return nil, device.Effect{}, mistake("there is nothing to set")
	}
	// An object that cannot be read may still be written, such as one of a new row.
	before, err := s.Get(ctx, oids...)
	if _, unreadable := errors.AsType[*device.Rejected](err); err != nil && !unreadable {
		return nil, device.Effect{}, err
	}
	if !dryRun {
		if _, err := s.ask(ctx, "set", names(oids), 0, func() (*gosnmp.SnmpPacket, error) { return s.client.Set(pdus) }); err != nil {
			return nil, device.Effect{}, err
		}
	}
	diff := files.DiffText(listed(before), listed(wanted))
	return wanted, device.Effect{Changed: diff != "", Diff: diff}, nil
}

func listed(bindings []Binding) string {
	var text strings.Builder
	for _, b := range bindings {
		fmt.Fprintf(&text, "%s = %s\n", b.OID, value.Repr(b.Value))
	}
	return text.String()
}

// next asks in bulk if size is above 0.
func (s *Session) next(ctx context.Context, oid OID, size int) ([]gosnmp.SnmpPDU, error) {
	if size > 0 {
		return s.bulk(ctx, nil, []OID{oid}, size)
	}
	asked := []string{oid.String()}
	return s.ask(ctx, "getnext", asked, s.retries, func() (*gosnmp.SnmpPacket, error) { return s.client.GetNext(asked) })
}

func (s *Session) bulk(ctx context.Context, scalars, repeaters []OID, most int) ([]gosnmp.SnmpPDU, error) {
	asked := names(slices.Concat(scalars, repeaters))
	if s.client.Version == gosnmp.Version1 {
		return nil, mistake("SNMP v1 has no bulk requests").WithHint("use walk or table, or the version v2c")
	} else if len(asked) == 0 || len(asked) > gosnmp.MaxOids || most < 1 {
		return nil, mistake("a bulk request takes 1 to %d OIDs, and a size of at least 1", gosnmp.MaxOids)
	}
	return s.ask(ctx, "bulkget", asked, s.retries, func() (*gosnmp.SnmpPacket, error) {
		return s.client.GetBulk(asked, uint8(len(scalars)), uint32(most))
	})
}

func (s *Session) ask(ctx context.Context, call string, asked []string, retries int, send func() (*gosnmp.SnmpPacket, error)) ([]gosnmp.SnmpPDU, error) {
	s.client.Context, s.client.Retries = ctx, retries
	reply, err := send()
	switch {
	case errors.Is(err, gosnmp.ErrMaxRetriesExceeded):
		return nil, fmt.Errorf("the device did not answer by SNMP within %v; it would be as silent to a wrong community or privacy key", s.client.Timeout)
	case isDenial(err):
		return nil, &device.Rejected{Request: call, Answer: "it does not take this SNMP v3 user, method or password (" + err.Error() + ")"}
	case err != nil:
		return nil, err
	case reply.Error != gosnmp.NoError:
		if i := int(reply.ErrorIndex); i >= 1 && i <= len(asked) {
			call += " " + asked[i-1]
		}
		return nil, &device.Rejected{Request: call, Answer: reply.Error.String()}
	}
	return reply.Variables, nil
}

func isDenial(err error) bool {
	denials := []error{gosnmp.ErrUnknownUsername, gosnmp.ErrWrongDigest, gosnmp.ErrDecryption, gosnmp.ErrUnknownSecurityLevel}
	// An agent cannot sign its complaint about a key, and the library has only words for an unsigned reply.
	return err != nil && strings.Contains(err.Error(), "not authentic") ||
		slices.ContainsFunc(denials, func(denial error) bool { return errors.Is(err, denial) })
}

func isMissing(pdu gosnmp.SnmpPDU) bool {
	return pdu.Type == gosnmp.NoSuchObject || pdu.Type == gosnmp.NoSuchInstance || pdu.Type == gosnmp.EndOfMibView
}

func appendExisting(found []Binding, call string, pdus []gosnmp.SnmpPDU) ([]Binding, error) {
	for _, pdu := range pdus {
		b, err := bindingOf(pdu)
		if err != nil {
			return nil, err
		} else if isMissing(pdu) {
			return nil, &device.Rejected{Request: call + " " + b.OID.String(), Answer: pdu.Type.String()}
		}
		found = append(found, b)
	}
	return found, nil
}

func names(oids []OID) []string {
	texts := make([]string, len(oids))
	for i, oid := range oids {
		texts[i] = oid.String()
	}
	return texts
}
