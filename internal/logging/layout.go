package logging

import (
	"fmt"
	"log/slog"
	"os"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/jinja/py"
)

// The layouts of the console and of a file, unless log_fmt_console or log_fmt_logfile gives another.
const (
	consoleLayout = "[%(levelname)-8s] %(message)s"
	fileLayout    = "%(asctime)s,%(msecs)03d [brine][%(levelname)-8s][%(process)d] %(message)s"
	// saltFileLayout is the option's default, which stands for fileLayout.
	saltFileLayout = "%(asctime)s,%(msecs)03d [%(name)-17s:%(lineno)-4d][%(levelname)-8s][%(process)d] %(message)s"
)

// A layout is a format of Python's logging, taken apart.
type layout struct {
	format string // for fmt
	fields []func(*entry) any
}

// An entry is a record, with the fields that are worked out for it.
type entry struct {
	slog.Record
	dateFormat, jid, text string
}

func parseLayout(text string) (layout, error) {
	var l layout
	for text != "" {
		literal, rest, found := strings.Cut(text, "%")
		if l.format += literal; !found {
			break
		}
		if rest, ok := strings.CutPrefix(rest, "%"); ok {
			l.format, text = l.format+"%%", rest
			continue
		}
		name, afterName, _ := strings.Cut(strings.TrimPrefix(rest, "("), ")")
		afterFlags := strings.TrimLeft(afterName, "-+ .0123456789")
		field := fieldNamed(name)
		if field == nil || afterFlags == "" || !strings.Contains("sdif", afterFlags[:1]) {
			return l, fmt.Errorf("%.30q is not a field such as %%(message)s", "%"+rest)
		}
		flags, verb := afterName[:len(afterName)-len(afterFlags)], "v"
		if name == "created" {
			verb = "f"
		}
		l.format, l.fields, text = l.format+"%"+flags+verb, append(l.fields, field), afterFlags[1:]
	}
	return l, nil
}

func fieldNamed(name string) func(*entry) any {
	switch name {
	case "message", "colormsg":
		return func(e *entry) any { return e.text }
	case "asctime":
		return func(e *entry) any { return py.Strftime(e.Time, e.dateFormat) }
	case "msecs":
		return func(e *entry) any { return e.Time.Nanosecond() / int(time.Millisecond) }
	case "created":
		return func(e *entry) any { return float64(e.Time.UnixMicro()) / 1e6 }
	case "levelname":
		return func(e *entry) any { return levelName(e.Level) }
	case "bracketlevel", "colorlevel":
		return func(e *entry) any { return fmt.Sprintf("[%-8s]", levelName(e.Level)) }
	case "jid":
		return func(e *entry) any { return e.jid }
	case "process", "thread":
		return func(*entry) any { return os.Getpid() }
	case "bracketprocess", "colorprocess":
		return func(*entry) any { return fmt.Sprintf("[%5d]", os.Getpid()) }
	case "processName", "threadName":
		return func(*entry) any { return path.Base(os.Args[0]) }
	}
	return placeNamed(name)
}

// placeNamed returns the fields that tell where in the program a record was made.
func placeNamed(name string) func(*entry) any {
	switch name {
	case "name":
		return func(e *entry) any { return loggerName(e.PC) }
	case "bracketname", "colorname":
		return func(e *entry) any { return fmt.Sprintf("[%-17s]", loggerName(e.PC)) }
	case "lineno":
		return func(e *entry) any { return frameOf(e.PC).Line }
	case "pathname":
		return func(e *entry) any { return frameOf(e.PC).File }
	case "filename":
		return func(e *entry) any { return path.Base(frameOf(e.PC).File) }
	case "module":
		return func(e *entry) any { return strings.TrimSuffix(path.Base(frameOf(e.PC).File), ".go") }
	case "funcName":
		return func(e *entry) any { return path.Base(frameOf(e.PC).Function) }
	}
	return nil
}

func (l layout) append(line []byte, e *entry) []byte {
	values := make([]any, len(l.fields))
	for i, field := range l.fields {
		values[i] = field(e)
	}
	return fmt.Appendf(line, l.format, values...)
}

func frameOf(pc uintptr) runtime.Frame {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	return frame
}

// loggerName names the package that logged as Salt names its own, such as salt.minion and salt.state.runner.
func loggerName(pc uintptr) string {
	_, function, ours := strings.Cut(frameOf(pc).Function, "/internal/")
	if !ours {
		return "salt"
	}
	folder, _, _ := strings.Cut(function, ".")
	return "salt." + strings.ReplaceAll(folder, "/", ".")
}
