package file

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/serializers"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type serializeArgs struct {
	Name          string      `arg:"name,required" doc:"Absolute path of the file."`
	Dataset       value.Value `arg:"dataset" doc:"The data."`
	DatasetPillar string      `arg:"dataset_pillar" doc:"Pillar key that holds the data."`
	ownerArgs
	Mode             file.Mode     `arg:"mode" doc:"Permissions in octal."`
	Backup           value.Value   `arg:"backup" doc:"minion, to keep old versions under the cache directory."`
	Makedirs         bool          `arg:"makedirs" doc:"Create missing parent directories."`
	ShowChanges      bool          `arg:"show_changes" default:"true" doc:"Report a diff."`
	Create           bool          `arg:"create" default:"true" doc:"If False, manage the file only if it exists."`
	MergeIfExists    bool          `arg:"merge_if_exists" doc:"Lay the data over what the file holds."`
	Encoding         string        `arg:"encoding" doc:"utf-8, to write other characters than ASCII as they are."`
	EncodingErrors   string        `arg:"encoding_errors" default:"strict" doc:"What to do with a character that the encoding lacks; UTF-8 lacks none."`
	Serializer       string        `arg:"serializer" doc:"The format: yaml (the default), json, configparser, keyvalue or python."`
	SerializerOpts   []*value.Dict `arg:"serializer_opts" doc:"Options for writing it."`
	DeserializerOpts []*value.Dict `arg:"deserializer_opts" doc:"Options for reading it, when merging."`
	Formatter        string        `arg:"formatter" doc:"Another name for serializer."`
	checkArgs
	Extra *value.Dict `arg:",extra"`
}

func (a *serializeArgs) format() string {
	return strings.ToLower(cmp.Or(a.Serializer, a.Formatter, "yaml"))
}

func overlaid(base *value.Dict, layers []*value.Dict) *value.Dict {
	for _, layer := range layers {
		base.Update(layer)
	}
	return base
}

func (a *serializeArgs) text(data value.Value) (string, error) {
	options := value.NewDict(0)
	switch a.format() {
	case "yaml":
		options = value.DictOf("default_flow_style", false, "allow_unicode", a.Encoding != "")
	case "json":
		options = value.DictOf("indent", 2, "sort_keys", true, "ensure_ascii", a.Encoding == "")
	}
	text, err := serializers.Serialize(a.format(), data, overlaid(options, a.SerializerOpts))
	return text + "\n", err
}

func (a *serializeArgs) data(ctx context.Context, run *state.Run) (value.Value, error) {
	switch {
	case a.Serializer != "" && a.Formatter != "":
		return nil, errors.New("give only one of serializer and formatter")
	case a.DatasetPillar != "" && !value.Truthy(a.Dataset):
		return pillarValue(ctx, run, a.DatasetPillar)
	case a.DatasetPillar != "" || a.Dataset == nil:
		return nil, errors.New("give one of dataset and dataset_pillar")
	}
	return a.Dataset, nil
}

func pillarValue(ctx context.Context, run *state.Run, key string) (value.Value, error) {
	return (&contentsArgs{ContentsPillar: []string{key}, ContentsDelimiter: ":"}).lookUp(ctx, run)
}

