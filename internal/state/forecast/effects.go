package forecast

import (
	"fmt"
	"reflect"
	"time"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/state"
)

// describe adds a step's effect to d: its exported fields, which are its data, and the
// files that it would overwrite. It tells created of each file that is not there yet.
//
// Reflection keeps a field that is added to an effect from being forgotten here. The
// views of the host that effects point to export nothing, and so add nothing.
func describe(d digest, step state.Step, created func(files.Write)) error {
	w := &walker{digest: d, drawn: step.Drawn, created: created}
	w.walk(reflect.ValueOf(step.Effect))
	return w.err
}

type walker struct {
	digest
	drawn   bool // so the new values count for nothing, and only what they replace does
	created func(files.Write)
	err     error
}

func (w *walker) note(v any) {
	if !w.drawn {
		w.add(fmt.Sprint(v))
	}
}

func (w *walker) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Invalid, reflect.Func, reflect.Chan:
		w.note(nil)
	case reflect.Pointer, reflect.Interface:
		w.walk(v.Elem())
	case reflect.Slice, reflect.Array:
		w.note(v.Len())
		for i := range v.Len() {
			w.walk(v.Index(i))
		}
	case reflect.Struct:
		w.walkStruct(v)
	default: // fmt sorts the keys of a map
		w.note(v)
	}
}

func (w *walker) walkStruct(v reflect.Value) {
	switch e := v.Interface().(type) {
	case time.Time:
		w.note(e.UnixNano())
	case files.Content:
		if !w.drawn {
			w.content(e)
		}
	case files.Write:
		if !w.present(e.FS, e.Path, true).Exists() && !w.drawn {
			w.created(e)
		}
	case files.Remove:
		w.beneath(e.FS, w.present(e.FS, e.Path, true))
	case files.Rename:
		w.beneath(e.FS, w.present(e.FS, e.To, true))
	case files.Symlink:
		w.present(e.FS, e.Path, true)
	case files.HardLink:
		w.present(e.FS, e.Path, true)
	case files.SetAttrs:
		w.present(e.FS, e.Path, false)
	}
	for i := range v.NumField() {
		if field := v.Type().Field(i); field.IsExported() {
			w.note(field.Name)
			w.walk(v.Field(i))
		}
	}
}

func (w *walker) content(content files.Content) {
	sum, err := content.Digest("sha256")
	if err != nil {
		w.err = fmt.Errorf("a file cannot be read, so no plan can vouch for it: %w", err)
	}
	w.add(sum)
}

// present adds what lies at a path now. What cannot be looked at fails its state when that is applied.
func (w *walker) present(view *files.FS, path string, withContent bool) files.Info {
	info, err := view.Lstat(path)
	w.add(fmt.Sprint(err != nil, info.Kind, info.Mode, info.UID, info.GID), info.Target)
	if withContent && info.Kind == files.File {
		content, err := view.Content(info)
		if w.add(fmt.Sprint(err != nil)); err == nil {
			w.content(content)
		}
	}
	return info
}

// beneath adds the names and sizes in a folder that is about to be lost.
func (w *walker) beneath(view *files.FS, dir files.Info) {
	if dir.Kind != files.Dir {
		return
	}
	err := view.Walk(dir, func(relative string, entry files.Info) (bool, error) {
		if w.add(relative, entry.Target); entry.Kind == files.File {
			w.add(fmt.Sprint(entry.Size))
		}
		return true, nil
	})
	w.add(fmt.Sprint(err != nil))
}
