package napalm

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A row is one record of a device's answer, in the device's own spelling. Its methods give NAPALM's.
type row map[string]string

// unknown is NAPALM's number for what a device does not tell.
const unknown = -1

func (r row) whole(column string, otherwise int) int {
	if n, err := strconv.Atoi(r[column]); err == nil {
		return n
	}
	return otherwise
}

func (r row) number(column string, otherwise float64) float64 {
	if n, err := strconv.ParseFloat(r[column], 64); err == nil {
		return n
	}
	return otherwise
}

// mac gives 00:1C:73:AA:BB:CC, or "" for what is no address.
func (r row) mac(column string) string {
	address, err := net.ParseMAC(r[column])
	if err != nil {
		return ""
	}
	return strings.ToUpper(address.String())
}

// MAC spells an address as the getters do, and leaves other text as it is.
func MAC(text string) string { return cmp.Or(row{"mac": text}.mac("mac"), text) }

func (r row) up() bool { return strings.EqualFold(r["oper"], "up") }

// enabled reads a column that is the interface's own setting on some platforms, and the reason for its state on others.
func (r row) enabled(downMeansDisabled bool) bool {
	admin := strings.ToLower(r["admin"])
	if admin == "down" {
		return !downMeansDisabled
	}
	return admin != "" && admin != "disabled" && admin != "deleted" && !strings.HasPrefix(admin, "admin")
}

// megabits reads "1000000 Kbit" or "10Gbps". A bare number is in megabits.
func (r row) megabits(column string) float64 {
	text := strings.ToLower(r[column])
	unit := strings.TrimLeft(text, "0123456789. ")
	n, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, unit)), 64)
	switch {
	case err != nil:
		return unknown
	case strings.HasPrefix(unit, "b"):
		return n / 1e6
	case strings.HasPrefix(unit, "k"):
		return n / 1e3
	case strings.HasPrefix(unit, "g"):
		return n * 1e3
	}
	return n
}

// seconds reads a bare number, "1 week, 2 days", "3d04h" or "5 days, 1:02:03".
func (r row) seconds(column string) float64 {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	units := map[string]float64{"y": 365 * day, "w": 7 * day, "d": day, "h": hour, "m": minute, "s": 1}
	parts := regexp.MustCompile(`(\d+):(\d\d):(\d\d)|(\d+) *([ywdhms])`).FindAllStringSubmatch(r[column], -1)
	if parts == nil {
		return r.number(column, unknown)
	}
	total := 0.0
	for _, part := range parts {
		found := row{"h": part[1], "m": part[2], "s": part[3], part[5]: part[4]}
		for unit, size := range units {
			total += size * found.number(unit, 0)
		}
	}
	return total
}

// capabilities reads LLDP's, as letters ("B,R") or as words ("Bridge, WLAN Access Point").
func (r row) capabilities(column string) []string {
	names := map[string]string{
		"b": "bridge", "bridge": "bridge", "r": "router", "router": "router", "p": "repeater", "repeater": "repeater",
		"t": "telephone", "tel": "telephone", "telephone": "telephone", "w": "wlan-access-point", "wlan": "wlan-access-point",
		"c": "docsis-cable-device", "docsis": "docsis-cable-device", "s": "station", "station": "station", "o": "other", "other": "other",
	}
	var found []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(r[column]), func(c rune) bool { return !unicode.IsLetter(c) }) {
		if name, ok := names[word]; ok {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found
}
