package gnmi

import (
	"math"
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

func encode(v value.Value, encoding pb.Encoding) (*pb.TypedValue, error) {
	if encoding == pb.Encoding_ASCII {
		return &pb.TypedValue{Value: &pb.TypedValue_AsciiVal{AsciiVal: value.Str(v)}}, nil
	}
	text, err := json.Dump(v, json.Style{})
	switch {
	case err != nil:
		return nil, diag.At(diag.Argument, diag.Pos{}, err)
	case encoding == pb.Encoding_JSON:
		return &pb.TypedValue{Value: &pb.TypedValue_JsonVal{JsonVal: []byte(text)}}, nil
	case encoding == pb.Encoding_JSON_IETF:
		return &pb.TypedValue{Value: &pb.TypedValue_JsonIetfVal{JsonIetfVal: []byte(text)}}, nil
	}
	return nil, diag.Errorf(diag.Argument, diag.Pos{}, "Brine cannot write the encoding %s", encodingName(encoding)).WithHint("use json, json_ietf or ascii")
}

func encodingName(e pb.Encoding) string { return strings.ToLower(e.String()) }

func decode(typed *pb.TypedValue) value.Value {
	switch v := typed.GetValue().(type) {
	case *pb.TypedValue_JsonVal:
		return fromJSON(v.JsonVal)
	case *pb.TypedValue_JsonIetfVal:
		return fromJSON(v.JsonIetfVal)
	case *pb.TypedValue_LeaflistVal:
		items := value.NewList()
		for _, item := range v.LeaflistVal.GetElement() {
			items.Append(decode(item))
		}
		return items
	case *pb.TypedValue_DecimalVal:
		decimal := v.DecimalVal //nolint:staticcheck // devices still send it
		return float64(decimal.GetDigits()) / math.Pow10(int(decimal.GetPrecision()))
	case *pb.TypedValue_AnyVal:
		return value.From(v.AnyVal.GetValue())
	case nil:
		return nil
	}
	// The rest are plain numbers, text and bytes.
	message := typed.ProtoReflect()
	return value.From(message.Get(message.WhichOneof(message.Descriptor().Oneofs().Get(0))).Interface())
}

// fromJSON takes what is no JSON for text, as some devices leave a string unquoted.
func fromJSON(raw []byte) value.Value {
	text := strings.ToValidUTF8(string(raw), "\uFFFD")
	if data, err := json.Load(text, nil); err == nil {
		return data
	}
	return text
}

// The replies have pygnmi's shapes.

func describeCapabilities(r *pb.CapabilityResponse) *value.Dict {
	models, encodings := value.NewList(), value.NewList()
	for _, m := range r.GetSupportedModels() {
		models.Append(value.DictOf("name", m.GetName(), "organization", m.GetOrganization(), "version", m.GetVersion()))
	}
	for _, e := range r.GetSupportedEncodings() {
		encodings.Append(encodingName(e))
	}
	return value.DictOf("supported_models", models, "supported_encodings", encodings, "gnmi_version", r.GetGNMIVersion())
}

func describeGet(r *pb.GetResponse) *value.Dict {
	notifications := value.NewList()
	for _, n := range r.GetNotification() {
		updates := value.NewList()
		for _, u := range n.GetUpdate() {
			updates.Append(value.DictOf("path", pathText(u.GetPath()), "val", decode(u.GetVal())))
		}
		notification := heading(n.GetTimestamp(), n.GetPrefix())
		notification.Update(value.DictOf("alias", nil, "atomic", n.GetAtomic()))
		if len(n.GetUpdate()) > 0 {
			notification.Set("update", updates)
		}
		notifications.Append(notification)
	}
	return value.DictOf("notification", notifications)
}

func describeSet(r *pb.SetResponse) *value.Dict {
	results := value.NewList()
	for _, result := range r.GetResponse() {
		results.Append(value.DictOf("path", pathText(result.GetPath()), "op", result.GetOp().String()))
	}
	reply := heading(r.GetTimestamp(), r.GetPrefix())
	reply.Set("response", results)
	return reply
}

func heading(timestamp int64, prefix *pb.Path) *value.Dict {
	return value.DictOf("timestamp", value.From(timestamp), "prefix", pathText(prefix), "target", orNone(prefix.GetTarget()))
}
