package snmp

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gosnmp/gosnmp"

	"github.com/brine-project/brine/internal/value"
)

// An OID is an object's numbers.
type OID []uint32

// ParseOID reads numbers with dots between them.
func ParseOID(text string) (oid OID, err error) {
	for part := range strings.SplitSeq(strings.TrimPrefix(strings.TrimSpace(text), "."), ".") {
		n, err := strconv.ParseUint(part, 10, 32)
		if err != nil {
			return nil, mistake("'%s' is no OID", text).WithHint("give its numbers, such as 1.3.6.1.2.1.1.5.0: Brine reads no MIBs")
		}
		oid = append(oid, uint32(n))
	}
	return oid, nil
}

func (o OID) String() string {
	parts := make([]string, len(o))
	for i, n := range o {
		parts[i] = strconv.FormatUint(uint64(n), 10)
	}
	return strings.Join(parts, ".")
}

// A Binding is an object with its value: a number, or text.
type Binding struct {
	OID   OID
	Value value.Value
}

func bindingOf(pdu gosnmp.SnmpPDU) (Binding, error) {
	oid, err := ParseOID(pdu.Name)
	return Binding{oid, valueOf(pdu)}, err
}

func valueOf(pdu gosnmp.SnmpPDU) value.Value {
	switch v := pdu.Value.(type) {
	case []byte:
		if utf8.Valid(v) && !strings.ContainsFunc(strings.TrimSuffix(string(v), "\x00"), isBinary) {
			return string(v)
		}
		return net.HardwareAddr(v).String()
	case string:
		return strings.TrimPrefix(v, ".")
	case uint32:
		if pdu.Type == gosnmp.TimeTicks {
			return timedelta(v)
		}
	}
	return value.From(pdu.Value)
}

func isBinary(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n", r) }

// timedelta writes hundredths of a second as Python does.
func timedelta(ticks uint32) string {
	const day = 24 * 3600
	seconds := ticks / 100
	text := fmt.Sprintf("%d:%02d:%02d", seconds%day/3600, seconds%3600/60, seconds%60)
	if ticks%100 != 0 {
		text += fmt.Sprintf(".%02d0000", ticks%100)
	}
	switch days := seconds / day; days {
	case 0:
		return text
	case 1:
		return "1 day, " + text
	default:
		return fmt.Sprintf("%d days, %s", days, text)
	}
}

// An Assignment is a value to be written.
type Assignment struct{ pdu gosnmp.SnmpPDU }

// Assign makes text into a value of the kind string, integer, gauge or address.
func Assign(oid OID, kind, text string) (Assignment, error) {
	syntax, err := choose("type", kind, map[string]gosnmp.Asn1BER{
		"string": gosnmp.OctetString, "integer": gosnmp.Integer, "gauge": gosnmp.Gauge32, "address": gosnmp.IPAddress,
	})
	if err != nil {
		return Assignment{}, err
	}
	pdu, fits := gosnmp.SnmpPDU{Name: oid.String(), Type: syntax, Value: []byte(text)}, true
	switch syntax {
	case gosnmp.Integer:
		n, err := strconv.ParseInt(text, 10, 32)
		pdu.Value, fits = int(n), err == nil
	case gosnmp.Gauge32:
		n, err := strconv.ParseUint(text, 10, 32)
		pdu.Value, fits = uint(n), err == nil
	case gosnmp.IPAddress:
		address, err := netip.ParseAddr(text)
		pdu.Value, fits = text, err == nil && address.Is4()
	}
	if !fits {
		return Assignment{}, mistake("the value for %s is not of the type %s", oid, kind)
	}
	return Assignment{pdu}, nil
}
