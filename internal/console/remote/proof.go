// Package remote carries the uplink over HTTPS: Dial is a master's end, and NewHandler a central console's.
// The proof of a master's key is in each request's headers, so TLS may end at a load balancer.
package remote

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/brine-project/brine/internal/pki"
)

// Path begins that of every call, and ends in the protocol's version.
const Path = "/uplink/1/"

const (
	contentType = "application/vnd.brine.uplink+msgpack"
	// maxBody leaves room around the largest page or answer that a connector makes.
	maxBody = 320 << 20
	// maxSkew is how far apart the two clocks may be, and so how long a nonce must be remembered.
	maxSkew = 5 * time.Minute
	// maxKeySize keeps a stranger from having a huge key checked.
	maxKeySize = 2048
	maxNonce   = 64
)

// The headers of a request.
const (
	masterHeader    = "Brine-Master"
	keyHeader       = "Brine-Key"
	timeHeader      = "Brine-Time"
	nonceHeader     = "Brine-Nonce"
	digestHeader    = "Brine-Digest"
	signatureHeader = "Brine-Signature"
)

// refusalHeader tells the console's own refusals from those of a proxy before it.
const (
	refusalHeader = "Brine-Refusal"
	notAccepted   = "not-accepted"
)

// A proof is what a request's headers have shown.
type proof struct {
	master, publicKey string
	nonce, digest     string
	sent              time.Time
}

func digestOf(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

// signed returns the hash of all that a signature covers. No header can hold a line break.
func signed(call string, h http.Header) []byte {
	sum := sha256.New()
	fmt.Fprintf(sum, "%s%s\n", Path, call)
	for _, name := range []string{masterHeader, keyHeader, timeHeader, nonceHeader, digestHeader} {
		fmt.Fprintln(sum, h.Get(name))
	}
	return sum.Sum(nil)
}

func pss() *rsa.PSSOptions {
	return &rsa.PSSOptions{SaltLength: rsa.PSSSaltLengthEqualsHash, Hash: crypto.SHA256}
}

func sign(h http.Header, call string, body []byte, master string, key *pki.PrivateKey, now time.Time) error {
	h.Set(masterHeader, url.PathEscape(master))
	h.Set(keyHeader, base64.StdEncoding.EncodeToString([]byte(key.Public().PEM())))
	h.Set(timeHeader, strconv.FormatInt(now.Unix(), 10))
	h.Set(nonceHeader, rand.Text())
	h.Set(digestHeader, digestOf(body))
	signature, err := key.Signer().Sign(rand.Reader, signed(call, h), pss())
	h.Set(signatureHeader, base64.StdEncoding.EncodeToString(signature))
	return err
}

func verify(h http.Header, call string) (proof, error) {
	master, badMaster := url.PathUnescape(h.Get(masterHeader))
	text, badKey := base64.StdEncoding.DecodeString(h.Get(keyHeader))
	seconds, badTime := strconv.ParseInt(h.Get(timeHeader), 10, 64)
	signature, badSignature := base64.StdEncoding.DecodeString(h.Get(signatureHeader))
	if errors.Join(badMaster, badKey, badTime, badSignature) != nil || len(text) > maxKeySize || len(h.Get(nonceHeader)) > maxNonce {
		return proof{}, errors.New("the request lacks a master's proof: a proxy must pass on the headers that begin with Brine-")
	}
	key, err := pki.ParsePublic(string(text))
	if err = errors.Join(err, pki.CheckID(master)); err != nil {
		return proof{}, err
	}
	if rsa.VerifyPSS(key.RSA(), crypto.SHA256, signed(call, h), signature, pss()) != nil {
		return proof{}, errors.New("the request is not signed by the key that it shows")
	}
	sent := time.Unix(seconds, 0)
	if time.Since(sent).Abs() > maxSkew {
		return proof{}, fmt.Errorf("the master's clock and the console's are more than %s apart: set them", maxSkew)
	}
	return proof{master: master, publicKey: key.PEM(), nonce: h.Get(nonceHeader), digest: h.Get(digestHeader), sent: sent}, nil
}