func (m module) planSerialize(ctx context.Context, run *state.Run, a serializeArgs) (state.Plan, error) {
	e, err := m.editable(ctx, a.Name, true)
	if err != nil || !e.info.Exists() && !a.Create {
		return state.Settled("File %s is not present, and create is False", e.path), err
	}
	data, err := a.data(ctx, run)
	if err != nil {
		return state.Plan{}, err
	}
	var held value.Value
	if a.MergeIfExists && strings.TrimSpace(e.text) != "" {
		held, err = serializers.Deserialize(a.format(), &diag.Source{Name: e.path, Text: e.text}, overlaid(value.NewDict(0), a.DeserializerOpts))
		if err != nil {
			return state.Plan{}, err
		}
	}
	old, wasDict := held.(*value.Dict)
	over, isDict := data.(*value.Dict)
	if wasDict && isDict {
		merged := old.Copy()
		merged.Merge(over, false)
		data, over = merged, merged
	} else if held != nil {
		return state.Plan{}, fmt.Errorf("merge_if_exists needs a mapping both in %s and in the data", e.path)
	}
	text := e.text
	if held == nil || !value.Equal(held, data) {
		if text, err = a.text(data); err != nil {
			return state.Plan{}, err
		}
	}
	plan, err := m.planManaged(ctx, run, managedArgs{
		Name: e.path, exact: new(files.Text(text)), contentsArgs: contentsArgs{Encoding: a.Encoding}, ownerArgs: a.ownerArgs, checkArgs: a.checkArgs,
		Mode: a.Mode, Makedirs: a.Makedirs, Backup: a.Backup, ShowChanges: a.ShowChanges, Replace: true, Create: true, FollowSymlinks: true,
	})
	if n := len(plan.Steps); n > 0 && wasDict && a.ShowChanges && text != e.text {
		plan.Steps[n-1].Changes.Set("diff", differences(old, over))
	}
	return plan, err
}

// differences gives the old and new form of each value that merging has changed.
func differences(old, merged *value.Dict) *value.Dict {
	found := value.NewDict(0)
	for key, is := range merged.All() {
		was, had := old.Lookup(key)
		wasDict, _ := was.(*value.Dict)
		isDict, _ := is.(*value.Dict)
		switch {
		case !had:
			found.Set(key, value.DictOf("new", is, "old", "<_null_>"))
		case value.Equal(was, is):
		case wasDict != nil && isDict != nil:
			found.Set(key, differences(wasDict, isDict))
		default:
			found.Set(key, value.DictOf("new", is, "old", was))
		}
	}
	return found
}

type decodeArgs struct {
	Name           string `arg:"name,required" doc:"Absolute path of the file."`
	EncodedData    string `arg:"encoded_data" doc:"The content, in base64."`
	ContentsPillar string `arg:"contents_pillar" doc:"Pillar key that holds it."`
	EncodingType   string `arg:"encoding_type,unsupported" default:"base64" doc:"Only base64 exists."`
	Checksum       string `arg:"checksum" default:"md5" doc:"Digest by which the change is reported."`
}

func (m module) planDecode(ctx context.Context, run *state.Run, a decodeArgs) (state.Plan, error) {
	if (a.EncodedData == "") == (a.ContentsPillar == "") {
		return state.Plan{}, errors.New("give one of encoded_data and contents_pillar")
	}
	if a.ContentsPillar != "" {
		found, err := pillarValue(ctx, run, a.ContentsPillar)
		if err != nil {
			return state.Plan{}, err
		}
		a.EncodedData = strings.Join(texts(found), "")
	}
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(a.EncodedData), ""))
	if err != nil {
		return state.Plan{}, fmt.Errorf("the content is not base64: %w", err)
	}
	path, info, err := m.find(ctx, a.Name, true)
	if err != nil {
		return state.Plan{}, err
	}
	changes, err := m.digestChange(info, files.Data(data), a.Checksum)
	if err != nil || changes == nil {
		return planOf("File", path, nil), err
	}
	write := step("write", "Wrote", path, files.Write{FS: m.fs, Path: info.Path, Content: files.Data(data)}, changes)
	if !info.Exists() {
		write = unpreviewed(write)
	}
	steps, err := m.parent(info.Path, true, files.Attrs{})
	return state.Steps(append(steps, write)...), err
}

// digestChange returns a file's old and new digests, or nil if it holds the content already.
func (m module) digestChange(current files.Info, content files.Content, form string) (*value.Dict, error) {
	is, err := content.Digest(form)
	if err != nil || !current.Exists() {
		return value.DictOf("old", nil, "new", is), err
	}
	old, err := m.fs.Content(current)
	if err != nil {
		return nil, err
	}
	was, err := old.Digest(form)
	if err != nil || was == is {
		return nil, err
	}
	return value.DictOf("old", was, "new", is), nil
}
