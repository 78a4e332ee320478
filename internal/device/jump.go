package device

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/brine-project/brine/internal/ssh/dial"
)

// A jumpHost is one login that all the devices behind it share. It ends with the last of their streams.
type jumpHost struct {
	network *Network
	login   Login
	turn    chan struct{}

	conn    *dial.Conn
	streams int
}

func (n *Network) through(l Login) *jumpHost {
	login := *l.Jump
	login.SSH = l.SSH
	var key string
	for hop := &login; hop != nil; hop = hop.Jump {
		key += fmt.Sprintf("%q %d %q %#v\n", hop.Host, hop.Port, hop.Credentials, hop.SSH)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.jumps[key] == nil {
		n.jumps[key] = &jumpHost{network: n, login: login, turn: make(chan struct{}, 1)}
	}
	return n.jumps[key]
}

func (j *jumpHost) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := j.hold(ctx)
	if err != nil {
		// Not wrapped: the jump host's denial is not the device's.
		return nil, fmt.Errorf("the jump host %s: %v", j.login.Host, err) //nolint:errorlint // see above
	}
	stream, err := conn.DialContext(ctx, network, address)
	if err != nil {
		j.release()
		return nil, fmt.Errorf("from the jump host %s: %w", j.login.Host, err)
	}
	return &forwarded{stream, sync.OnceFunc(j.release)}, nil
}

func (j *jumpHost) hold(ctx context.Context) (_ *dial.Conn, err error) {
	select {
	case j.turn <- struct{}{}:
		defer func() { <-j.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if j.conn == nil || !j.conn.Alive() {
		j.conn.Close()
		if j.conn, err = j.network.SSH(ctx, j.login, 22, nil); err != nil {
			return nil, err
		}
	}
	j.streams++
	return j.conn, nil
}

// release does not wait, as another device may be logging in to the host.
func (j *jumpHost) release() {
	go func() {
		j.turn <- struct{}{}
		defer func() { <-j.turn }()
		if j.streams--; j.streams == 0 {
			j.conn.Close()
			j.conn = nil
		}
	}()
}

type forwarded struct {
	net.Conn
	release func()
}

func (f *forwarded) Close() error {
	defer f.release()
	return f.Conn.Close()
}
