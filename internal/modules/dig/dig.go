// Package dig looks up DNS records, for the modules dig and dnsutil. It needs no dig program.
package dig

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// New returns the functions that both modules have, with module's name in their examples.
func New(module string) []*fn.Function {
	doc := func(summary, function string) fn.Doc {
		return fn.Doc{Summary: summary, Example: "salt '*' " + module + "." + function + " example.org"}
	}
	functions := []*fn.Function{
		fn.Acting("A", addresses("ip4"), doc("List a name's IPv4 addresses.", "A")),
		fn.Acting("AAAA", addresses("ip6"), doc("List a name's IPv6 addresses.", "AAAA")),
		fn.Acting("MX", mailServers, doc("List a domain's mail servers, as [preference, name].", "MX")),
		fn.Acting("NS", nameServers, doc("List a domain's name servers.", "NS")),
		fn.ReadOnly("check_ip", checkIP, fn.Docs(module)("Report whether a text is an address, with or without the length of a prefix.", "check_ip 10.0.0.0/8")),
	}
	if module == "dig" {
		return append(functions, fn.Acting("TXT", texts, doc("List a name's text records, each in quotes.", "TXT")),
			fn.Acting("CNAME", canonicalName, doc("Return the name that an alias leads to in the end, or ''.", "CNAME")),
			fn.Acting("PTR", pointers, fn.Docs(module)("List an address's names.", "PTR 192.0.2.7")))
	}
	return append(functions, fn.Acting("serial", serial, doc("Return a zone's serial number, which is kept in a grain.", "serial")))
}

type serverArg struct {
	Server string `arg:"nameserver" doc:"The server to ask, with a port if it is not 53."`
}

func (a serverArg) resolver() *net.Resolver {
	if a.Server == "" {
		return net.DefaultResolver
	}
	if _, _, err := net.SplitHostPort(a.Server); err != nil {
		a.Server = net.JoinHostPort(a.Server, "53")
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, a.Server)
	}}
}

// absolute keeps the search domains out of a lookup, as dig does.
func absolute(name string) string { return strings.TrimSuffix(name, ".") + "." }

// unlessAbsent tells "no such record", which is an answer, from a server that gave none.
func unlessAbsent(err error) error {
	if failure, ok := errors.AsType[*net.DNSError](err); ok && failure.IsNotFound {
		return nil
	}
	return err
}

type hostArgs struct {
	Host string `arg:"host,required" doc:"The name."`
	serverArg
}

func addresses(family string) fn.Body[hostArgs, []string] {
	return func(ctx context.Context, _ *fn.Job, a hostArgs) ([]string, error) {
		found, err := a.resolver().LookupNetIP(ctx, family, absolute(a.Host))
		return each(found, func(address netip.Addr) string { return address.Unmap().String() }), unlessAbsent(err)
	}
}

func texts(ctx context.Context, _ *fn.Job, a hostArgs) ([]string, error) {
	found, err := a.resolver().LookupTXT(ctx, absolute(a.Host))
	return each(found, strconv.Quote), unlessAbsent(err)
}

func canonicalName(ctx context.Context, _ *fn.Job, a hostArgs) (string, error) {
	found, err := a.resolver().LookupCNAME(ctx, absolute(a.Host))
	if strings.EqualFold(found, absolute(a.Host)) {
		found = ""
	}
	return found, unlessAbsent(err)
}

func pointers(ctx context.Context, _ *fn.Job, a hostArgs) ([]string, error) {
	found, err := a.resolver().LookupAddr(ctx, a.Host)
	return found, unlessAbsent(err)
}

type addressArgs struct {
	Address string `arg:"addr,required" doc:"The text."`
}

func checkIP(_ context.Context, _ *fn.Job, a addressArgs) (bool, error) {
	_, addressErr := netip.ParseAddr(a.Address)
	_, prefixErr := netip.ParsePrefix(a.Address)
	return addressErr == nil || prefixErr == nil, nil
}

func each[T any](records []T, show func(T) string) []string {
	shown := make([]string, len(records))
	for i, record := range records {
		shown[i] = show(record)
	}
	return shown
}

type domainArgs struct {
	Domain  string `arg:"domain,required" doc:"The domain."`
	Resolve *bool  `arg:"resolve" doc:"Give the servers' IPv4 addresses instead of their names; the default for NS."`
	serverArg
}

func (a domainArgs) named(ctx context.Context, host string, resolveByDefault bool) ([]string, error) {
	if a.Resolve == nil && !resolveByDefault || a.Resolve != nil && !*a.Resolve {
		return []string{host}, nil
	}
	return addresses("ip4")(ctx, nil, hostArgs{host, a.serverArg})
}

func mailServers(ctx context.Context, _ *fn.Job, a domainArgs) ([][]string, error) {
	records, err := a.resolver().LookupMX(ctx, absolute(a.Domain))
	err = unlessAbsent(err)
	var servers [][]string
	for _, record := range records {
		names, lookupErr := a.named(ctx, record.Host, false)
		if err = errors.Join(err, lookupErr); len(names) > 0 {
			servers = append(servers, []string{strconv.Itoa(int(record.Pref)), names[0]})
		}
	}
	return servers, err
}

func nameServers(ctx context.Context, _ *fn.Job, a domainArgs) ([]string, error) {
	records, err := a.resolver().LookupNS(ctx, absolute(a.Domain))
	err = unlessAbsent(err)
	var servers []string
	for _, record := range records {
		names, lookupErr := a.named(ctx, record.Host, true)
		servers, err = append(servers, names...), errors.Join(err, lookupErr)
	}
	return servers, err
}

type serialArgs struct {
	Zone   string `arg:"zone" doc:"The zone."`
	Update bool   `arg:"update" doc:"Move on to the next number, and keep it."`
}

func serial(ctx context.Context, job *fn.Job, a serialArgs) (value.Value, error) {
	grain := strings.TrimSuffix("dnsserial_"+a.Zone, "_")
	kept := job.Grains().Get(grain)
	if !a.Update && value.Truthy(kept) {
		return kept, nil
	}
	last, _ := strconv.ParseInt(value.Str(kept), 10, 64)
	today, _ := strconv.ParseInt(time.Now().Format("20060102")+"01", 10, 64)
	next := strconv.FormatInt(max(today, last+1), 10)
	if !a.Update {
		return next, nil
	}
	_, err := job.Call(ctx, "grains.setval", bind.Positional(grain, next))
	return next, err
}
