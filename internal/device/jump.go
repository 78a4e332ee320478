package device

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/ssh/dial"
)

// deniedFor is how long a jump host's denial stands, or each device behind it would try again and lock the account.
const deniedFor = 10 * time.Second

// A jumpHost is one login that all the devices behind it share. It ends with the last of their streams.
type jumpHost struct {
	network *Network
	login   Login
	turn    chan struct{}

	conn    *dial.Conn
	streams int
	// failure is the last login's. It is the answer to all who ask before stands.
	failure error
	stands  time.Time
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
		return nil, j.blame(err)
	}
	stream, err := conn.DialContext(ctx, network, address)
	if err != nil {
		j.release()
		return nil, fmt.Errorf("from the jump host %s: %w", j.login.Host, err)
	}
	return &forwarded{stream, sync.OnceFunc(j.release)}, nil
}

// blame does not wrap err, as the jump host's denial is not the device's. What no retry would mend becomes a diag.Error.
func (j *jumpHost) blame(err error) error {
	message := fmt.Sprintf("the jump host %s: %v", j.login.Host, err)
	if isFinal(err) {
		return diag.Errorf(diag.Config, diag.Pos{}, "%s", message)
	}
	return errors.New(message)
}

func (j *jumpHost) hold(ctx context.Context) (*dial.Conn, error) {
	asked := time.Now()
	select {
	case j.turn <- struct{}{}:
		defer func() { <-j.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if j.conn == nil || !j.conn.Alive() {
		if err := j.logIn(ctx, asked); err != nil {
			return nil, err
		}
	}
	j.streams++
	return j.conn, nil
}

// logIn shares a failure with those who waited for it, so that a silent host costs them one time-out, and not one each.
func (j *jumpHost) logIn(ctx context.Context, asked time.Time) (err error) {
	if j.failure != nil && asked.Before(j.stands) {
		return j.failure
	}
	j.conn.Close()
	if j.conn, err = j.network.SSH(ctx, j.login, 22, nil); ctx.Err() != nil {
		return err // of this device's task alone
	}
	if j.failure, j.stands = err, time.Now(); errors.Is(err, ErrDenied) {
		j.stands = j.stands.Add(deniedFor)
	}
	return err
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
