package master

import (
	"context"
	"sync"
)

// A procession lets jobs be stored side by side, so that they share a commit, and still go out in the order that they joined.
type procession struct {
	places turns

	mu   sync.Mutex
	last chan struct{} // closed when the latest has gone out
}

func newProcession() *procession {
	const abreast = 256
	p := &procession{places: newTurns(abreast), last: make(chan struct{})}
	close(p.last)
	return p
}

// A place is where one job stands in it.
type place struct {
	before <-chan struct{}
	leave  func() // lets the next go
}

type placeKey struct{}

// join waits for a place, and calls publish in a goroutine of group.
func (p *procession) join(ctx context.Context, group *sync.WaitGroup, publish func(context.Context)) error {
	if err := p.places.take(ctx); err != nil {
		return err
	}
	own := make(chan struct{})
	p.mu.Lock()
	before := p.last
	p.last = own
	p.mu.Unlock()
	group.Go(func() {
		defer p.places.release()
		at := place{before, sync.OnceFunc(func() { close(own) })}
		defer at.leave()
		publish(context.WithValue(ctx, placeKey{}, at))
		<-before // even if this one never came to be sent
	})
	return nil
}

// awaitTurn holds back a job of a procession, which must leave once it has gone out. Any other has no leave.
func awaitTurn(ctx context.Context) (leave func()) {
	at, joined := ctx.Value(placeKey{}).(place)
	if joined {
		<-at.before
	}
	return at.leave
}
