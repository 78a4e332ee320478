package transport

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
	"github.com/brine-project/brine/internal/wire/outbox"
)

// The topics of zmq_filtering, besides each minion's own.
const (
	broadcastTopic = "broadcast"
	syndicTopic    = "syndic"
)

func topicOf(id string) string {
	sum := sha1.Sum([]byte(id))
	return hex.EncodeToString(sum[:])
}

// A subscriber is a connection to the publish port.
type subscriber struct {
	framer
	server *Server
	out    *outbox.Outbox

	// The rest is guarded by Server.mu.
	topic      string // of the minion that it says it is, or "" if it gets every job
	wantsTopic bool   // it drops ZeroMQ messages that have none
}

// Write cuts off a peer that takes nothing, however short its queue.
func (s *subscriber) Write(framed []byte) (int, error) {
	_ = s.SetWriteDeadline(time.Now().Add(transferTimeout)) // the write reports a closed connection
	n, err := s.framer.Write(framed)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.server.stalled.Add(1)
	}
	_ = s.SetWriteDeadline(time.Time{})
	return n, err
}

// ServeJobs takes subscribers until ctx ends. Over TCP each opens with a hello, from which identify proves its id.
func (s *Server) ServeJobs(ctx context.Context, listener net.Listener, identify func(hello []byte, from netip.Addr) (id string, err error)) {
	s.serve(ctx, listener, func(c *conn, proven func()) error {
		defer context.AfterFunc(ctx, func() { c.Close() })()
		f, err := s.config.open(ctx, c, pub, "")
		if err != nil {
			return err
		}
		peer := &subscriber{framer: f, server: s}
		peer.out = outbox.New(peer, s.limits.Queue)
		defer s.remove(peer)
		if zmtp, ok := f.(zmtpFramer); ok {
			return s.hearTopics(peer, zmtp, proven)
		}
		if s.config.Kind == webSocket { // its subscribers never speak
			s.add(peer, "", false)
			proven()
		}
		for {
			_, hello, err := receive(f, s.limits.Stranger)
			if err != nil {
				return err
			}
			id, err := identify(hello, addressOf(c.RemoteAddr()))
			if err != nil { // on which a minion signs in again
				return err
			}
			s.add(peer, topicOf(id), false)
			proven()
		}
	})
}

func (s *Server) hearTopics(peer *subscriber, c zmtpFramer, proven func()) error {
	var (
		everything, broadcasts bool
		own                    string
	)
	for {
		topic, err := c.nextTopic(func(pong []byte) { peer.out.Send(pong) })
		if err != nil {
			return err
		}
		everything, broadcasts = everything || topic == "", broadcasts || topic == broadcastTopic
		if len(topic) == hex.EncodedLen(sha1.Size) {
			own = topic
		}
		switch {
		case everything:
			s.add(peer, "", false)
		case broadcasts:
			s.add(peer, own, true)
		default:
			continue
		}
		proven()
	}
}

func (s *Server) add(peer *subscriber, topic string, wantsTopic bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	peer.topic, peer.wantsTopic = topic, wantsTopic
	s.subscribers[peer] = struct{}{}
}

func (s *Server) remove(peer *subscriber) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.subscribers, peer)
}

// Subscribers returns how many connections have subscribed from each address.
func (s *Server) Subscribers() map[netip.Addr]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := map[netip.Addr]int{}
	for peer := range s.subscribers {
		counts[addressOf(peer.RemoteAddr())]++
	}
	return counts
}

// Publish queues a job without blocking: for every subscriber if minions is nil,
// and otherwise for all but those that are known to be some other minion.
func (s *Server) Publish(job []byte, minions []string) (err error) {
	if s.config.Kind != zeroMQ { // Salt 3007 wants it packed once more, and 3006 takes that too
		if job, err = wire.Marshal(value.Bytes(job)); err != nil {
			return err
		}
	}
	wanted := make(map[string]bool, len(minions))
	for _, id := range minions {
		wanted[topicOf(id)] = true
	}
	framed := map[bool][]byte{} // by wantsTopic
	s.mu.Lock()
	defer s.mu.Unlock()
	for peer := range s.subscribers {
		if minions != nil && peer.topic != "" && !wanted[peer.topic] {
			continue
		}
		if framed[peer.wantsTopic] == nil {
			framed[peer.wantsTopic] = peer.frame(peer.route(), job)
		}
		if !peer.out.Send(framed[peer.wantsTopic]) {
			s.behind.Add(1)
			s.log.Warn("Cut off a subscriber that fell more than pub_hwm jobs behind", "peer", peer.RemoteAddr())
			delete(s.subscribers, peer)
		}
	}
	return nil
}

func (s *subscriber) route() route {
	if s.wantsTopic {
		return route{[]byte(broadcastTopic)}
	}
	return nil
}
