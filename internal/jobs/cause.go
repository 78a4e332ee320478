package jobs

import (
	"context"

	"github.com/brine-project/brine/internal/value"
)

// CauseKey in a job's metadata describes the event that the job is a reaction to.
// Returns and events repeat a job's metadata, so a chain of reactions can be followed.
const CauseKey = "brine_cause"

// MetadataField is where an event that a job sends repeats the job's metadata, under Salt's name for it.
const MetadataField = "__pub_metadata"

type causeKey struct{}

// WithCause has the jobs and events that follow from ctx name a cause.
func WithCause(ctx context.Context, cause *value.Dict) context.Context {
	return context.WithValue(ctx, causeKey{}, cause)
}

// Caused returns metadata with the cause of ctx, if that has one.
func Caused(ctx context.Context, metadata *value.Dict) *value.Dict {
	if cause, _ := ctx.Value(causeKey{}).(*value.Dict); cause != nil {
		metadata = metadata.Clone()
		metadata.Set(CauseKey, cause)
	}
	return metadata
}

// CauseOf returns the cause of the job that an event is about or comes from, or nil.
func CauseOf(data *value.Dict) *value.Dict {
	for _, metadata := range []*value.Dict{data.Dict("metadata"), data.Dict(MetadataField), data.Dict("data").Dict(MetadataField)} {
		if cause := metadata.Dict(CauseKey); cause != nil {
			return cause
		}
	}
	return nil
}
