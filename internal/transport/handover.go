package transport

import "sync"

func (c *conn) opensWithTLS() bool {
	const handshakeRecord = 0x16
	defer c.within(handshakeTimeout)()
	first, err := c.in.Peek(1)
	if err != nil {
		c.Close()
	}
	return err == nil && first[0] == handshakeRecord
}

// handedOver is a connection that another protocol has taken, with what was read ahead.
type handedOver struct {
	*conn
	once   sync.Once
	closed chan struct{}
}

func (h *handedOver) Read(p []byte) (int, error) { return h.in.Read(p) }

func (h *handedOver) Close() error {
	h.once.Do(func() { close(h.closed) })
	return h.Conn.Close()
}
