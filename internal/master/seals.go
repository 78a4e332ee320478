package master

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/value"
)

// sealKeyPurpose derives the key with which a master vouches for a document, such as a plan.
const sealKeyPurpose = "brine seals"

// seal vouches that the caller had a document with some digest. Given a seal, it says
// whether that is its own. A caller can seal only in their own name, so whoever edits
// another's document and seals it anew also takes over its authorship.
func (d *desk) seal(ctx context.Context, v visit) (value.Value, error) {
	caller, err := d.identify(ctx, v, v.load.Dict("kwargs"))
	if err == nil && !caller.Unlimited && len(caller.Rules) == 0 {
		err = auth.Forbidden("%s may run nothing", caller.Name)
	}
	if err != nil {
		d.note(audit.Record{Kind: audit.Job, Address: v.address, Action: "seal"}, caller, err)
		return nil, err
	}
	digest, claimed := v.load.Text("digest"), v.load.Dict("seal")
	reply := value.DictOf("master", d.mac("master")[:16])
	if claimed == nil {
		reply.Update(value.DictOf("by", caller.Name, "mac", d.mac("document", caller.Name, digest)))
	} else {
		reply.Set("intact", hmac.Equal([]byte(claimed.Text("mac")), []byte(d.mac("document", claimed.Text("by"), digest))))
	}
	return clearReply(reply), nil
}

func (d *desk) mac(parts ...string) string {
	mac := hmac.New(sha256.New, d.sealKey)
	fmt.Fprintf(mac, "%q", parts)
	return hex.EncodeToString(mac.Sum(nil))
}
