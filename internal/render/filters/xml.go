package filters

import (
	"strings"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

// toXML writes {tag: content}. In a dict, scalars become attributes and the
// rest child elements; a list repeats its tag.
func toXML(c *py.Call) py.Value {
	root, ok := value.Sole(c.Export(c.Self))
	if !ok {
		py.Throw(py.Errorf("xml needs a dict with exactly one key").WithHint("that key names the root element"))
	}
	w := xmlWriter{Thread: c.Thread, escaper: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")}
	w.out.WriteString("<?xml version=\"1.0\" ?>\n")
	w.element(c.Str(root.Key), root.Value, "")
	return py.Markup(w.out.String())
}

type xmlWriter struct {
	*py.Thread
	escaper *strings.Replacer
	out     strings.Builder
}

func (w *xmlWriter) element(tag string, content py.Value, margin string) {
	w.Alloc(2 * len(tag))
	switch content := content.(type) {
	case *value.List:
		for _, item := range content.Items {
			w.element(tag, item, margin)
		}
	case *value.Dict:
		w.parent(tag, content, margin)
	case nil:
		w.out.WriteString(margin + "<" + tag + "/>\n")
	default:
		if text := w.escaper.Replace(w.Str(content)); text != "" {
			w.out.WriteString(margin + "<" + tag + ">" + text + "</" + tag + ">\n")
		} else {
			w.element(tag, nil, margin)
		}
	}
}

func (w *xmlWriter) parent(tag string, content *value.Dict, margin string) {
	var children []value.Entry
	w.out.WriteString(margin + "<" + tag)
	for e := range content.Entries() {
		switch v := e.Value.(type) {
		case *value.Dict:
			children = append(children, e)
		case *value.List:
			if len(v.Items) > 0 {
				children = append(children, e)
			}
		default:
			w.out.WriteString(" " + w.Str(e.Key) + `="` + w.escaper.Replace(w.Str(v)) + `"`)
		}
	}
	if len(children) == 0 {
		w.out.WriteString("/>\n")
		return
	}
	w.out.WriteString(">\n")
	for _, child := range children {
		w.element(w.Str(child.Key), child.Value, margin+" ")
	}
	w.out.WriteString(margin + "</" + tag + ">\n")
}
