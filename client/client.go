// Package client publishes jobs through a master on the same machine, and reads
// its events. It is what the salt command is built on.
//
// It takes the path that Salt's own LocalClient takes, so the master may be
// Brine's or Salt's. The program must run as the master's user, as root or as a
// user of publisher_acl, or else log in: see Client.As.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// Arguments, results and events hold Python's kinds of data.
type (
	// A Value is nil, a bool, an int, a *big.Int, a float64, a string, Bytes, a DateTime, a *List or a *Dict.
	Value = value.Value
	// A Dict is a mapping that keeps its order. A nil *Dict reads as empty.
	Dict = value.Dict
	// A List is a sequence.
	List = value.List
	// Bytes is data that is not text.
	Bytes = value.Bytes
	// A DateTime is a time without a zone.
	DateTime = value.DateTime
)

// DictOf makes a Dict of alternating keys and values.
func DictOf(pairs ...Value) *Dict { return value.DictOf(pairs...) }

// ErrNoMatch means that the master expects no minion to match a target, and so sent nothing.
var ErrNoMatch = errors.New("no minions matched the target")

// requestTimeout bounds the wait for the master's own answer.
const requestTimeout = time.Minute

// A Client reaches one master. It holds no connection, and is safe for concurrent use.
type Client struct {
	options options
	network *transport.Config
	as      *Credentials // nil to act with the key of this process's user
	behalf  *Dict        // see OnBehalfOf
}

type options struct {
	Interface      string        `arg:"interface" default:"0.0.0.0"`
	Port           int           `arg:"ret_port" default:"4506"`
	CacheDir       string        `arg:"cachedir,required"`
	SockDir        string        `arg:"sock_dir,required"`
	User           string        `arg:"user" default:"root"`
	Timeout        time.Duration `arg:"timeout" default:"5"`
	GatherTimeout  time.Duration `arg:"gather_job_timeout" default:"10"`
	OrderMasters   bool          `arg:"order_masters"`
	SyndicWait     time.Duration `arg:"syndic_wait" default:"5"`
	Nodegroups     *value.Dict   `arg:"nodegroups"`
	MaxMessageSize int           `arg:"max_message_size" default:"134217728"`
}

// New reads the master's configuration in configDir; "" means $SALT_CONFIG_DIR, or /etc/salt.
func New(configDir string) (*Client, error) {
	loaded, err := config.Load(config.Master, cmp.Or(configDir, config.DefaultDir()), nil)
	if err != nil {
		return nil, err
	}
	return FromOptions(loaded.Opts)
}

// FromOptions is New for options that are already loaded. They must give cachedir and sock_dir.
func FromOptions(opts *Dict) (*Client, error) {
	var c Client
	if err := bind.Decode(opts, &c.options); err != nil {
		return nil, err
	}
	var err error
	if c.network, err = transport.Configure(opts); err != nil {
		return nil, err
	}
	return &c, nil
}

func (c *Client) address() string {
	host := strings.Trim(c.options.Interface, "[]")
	if ip, err := netip.ParseAddr(host); err == nil && ip.IsUnspecified() {
		if host = "127.0.0.1"; ip.Is6() {
			host = "::1"
		}
	}
	return net.JoinHostPort(host, strconv.Itoa(c.options.Port))
}

// credentials returns the name to publish under, and the master's secret, which is new at each start.
func (c *Client) credentials() (user, secret string, err error) {
	user = pki.CurrentUser()
	owner := user
	if user == "root" {
		owner = c.options.User
	}
	if invoker := os.Getenv("SUDO_USER"); invoker != "" && (user == "root" || user == c.options.User) {
		user = "sudo_" + invoker
	}
	data, err := os.ReadFile(pki.ClientKeyFile(c.options.CacheDir, owner))
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) && owner != c.options.User { // the master says whether it is down, or has no key for this user
			return user, "", nil
		}
		return user, "", unreachable(err)
	}
	return user, string(data), nil
}

func unreachable(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w: this user may not use the master (%w): run this as the master's user, as root, or in the master's group with its folders open to that", ErrUnauthenticated, err)
	}
	return fmt.Errorf("%w (%w): is salt-master running here, with this configuration and this user?", ErrUnreachable, err)
}

// request sends one command, and returns the load of the reply.
func (c *Client) request(ctx context.Context, command string, load *value.Dict) (*value.Dict, error) {
	extra := load.Dict("kwargs").Clone()
	load.Set("kwargs", extra)
	reply, err := c.exchange(ctx, command, load, extra)
	return reply.Dict("load"), err
}

// exchange sends one command, with a user's credentials in place, and returns the whole reply.
func (c *Client) exchange(ctx context.Context, command string, load, place *value.Dict) (*value.Dict, error) {
	if err := c.sign(load, place); err != nil {
		return nil, err
	}
	load.Update(value.DictOf("cmd", command, "brine_client", true))
	body, err := wire.Marshal(value.DictOf("enc", "clear", "version", 3, "load", load))
	if err != nil {
		return nil, err
	}
	if len(body) > c.options.MaxMessageSize {
		return nil, fmt.Errorf("the job has %d bytes, and max_message_size is %d", len(body), c.options.MaxMessageSize)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	requester := c.network.NewRequester(c.address(), c.options.MaxMessageSize) // a new one never sends twice
	defer requester.Close()
	if body, err = requester.Request(ctx, body); err != nil {
		return nil, unreachable(err)
	}
	reply, err := wire.Unmarshal(body)
	if err != nil {
		return nil, err
	}
	fields, ok := reply.(*value.Dict)
	if !ok && value.Truthy(reply) { // Salt's master refuses a login with ""
		return nil, fmt.Errorf("the master answered %.200s: see its log", value.Repr(reply))
	}
	if fields.Get("error") != nil {
		return nil, refusalOf(fields)
	}
	return fields, nil
}
