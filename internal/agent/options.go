package agent

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

type options struct {
	ID         string   `arg:"id,required"`
	Masters    []string `arg:"master"`
	Role       string   `arg:"__role" default:"minion"`
	MasterList []string `arg:"master_list"`
	Link       bool     `arg:"brine_link" default:"true"`
	MasterPort int      `arg:"master_port" default:"4506"`
	PKIDir     string   `arg:"pki_dir,required"`
	CacheDir   string   `arg:"cachedir,required"`
	KeySize    int      `arg:"keysize" default:"2048"`
	HashType   string   `arg:"hash_type" default:"sha256"`

	MasterFinger     string   `arg:"master_finger"`
	RequireSignedJob bool     `arg:"sign_pub_messages"`
	Encryption       string   `arg:"encryption_algorithm" default:"OAEP-SHA1"`
	Signing          string   `arg:"signing_algorithm" default:"PKCS1v15-SHA1"`
	Version          int      `arg:"auth_version" default:"3"`
	MinimumVersion   int      `arg:"minimum_auth_version" default:"2"`
	AutosignGrains   []string `arg:"autosign_grains"`
	OpenMode         bool     `arg:"open_mode"`
	RejectedRetry    bool     `arg:"rejected_retry"`

	AliveInterval    time.Duration `arg:"master_alive_interval"`
	PingMinutes      float64       `arg:"ping_interval"`
	Failback         bool          `arg:"master_failback"`
	FailbackInterval time.Duration `arg:"master_failback_interval"`

	AcceptanceWait time.Duration `arg:"acceptance_wait_time" default:"10"`
	MaxWait        time.Duration `arg:"acceptance_wait_time_max"`
	AuthTimeout    time.Duration `arg:"auth_timeout" default:"5"`
	AuthTries      int           `arg:"auth_tries" default:"7"`
	RequestTimeout time.Duration `arg:"request_channel_timeout" default:"60"`
	RequestTries   int           `arg:"request_channel_tries" default:"3"`
	MaxMessageSize int           `arg:"max_message_size" default:"134217728"`
}

// master returns the host and the request port.
func (o options) master() (host, port string, err error) {
	if len(o.Masters) != 1 {
		return "", "", fmt.Errorf("an agent speaks to one master, and was given %d", len(o.Masters))
	}
	host, port = o.locate(o.Masters[0])
	return host, port, nil
}

// locate splits a master's name, which may carry a port of its own.
func (o options) locate(name string) (host, port string) {
	if host, port, err := net.SplitHostPort(name); err == nil {
		return host, port
	}
	return strings.Trim(name, "[]"), strconv.Itoa(o.MasterPort)
}

func (o options) otherMasters() (addresses []string) {
	for _, name := range o.MasterList {
		if name != o.Masters[0] {
			addresses = append(addresses, net.JoinHostPort(o.locate(name)))
		}
	}
	return addresses
}

// waitAfter returns how long to wait after the master's nth refusal in a row.
func (o options) waitAfter(n int) time.Duration {
	return max(min(o.AcceptanceWait*time.Duration(n), o.MaxWait), o.AcceptanceWait, firstRetryDelay)
}
