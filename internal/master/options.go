package master

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// The versions of Salt's protocol. Before 3, all minions seal requests with one key.
const (
	sharedKeyVersion  = 2
	sessionKeyVersion = 3
)

type options struct {
	Interface   string `arg:"interface" default:"0.0.0.0"`
	RequestPort int    `arg:"ret_port" default:"4506"`
	PublishPort int    `arg:"publish_port" default:"4505"`
	PKIDir      string `arg:"pki_dir,required"`
	CacheDir    string `arg:"cachedir,required"`
	SockDir     string `arg:"sock_dir,required"`
	KeySize     int    `arg:"keysize" default:"2048"`
	HashType    string `arg:"hash_type" default:"sha256"`

	Link           bool          `arg:"brine_link" default:"true"`
	AutoAccept     bool          `arg:"auto_accept"`
	OpenMode       bool          `arg:"open_mode"`
	AuthEvents     bool          `arg:"auth_events" default:"true"`
	MinimumVersion int           `arg:"minimum_auth_version" default:"3"`
	KeyLifetime    time.Duration `arg:"publish_session" default:"86400"`
	RequestTTL     time.Duration `arg:"request_server_ttl"`
	SignJobs       bool          `arg:"sign_pub_messages" default:"true"`
	JobSigning     string        `arg:"publish_signing_algorithm" default:"PKCS1v15-SHA1"`

	MaxPendingKeys  int `arg:"max_pending_keys" default:"10000"`
	MaxStrangerSize int `arg:"max_preauth_message_size" default:"65536"`
	MaxMessageSize  int `arg:"max_message_size" default:"134217728"`
	MaxQueuedJobs   int `arg:"pub_hwm" default:"1000"`

	OrderMasters  bool          `arg:"order_masters"`
	NarrowTargets bool          `arg:"narrow_targets"`
	GatherTimeout time.Duration `arg:"gather_job_timeout" default:"10"`

	KeepJobs         bool          `arg:"job_cache" default:"true"`
	KeepJobsFor      time.Duration `arg:"keep_jobs_seconds" default:"86400"`
	KeepJobsHours    float64       `arg:"keep_jobs" default:"24"`
	MaxHistorySize   int           `arg:"job_cache_max_size" default:"10737418240"`
	KeepMinionData   bool          `arg:"minion_data_cache" default:"true"`
	MinionDataEvents bool          `arg:"minion_data_cache_events" default:"true"`
	SecretGlobs      []string      `arg:"pillar_secrets"`
	KeepRemovedData  bool          `arg:"preserve_minion_cache"`
}

func readOptions(opts *value.Dict) (options, error) {
	var o options
	if err := bind.Decode(opts, &o); err != nil {
		return o, err
	}
	const day = 24
	if o.KeepJobsFor == day*time.Hour && o.KeepJobsHours != day { // the older option counts only when it alone is set
		o.KeepJobsFor = time.Duration(o.KeepJobsHours * float64(time.Hour))
	}
	o.MinimumVersion = max(o.MinimumVersion, sharedKeyVersion) // earlier ones have no nonces
	if _, err := pki.Signing(o.JobSigning).Hash(); err != nil {
		return o, fmt.Errorf("publish_signing_algorithm: %w", err)
	}
	_, err := pki.HashType(o.HashType)
	return o, err
}

func (o options) address(port int) string {
	return net.JoinHostPort(strings.Trim(o.Interface, "[]"), strconv.Itoa(port))
}
