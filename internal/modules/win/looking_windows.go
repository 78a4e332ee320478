package win

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/windows"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// DiskFunctions returns the module disk.
func DiskFunctions() []*fn.Function {
	return []*fn.Function{returns("usage", diskUsage, fn.Docs("disk")("Describe how full each drive is.", "usage"))}
}

func diskUsage(context.Context, fn.NoArgs) (*value.Dict, error) {
	present, err := windows.GetLogicalDrives()
	drives := &value.Dict{}
	for i := range 26 {
		if present&(1<<i) == 0 {
			continue
		}
		root := fmt.Sprintf(`%c:\`, 'A'+i)
		usage := value.DictOf("filesystem", root, "1K-blocks", nil, "used", nil, "available", nil, "capacity", nil) // as for one with no disc in it
		var total, free uint64
		if windows.GetDiskFreeSpaceEx(windows.StringToUTF16Ptr(root), nil, &total, &free) == nil && total > 0 {
			used := float64(total - free)
			usage.Update(value.DictOf("1K-blocks", float64(total)/1024, "used", used/1024, "available", float64(free)/1024, "capacity", fmt.Sprintf("%.0f%%", 100*used/float64(total))))
		}
		drives.Set(root, usage)
	}
	return drives, err
}

// StatusFunctions returns the module status.
func StatusFunctions() []*fn.Function {
	return []*fn.Function{fn.ReadOnly("uptime", uptime, fn.Docs("status")("Return the seconds since the host started.", "uptime"))}
}

type uptimeArgs struct {
	HumanReadable bool `arg:"human_readable" doc:"Return a text, such as '3 days, 4:05:06'."`
}

func uptime(_ context.Context, _ *fn.Job, a uptimeArgs) (value.Value, error) {
	up := windows.DurationSinceBoot()
	if !a.HumanReadable {
		return up.Seconds(), nil
	}
	clock := fmt.Sprintf("%d:%02d:%02d", up/time.Hour%24, up/time.Minute%60, up/time.Second%60)
	switch days := int(up.Hours() / 24); days {
	case 0:
		return clock, nil
	case 1:
		return "1 day, " + clock, nil
	default:
		return fmt.Sprintf("%d days, %s", days, clock), nil
	}
}
