package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
)

const (
	hookTags        = "salt/netapi/hook"
	signatureHeader = "X-Hub-Signature-256" // GitHub's; Gitea and Forgejo send it too
	gitLabHeader    = "X-Gitlab-Token"
)

// fireHook makes an event of a request. A hook that has a secret takes that, and no login, as proof.
func (s *Server) fireHook(v *visit) (value.Value, error) {
	tag := v.r.PathValue("tag")
	name, _, _ := strings.Cut(tag, "/")
	secret := s.HookSecrets.Text(name)
	if secret == "" && !s.OpenHooks {
		if err := s.admit(v, member, sessionID(v.r)); err != nil {
			return nil, err
		}
	}
	if !utf8.ValidString(tag) || strings.ContainsFunc(tag, unicode.IsControl) {
		return nil, refuse(http.StatusBadRequest, "The path cannot be an event's tag")
	}
	body, err := s.readBody(v)
	if err != nil {
		return nil, err
	}
	if secret != "" && !knowsSecret(v.r.Header, body, secret) {
		s.log.Warn("A web hook came without its secret", "hook", name, "address", addressOf(v.r))
		return nil, refuse(http.StatusUnauthorized, "This hook needs a true %s or %s", signatureHeader, gitLabHeader)
	}
	post, err := s.parseBody(v, body)
	if err != nil {
		return nil, err
	}
	if !value.Truthy(post) {
		post = value.NewDict(0)
	}
	data := value.DictOf("body", body, "post", post, "headers", hookHeaders(v, secret != ""))
	return value.DictOf("success", true), event.Send(event.MasterSockets(s.SockDir), path.Join(hookTags, tag), data)
}

func knowsSecret(h http.Header, body, secret string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return hmac.Equal([]byte(h.Get(signatureHeader)), []byte("sha256="+hex.EncodeToString(mac.Sum(nil)))) ||
		hmac.Equal([]byte(h.Get(gitLabHeader)), []byte(secret))
}

// hookHeaders leaves out the caller's proof, which everyone who reads events could use.
func hookHeaders(v *visit, signed bool) *value.Dict {
	proofs := []string{tokenHeader, "Cookie"}
	if signed {
		proofs = append(proofs, gitLabHeader, signatureHeader, "X-Hub-Signature", "X-Gitea-Signature", "X-Forgejo-Signature", "X-Gogs-Signature")
	}
	if signed || v.user != nil {
		proofs = append(proofs, "Authorization")
	}
	headers := value.DictOf("Host", v.r.Host)
	for _, name := range slices.Sorted(maps.Keys(v.r.Header)) {
		if !slices.Contains(proofs, name) {
			headers.Set(name, strings.ToValidUTF8(strings.Join(v.r.Header[name], ", "), "\ufffd"))
		}
	}
	headers.Set("Remote-Addr", addressOf(v.r))
	return headers
}
