package api

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"
)

// guard is what every request passes before it is routed.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		allowOtherOrigins(w.Header(), r)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		inner, found := strings.CutPrefix(path.Clean("/"+r.URL.Path)+"/", s.Prefix+"/")
		switch {
		case len(s.Addresses) > 0 && !covers(s.Addresses, addressOf(r)):
			s.fail(&visit{w: w, r: r}, refuse(http.StatusForbidden, "This address is not in authorized_ips"))
		case !found:
			writeProblem(w, http.StatusNotFound, "The API is under its root_prefix")
		case r.Method == http.MethodOptions: // the headers are the answer
		default:
			r.URL.Path, r.URL.RawPath = path.Clean("/"+inner), ""
			if !s.mayUseCookie(r) {
				r.Header.Del("Cookie")
			}
			next.ServeHTTP(w, r)
		}
	})
}

// allowOtherOrigins lets any page call the API, as Salt does. Only with a token of its own does one get far.
func allowOtherOrigins(h http.Header, r *http.Request) {
	h.Set("Access-Control-Allow-Origin", cmp.Or(r.Header.Get("Origin"), "*"))
	h.Set("Access-Control-Allow-Credentials", "true")
	h.Set("Access-Control-Expose-Headers", tokenHeader)
	h.Set("Vary", "Origin, Accept")
	if wanted := r.Header.Get("Access-Control-Request-Method"); wanted == http.MethodGet || wanted == http.MethodPost {
		h.Set("Access-Control-Allow-Methods", "GET, POST")
		h.Set("Access-Control-Allow-Headers", "Content-Type, X-Auth-Token, X-Requested-With, Authorization, Cache-Control")
		h.Set("Access-Control-Max-Age", "1400")
	}
}

// mayUseCookie is false for another site's page, to whose requests a browser adds the cookie unasked.
func (s *Server) mayUseCookie(r *http.Request) bool {
	acting := *r
	acting.Method = http.MethodPost // the check lets every GET pass, and ours run jobs and read events
	return s.origins.Check(&acting) == nil
}

func addressOf(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

// covers reports whether a list of addresses, networks and "*" has an address.
func covers(list []string, address string) bool {
	ip, _ := netip.ParseAddr(address)
	return slices.ContainsFunc(list, func(item string) bool {
		network, _ := netip.ParsePrefix(item)
		return item == "*" || item == address || network.Contains(ip)
	})
}
