package api

import (
	"errors"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
)

// Section is the master's option that configures the API.
const Section = "rest_cherrypy"

type masterOptions struct {
	Own            *value.Dict   `arg:"rest_cherrypy"`
	Clients        []string      `arg:"netapi_enable_clients"`
	RawShell       bool          `arg:"netapi_allow_raw_shell"`
	RunnerPatience time.Duration `arg:"rest_timeout" default:"300"`
	SockDir        string        `arg:"sock_dir,required"`
}

type ownOptions struct {
	Host     string `arg:"host" default:"0.0.0.0"`
	Port     string `arg:"port" default:"8000"`
	Prefix   string `arg:"root_prefix"`
	InMaster bool   `arg:"in_master"`

	NoTLS bool   `arg:"disable_ssl"`
	Cert  string `arg:"ssl_crt"`
	Key   string `arg:"ssl_key"`
	Chain string `arg:"ssl_chain"`

	App        string `arg:"app"`
	AppPath    string `arg:"app_path" default:"/app"`
	Static     string `arg:"static"`
	StaticPath string `arg:"static_path" default:"/static"`
	Favicon    string `arg:"favicon"`

	HookPath    string      `arg:"webhook_url" default:"/hook"`
	OpenHooks   bool        `arg:"webhook_disable_auth"`
	HookSecrets *value.Dict `arg:"webhook_secrets"`
	OpenStats   bool        `arg:"stats_disable_auth"`
	Sessions    bool        `arg:"enable_sessions" default:"true"`
	ACL         *value.Dict `arg:"api_acl"`
	Addresses   []string    `arg:"authorized_ips"`
	Origins     []string    `arg:"trusted_origins"`

	MaxBody   int           `arg:"max_request_body_size" default:"1048576"`
	Patience  time.Duration `arg:"socket_timeout" default:"10"`
	AccessLog string        `arg:"log_access_file"`
	ErrorLog  string        `arg:"log_error_file"`
	Debug     bool          `arg:"debug"`
}

type options struct {
	masterOptions
	ownOptions
}

// InMaster reports whether the master itself is to serve the API.
func InMaster(opts *value.Dict) bool { return value.Truthy(opts.Dict(Section).Get("in_master")) }

func readOptions(opts *value.Dict, log *slog.Logger) (o options, err error) {
	if err := bind.Decode(opts, &o.masterOptions); err != nil {
		return o, err
	}
	if o.Own.Len() == 0 {
		return o, diag.Errorf(diag.Config, diag.Pos{}, "the master's configuration has no %s", Section).
			WithHint("give it port, ssl_crt and ssl_key; the settings of rest_tornado or rest_wsgi can move there")
	}
	if err := bind.Decode(o.Own, &o.ownOptions); err != nil {
		return o, err
	}
	for _, place := range []*string{&o.Prefix, &o.AppPath, &o.StaticPath, &o.HookPath} {
		*place = strings.TrimSuffix(path.Clean("/"+*place), "/")
	}
	o.warn(log)
	return o, errors.Join(o.checkLimits(), o.checkPaths(), o.checkGuards())
}

func (o options) faultf(name, format string, parts ...any) error {
	return diag.Errorf(diag.Config, o.Own.Pos(name), Section+": "+format, parts...)
}

func (o options) warn(log *slog.Logger) {
	needless := []string{"thread_pool", "queue_size", "expire_responses", "collect_stats"} // they tune CherryPy
	for _, name := range o.Own.Names() {
		if !bind.SignatureOf[ownOptions]().Has(name) && !slices.Contains(needless, name) {
			log.Warn(o.faultf(name, "there is no setting '%s'", name).Error())
		}
	}
	if len(o.Clients) == 0 {
		log.Warn("The API will run nothing: list the clients that it may use, such as local, in netapi_enable_clients")
	}
}

func (o options) checkLimits() error {
	switch {
	case !o.NoTLS && (o.Cert == "" || o.Key == ""):
		return o.faultf("ssl_crt", "give ssl_crt and ssl_key, or set disable_ssl to send passwords unencrypted")
	case o.MaxBody <= 0:
		return o.faultf("max_request_body_size", "max_request_body_size must be a number of bytes above 0")
	case o.Patience <= 0:
		return o.faultf("socket_timeout", "socket_timeout must be a number of seconds above 0")
	}
	return nil
}

func (o options) checkPaths() error {
	taken := []string{"", "login", "logout", "token", "run", "minions", "jobs", "keys", "events", "ws", "stats", "openapi.json", "favicon.ico"}
	for _, setting := range [][2]string{{"webhook_url", o.HookPath}, {"app_path", o.AppPath}, {"static_path", o.StaticPath}} {
		name, place := setting[0], setting[1]
		first, _, _ := strings.Cut(strings.TrimPrefix(place, "/"), "/")
		if slices.Contains(taken, first) || strings.ContainsAny(place, "{}% \t") {
			return o.faultf(name, "%s must be a plain path that no other route has, and is '%s'", name, place)
		}
		taken = append(taken, first)
	}
	return nil
}

// checkGuards refuses a guard that would guard nothing.
func (o options) checkGuards() error {
	if o.ACL.Len() > 0 && o.ACL.Dict("users").Len() == 0 {
		return o.faultf("api_acl", "write api_acl as  {users: {NAME: [ADDRESS, ...]}}")
	}
	for key, secret := range o.HookSecrets.All() {
		name, _ := key.(string)
		if text, _ := secret.(string); text == "" || name == "" || strings.Contains(name, "/") {
			return o.faultf("webhook_secrets", "webhook_secrets must map a hook's name, without slashes, to text; '%s' does not", value.Str(key))
		}
		if sdb.IsURI(secret) { // or the reference itself would be the secret
			return o.faultf("webhook_secrets", "the secret of the hook '%s' is an sdb reference that no profile answers: add the profile", name)
		}
	}
	return nil
}
