package grains

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Revision is a new value at some depth of the grains, as the states plan it.
type Revision struct {
	Path, Delimiter string
	Value           value.Value
	Force           bool // replace a list or mapping, or a plain value with one
	Destructive     bool // None deletes the key
}

// Grain returns the top-level grain that holds the path, as it is with the new value in place.
func (r Revision) Grain(grains *value.Dict) (*value.Dict, error) {
	old, _ := value.Traverse(grains, r.Path, r.Delimiter)
	if old != nil && !r.Force && (isContainer(old) || isContainer(r.Value)) {
		return nil, fmt.Errorf("the grain '%s' holds %s; set force to True to replace it with %s", r.Path, value.Describe(old), value.Describe(r.Value))
	}
	grain, refusal := setArgs{keyArg{r.Path}, r.Value, r.Force, r.Destructive, delimiterArg{r.Delimiter}}.rebuild(grains)
	if refusal != "" {
		return nil, errors.New(refusal)
	}
	return grain, nil
}

// Save stores what Grain returned in the grains file, and gives it to the job and the minion.
func (r Revision) Save(ctx context.Context, job *fn.Job, grain *value.Dict, changed Changed) error {
	_, err := editor{changed}.setvals(ctx, job, setvalsArgs{grain, saveArgs{r.Destructive, true}})
	return err
}
