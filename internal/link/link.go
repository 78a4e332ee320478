// Package link joins Brine to Brine: gRPC's framing over HTTP/2 and mutual TLS,
// with Salt's keys as the certificates. docs/protocol.md has the formats.
package link

const (
	// Offer is the field in which a master that accepts a minion names its Version.
	Offer = "brine_link"
	// Version counts changes that an older peer could not follow.
	Version = 1
)
