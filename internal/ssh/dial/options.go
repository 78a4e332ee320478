package dial

import (
	"cmp"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/ssh/config"
)

// honoured lists the options of OpenSSH's that are acted on.
func honoured() []string {
	return strings.Fields(`addressfamily certificatefile ciphers connecttimeout forwardagent globalknownhostsfile hashknownhosts
		hostkeyalgorithms hostkeyalias hostname identitiesonly identityagent identityfile kbdinteractiveauthentication kexalgorithms
		macs passwordauthentication port preferredauthentications proxycommand proxyjump pubkeyauthentication serveralivecountmax
		serveraliveinterval stricthostkeychecking user userknownhostsfile`)
}

// checkOptions refuses any other, but for those that change neither whom we talk to nor how safely.
func checkOptions(given config.Options) error {
	idle := strings.Fields("batchmode compression controlmaster controlpath controlpersist loglevel tcpkeepalive")
	off := strings.Fields("checkhostip forwardx11 gssapiauthentication gssapidelegatecredentials updatehostkeys verifyhostkeydns")
	for _, o := range given {
		if !slices.Contains(honoured(), o.Name) && !slices.Contains(idle, o.Name) && (!slices.Contains(off, o.Name) || isYes(o.Text)) {
			return diag.Errorf(diag.Config, o.Pos, "Brine does not support the SSH option '%s'", o.Name).
				WithHint("leave it out of ssh_options").Suggest(o.Name, honoured())
		}
	}
	return nil
}

func isYes(text string) bool { return !isNo(text) && text != "" }

func isNo(text string) bool {
	return slices.Contains([]string{"no", "false", "off"}, strings.ToLower(text))
}

// A server is a Target with all that the configuration says of it.
type server struct {
	Target
	options          config.Options
	name, port, user string

	timeout, aliveInterval time.Duration
	aliveCount             int
}

func (d *Dialer) resolve(t Target) (_ *server, err error) {
	options, doubtful := d.config.For(t.Host, t.Options)
	for _, o := range doubtful {
		if slices.Contains(honoured(), o.Name) && (o.Name == "identityfile" || options.Get(o.Name) == "") {
			d.log.Warn(o.Pos.String() + ": this is passed over, as Brine decides a Match only by host, originalhost, user and localuser")
		}
	}
	if o := options.Find("revokedhostkeys"); o.Text != "" && o.Text != "none" {
		d.log.Warn(o.Pos.String() + ": Brine does not read RevokedHostKeys; mark those keys @revoked in known_hosts")
	}
	s := &server{Target: t, options: options, name: options.HostName(t.Host), user: options.User()}
	number := func(name string, fallback, most int) int {
		text := cmp.Or(options.Get(name), "0")
		n, fault := strconv.Atoi(text)
		if span, notSpan := time.ParseDuration(text); fault != nil && notSpan == nil {
			n, fault = int(span.Seconds()), nil
		}
		if fault != nil || n < 0 || n > most {
			err = diag.Errorf(diag.Config, options.Find(name).Pos, "the SSH option %s must be a number up to %d, not '%s'", name, most, text)
		}
		return cmp.Or(n, fallback)
	}
	const day = 24 * 60 * 60
	s.port, s.aliveCount = strconv.Itoa(number("port", 22, 65535)), number("serveralivecountmax", 3, day)
	s.timeout = time.Duration(number("connecttimeout", 60, day)) * time.Second
	s.aliveInterval = time.Duration(number("serveraliveinterval", 30, day)) * time.Second
	return s, err
}

// filedAs is the address under which known_hosts has the server.
func (s *server) filedAs() string {
	if alias := s.options.Get("hostkeyalias"); alias != "" {
		return net.JoinHostPort(alias, "22")
	}
	return net.JoinHostPort(strings.ToLower(s.name), s.port)
}

// proxy returns the first of ProxyCommand and ProxyJump, unless that is none.
func (s *server) proxy() config.Option {
	i := slices.IndexFunc(s.options, func(o config.Option) bool { return o.Name == "proxycommand" || o.Name == "proxyjump" })
	if i < 0 || strings.EqualFold(s.options[i].Text, "none") {
		return config.Option{}
	}
	return s.options[i]
}

// expand replaces OpenSSH's tokens.
func (s *server) expand(text string) string {
	return strings.NewReplacer("%%", "%", "%h", s.name, "%n", s.Host, "%p", s.port, "%r", s.user,
		"%u", config.LocalUser(), "%d", config.ExpandHome("~/")).Replace(text)
}

// paths expands the names of files, or else the usual ones.
func (s *server) paths(names []string, usual ...string) (expanded []string) {
	if len(names) == 0 {
		names = usual
	}
	for _, name := range names {
		if name != "none" {
			expanded = append(expanded, config.ExpandHome(s.expand(name)))
		}
	}
	return expanded
}

func (s *server) chooseAlgorithms(settings *ssh.ClientConfig) {
	safe, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	settings.Ciphers = choose(s.options.Get("ciphers"), safe.Ciphers, weak.Ciphers)
	settings.KeyExchanges = choose(s.options.Get("kexalgorithms"), safe.KeyExchanges, weak.KeyExchanges)
	settings.MACs = choose(s.options.Get("macs"), safe.MACs, weak.MACs)
}

// choose applies a list of patterns, which +, - or ^ makes a change to the usual algorithms.
func choose(list string, usual, others []string) []string {
	var named []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(list, "+-^"), ",") {
		for _, name := range slices.Concat(usual, others) {
			if ok, _ := path.Match(pattern, name); ok {
				named = append(named, name)
			}
		}
	}
	switch {
	case list == "" || list[0] == '+':
		return slices.Concat(usual, named)
	case list[0] == '^':
		return slices.Concat(named, usual)
	case list[0] == '-':
		return slices.DeleteFunc(slices.Clone(usual), func(name string) bool { return slices.Contains(named, name) })
	}
	return append([]string{}, named...) // nil would mean the library's own choice
}

func (s *server) String() string { return fmt.Sprintf("%s@%s", s.user, s.name) }
