package postgres

import (
	"crypto/hmac"
	"crypto/md5" //nolint:gosec // one of PostgreSQL's two formats
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/value"
)

const (
	scram           = "scram-sha-256"
	scramPrefix     = "SCRAM-SHA-256$"
	scramIterations = 4096
)

// hash returns what to send the server for a password. The server hashes what is not hashed yet.
func (r Role) hash(name, password string) (string, error) {
	switch {
	case password == "" || isHashed(password) || r.Encrypted == false:
		return password, nil
	case r.Encrypted == nil || r.Encrypted == true || r.Encrypted == "md5":
		return md5Hash(name, password), nil
	case r.Encrypted != scram:
		return "", fmt.Errorf("encrypted must be md5, %s, True or False, not %s", scram, value.Repr(r.Encrypted))
	case strings.ContainsFunc(password, func(c rune) bool { return c > unicode.MaxASCII }):
		return password, nil // it must be normalised first, which the server knows how to do
	}
	return scramHash(password, []byte(rand.Text()[:16]), scramIterations)
}

// HasPassword reports whether what the server has stored is this password, hashed in the way asked for.
func (r Role) HasPassword(name, password, stored string) bool {
	if password == "" || isHashed(password) {
		return password == stored
	}
	parameters, isScram := strings.CutPrefix(stored, scramPrefix)
	if !isScram {
		return r.Encrypted != scram && stored == md5Hash(name, password)
	}
	parameters, _, _ = strings.Cut(parameters, "$")
	count, encoded, _ := strings.Cut(parameters, ":")
	iterations, _ := strconv.Atoi(count) // a malformed one matches nothing
	salt, _ := base64.StdEncoding.DecodeString(encoded)
	hashed, err := scramHash(password, salt, iterations)
	return err == nil && hashed == stored && (r.Encrypted == scram || r.Encrypted == false)
}

func isHashed(password string) bool {
	digits, isMD5 := strings.CutPrefix(password, "md5")
	return isMD5 && len(digits) == 2*md5.Size && strings.Trim(digits, "0123456789abcdef") == "" || strings.HasPrefix(password, scramPrefix)
}

func md5Hash(name, password string) string {
	return fmt.Sprintf("md5%x", md5.Sum([]byte(password+name))) //nolint:gosec // as above
}

// scramHash makes the verifier of RFC 5803.
func scramHash(password string, salt []byte, iterations int) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, password, salt, iterations, sha256.Size)
	key := func(purpose string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(purpose))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(key("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s%d:%s$%s:%s", scramPrefix, iterations, encode(salt), encode(stored[:]), encode(key("Server Key"))), err
}
