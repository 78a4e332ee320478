package grains

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/brine-project/brine/internal/host/dacl"
	"github.com/brine-project/brine/internal/value"
)

func currentKernel() kernel {
	node, _ := os.Hostname()
	v := windows.RtlGetVersion()
	number := fmt.Sprintf("%d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
	arch := cmp.Or(map[string]string{"386": "x86"}[runtime.GOARCH], strings.ToUpper(runtime.GOARCH))
	return kernel{name: "Windows", node: node, release: number, version: number, arch: arch}
}

// registryText returns a value of the machine's registry, or "".
func registryText(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	text, _, _ := key.GetStringValue(name)
	return strings.TrimSpace(text)
}

func (c *collector) otherSystem(k kernel) {
	const firstBuildOf11 = 22000
	product := registryText(`SOFTWARE\Microsoft\Windows NT\CurrentVersion`, "ProductName")
	if windows.RtlGetVersion().BuildNumber >= firstBuildOf11 { // the registry still says 10
		product = strings.Replace(product, "Windows 10", "Windows 11", 1)
	}
	release := regexp.MustCompile(`\d+(\.\d+)?`).FindString(product)
	if strings.Contains(product, "Server") {
		release += "Server" + regexp.MustCompile(`R2`).FindString(product)
	}
	c.release(distro{os: "Windows", family: "Windows", fullName: "Microsoft " + product, release: release})
	c.Delete("oscodename")
	c.Update(value.DictOf(
		"osfinger", "Windows-"+release, "osversion", k.version, "osarch", k.arch, "osmanufacturer", "Microsoft Corporation",
		"init", "Windows", "ps", "tasklist.exe", "shell", os.Getenv("ComSpec"), "num_cpus", runtime.NumCPU(), "mem_total", megabytesOfMemory(),
		"cpu_model", registryText(`HARDWARE\DESCRIPTION\System\CentralProcessor\0`, "ProcessorNameString"), "uid", 0, "gid", 0,
	))
	for _, source := range [][2]string{{"manufacturer", "SystemManufacturer"}, {"productname", "SystemProductName"}, {"biosversion", "BIOSVersion"}} {
		c.Set(source[0], registryText(`HARDWARE\DESCRIPTION\System\BIOS`, source[1]))
	}
	if self, err := windows.GetCurrentProcessToken().GetTokenUser(); err == nil {
		c.Set("username", dacl.Name(self.User.Sid.String()))
	}
	c.Set("groupname", "")
	c.membership()
}

func (c *collector) membership() {
	var name *uint16
	var status uint32
	if windows.NetGetJoinInformation(nil, &name, &status) != nil {
		return
	}
	c.Set("windowsdomain", windows.UTF16PtrToString(name))
	c.Set("windowsdomaintype", map[uint32]string{0: "Unknown", 1: "Unjoined", 2: "Workgroup", 3: "Domain"}[status])
	_ = windows.NetApiBufferFree((*byte)(unsafe.Pointer(name))) // it is ours to free
}

func megabytesOfMemory() int {
	var status struct { // MEMORYSTATUSEX
		length, load uint32
		total        uint64
		rest         [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status))) // a failure leaves 0
	return int(status.total >> 20)
}
