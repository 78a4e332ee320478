package agent

import (
	"errors"
	"net"
	"strconv"
	"strings"
	"time"
)

type options struct {
	ID         string   `arg:"id,required"`
	Masters    []string `arg:"master"`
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

	AcceptanceWait time.Duration `arg:"acceptance_wait_time" default:"10"`
	MaxWait        time.Duration `arg:"acceptance_wait_time_max"`
	AuthTimeout    time.Duration `arg:"auth_timeout" default:"5"`
	AuthTries      int           `arg:"auth_tries" default:"7"`
	RequestTimeout time.Duration `arg:"request_channel_timeout" default:"60"`
	RequestTries   int           `arg:"request_channel_tries" default:"3"`
	MaxMessageSize int           `arg:"max_message_size" default:"134217728"`
}

// master returns the host and the request port. The option may carry a port of its own.
func (o options) master() (host, port string, err error) {
	switch len(o.Masters) {
	case 0:
		return "", "", errors.New("the option master is empty: set it to the master's name or address")
	case 1:
	default:
		return "", "", errors.New("the option master lists several masters, and Brine supports one")
	}
	if host, port, err := net.SplitHostPort(o.Masters[0]); err == nil {
		return host, port, nil
	}
	return strings.Trim(o.Masters[0], "[]"), strconv.Itoa(o.MasterPort), nil
}

// waitAfter returns how long to wait after the master's nth refusal in a row.
func (o options) waitAfter(n int) time.Duration {
	return max(min(o.AcceptanceWait*time.Duration(n), o.MaxWait), o.AcceptanceWait, firstRetryDelay)
}
