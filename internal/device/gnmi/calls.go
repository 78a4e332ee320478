package gnmi

import (
	"cmp"
	"context"
	"slices"
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// A Scope is what the paths of a call share. Encoding is by default the first of json, json_ietf and the rest that the target has.
type Scope struct{ Prefix, Target, Encoding string }

// An Update is a value for a path.
type Update struct {
	Path  string
	Value value.Value
}

// Edits are made together or not at all, in this order.
type Edits struct {
	Delete          []string
	Replace, Update []Update
}

// Capabilities lists the target's models and encodings.
func (s *Session) Capabilities(ctx context.Context) (*value.Dict, error) {
	reply, err := call(ctx, s, "capabilities", s.client.Capabilities, &pb.CapabilityRequest{})
	return describeCapabilities(reply), err
}

// Get reads the paths, or with none the root. dataType is all, config, state or operational.
func (s *Session) Get(ctx context.Context, scope Scope, dataType string, paths ...string) (*value.Dict, error) {
	if len(paths) == 0 {
		paths = []string{"/"}
	}
	prefix, encoding, scopeErr := s.resolve(scope)
	parsed, pathErr := parsePaths(paths)
	if err := cmp.Or(scopeErr, pathErr, device.OneOf("datatype", strings.ToLower(dataType), "all", "config", "state", "operational")); err != nil {
		return nil, err
	}
	if err := liftOrigin(prefix, parsed); err != nil {
		return nil, err
	}
	kind := pb.GetRequest_DataType(pb.GetRequest_DataType_value[strings.ToUpper(dataType)])
	reply, err := call(ctx, s, "get", s.client.Get, &pb.GetRequest{Prefix: prefix, Path: parsed, Type: kind, Encoding: encoding})
	return describeGet(reply), err
}

// Set makes the edits, and says how the configuration at their paths changed.
func (s *Session) Set(ctx context.Context, scope Scope, edits Edits) (*value.Dict, device.Effect, error) {
	prefix, encoding, scopeErr := s.resolve(scope)
	deletes, deleteErr := parsePaths(edits.Delete)
	replaces, replaceErr := encodeUpdates(edits.Replace, encoding)
	updates, updateErr := encodeUpdates(edits.Update, encoding)
	if err := cmp.Or(scopeErr, deleteErr, replaceErr, updateErr); err != nil {
		return nil, device.Effect{}, err
	}
	touched := slices.Clone(deletes)
	for _, u := range slices.Concat(replaces, updates) {
		touched = append(touched, u.GetPath())
	}
	if len(touched) == 0 {
		return nil, device.Effect{}, diag.Errorf(diag.Argument, diag.Pos{}, "there is nothing to set").WithHint("give update, replace or delete")
	}
	if err := liftOrigin(prefix, touched); err != nil {
		return nil, device.Effect{}, err
	}
	var reply *pb.SetResponse
	effect, err := device.Observe(func() (string, error) { return s.snapshot(ctx, prefix, touched, encoding) }, func() (err error) {
		reply, err = call(ctx, s, "set", s.client.Set, &pb.SetRequest{Prefix: prefix, Delete: deletes, Replace: replaces, Update: updates})
		return err
	})
	return describeSet(reply), effect, err
}

// snapshot asks for each path alone, as one that is missing would fail them all.
func (s *Session) snapshot(ctx context.Context, prefix *pb.Path, paths []*pb.Path, encoding pb.Encoding) (string, error) {
	found := value.NewDict(len(paths))
	for _, path := range paths {
		reply, err := call(ctx, s, "get", s.client.Get, &pb.GetRequest{Prefix: prefix, Path: []*pb.Path{path}, Type: pb.GetRequest_CONFIG, Encoding: encoding})
		if err != nil && status.Code(err) != codes.NotFound {
			return "", err
		}
		var origin string
		if named := path.GetOrigin(); named != "" && named != usualOrigin { // two origins may have the same path
			origin = named + ":"
		}
		for _, n := range reply.GetNotification() {
			for _, u := range n.GetUpdate() {
				whole := &pb.Path{Elem: slices.Concat(n.GetPrefix().GetElem(), u.GetPath().GetElem())}
				found.Set(origin+value.Str(cmp.Or(pathText(whole), "/")), decode(u.GetVal()))
			}
		}
	}
	text, err := json.Dump(found, json.Style{Indent: new(2), SortKeys: true, Fallback: value.Repr})
	return text + "\n", err
}

func encodeUpdates(updates []Update, encoding pb.Encoding) (encoded []*pb.Update, err error) {
	for _, u := range updates {
		path, pathErr := parsePath(u.Path)
		typed, valueErr := encode(u.Value, encoding)
		if err := cmp.Or(pathErr, valueErr); err != nil {
			return nil, err
		}
		encoded = append(encoded, &pb.Update{Path: path, Val: typed})
	}
	return encoded, nil
}

func (s *Session) resolve(scope Scope) (prefix *pb.Path, encoding pb.Encoding, err error) {
	if scope.Prefix != "" || scope.Target != "" {
		if prefix, err = parsePath(scope.Prefix); err != nil {
			return nil, 0, err
		}
		prefix.Target = scope.Target
	}
	var known []string
	for _, e := range []pb.Encoding{pb.Encoding_JSON, pb.Encoding_JSON_IETF, pb.Encoding_BYTES, pb.Encoding_PROTO, pb.Encoding_ASCII} {
		if strings.EqualFold(scope.Encoding, e.String()) || scope.Encoding == "" && slices.Contains(s.encodings, e) {
			return prefix, e, nil
		}
		known = append(known, encodingName(e))
	}
	return prefix, pb.Encoding_JSON, device.OneOf("encoding", cmp.Or(scope.Encoding, "json"), known...)
}
