package master

import (
	"context"
	"net"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/doctor"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A door is the two ports of one transport.
type door struct {
	Interface string      `arg:"interface" default:"0.0.0.0"`
	Request   int         `arg:"ret_port" default:"4506"`
	Publish   int         `arg:"publish_port" default:"4505"`
	SSL       value.Value `arg:"ssl"`
}

// A doorway is a door with the means to speak through it.
type doorway struct {
	door
	network *transport.Config
}

func (e exam) doors() (doors []doorway) {
	transports := value.DictOf(e.Opts.Text("transport"), nil)
	transports.Update(e.Opts.Dict("transport_opts"))
	for _, name := range transports.Names() {
		own := e.Opts.Clone()
		own.Set("transport", name)
		own.Update(transports.Dict(name))
		var d door
		if network, err := transport.Configure(own); e.Accept(err) && e.Accept(bind.Decode(own, &d)) {
			doors = append(doors, doorway{d, network})
		}
	}
	return doors
}

func (e exam) ports(ctx context.Context, d doorway, running bool) {
	host := strings.Trim(d.Interface, "[]")
	if !e.Resolve(ctx, "interface", host) {
		return
	}
	for _, port := range []struct {
		subject, option string
		number          int
	}{{"request port", "ret_port", d.Request}, {"publish port", "publish_port", d.Publish}} {
		address := net.JoinHostPort(host, strconv.Itoa(port.number))
		if !running {
			e.portIsFree(port.subject, port.option, address)
		} else if err := d.knock(ctx, address, port.number == d.Request); err != nil {
			e.Note(doctor.Failed, port.subject, "restart the master: it hangs, or was started with another interface or "+port.option, "%s does not answer: %v", address, err)
		} else {
			e.Pass(port.subject, "%s is open for %s", address, d.network.Name())
		}
	}
}

func (e exam) portIsFree(subject, option, address string) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		e.Note(doctor.Failed, subject, "set interface to an address of this host, and stop what 'ss -ltnp' shows on the port or change "+option, "the master could not open it: %v", err)
		return
	}
	listener.Close()
	e.Pass(subject, "%s is free", address)
}

// knock connects to a port. It also waits for the answer to a ping, unless that would take a minion's certificate.
func (d doorway) knock(ctx context.Context, address string, ping bool) error {
	ctx, cancel := context.WithTimeout(ctx, doctor.Patience/2)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	if conn.Close(); !ping || value.Truthy(d.SSL) {
		return nil
	}
	body, err := wire.Marshal(value.DictOf("enc", "clear", "load", value.DictOf("cmd", "ping")))
	if err != nil {
		return err
	}
	const longestEcho = 1 << 10
	requester := d.network.NewRequester(address, longestEcho)
	defer requester.Close()
	_, err = requester.Request(ctx, body)
	return err
}
