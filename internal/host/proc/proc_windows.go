package proc

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func cmdFlags() []string { return []string{"/d", "/s", "/c"} }

// UsualShell is the shell of a command that names none.
func UsualShell(context.Context) string { return cmp.Or(os.Getenv("ComSpec"), "cmd.exe") }

// ShellWords returns the words that have a shell run text.
func ShellWords(shell, text string) []string {
	switch strings.TrimSuffix(strings.ToLower(filepath.Base(shell)), ".exe") {
	case "cmd":
		return slices.Concat([]string{shell}, cmdFlags(), []string{text})
	case "powershell", "pwsh":
		return []string{shell, "-NonInteractive", "-NoProfile", "-ExecutionPolicy", "Bypass", "-Command", text}
	}
	return []string{shell, "-c", text}
}

// Words cuts a command line as a program of this system would.
func Words(line string) ([]string, error) { return windows.DecomposeCommandLine(line) }

// Word makes text one word for the usual shell. cmd.exe still expands %NAME% in it.
func Word(text string) string {
	quoted := windows.EscapeArg(text)
	if strings.ContainsAny(text, `"`) { // cmd.exe knows no \", so all that it would act on is escaped for it
		return strings.NewReplacer(`"`, `^"`, "^", "^^", "&", "^&", "|", "^|", "<", "^<", ">", "^>", "(", "^(", ")", "^)").Replace(quoted)
	}
	if quoted == text && strings.ContainsAny(text, "^&|<>(),;=") {
		return `"` + text + text[len(strings.TrimRight(text, `\`)):] + `"`
	}
	return quoted
}

func (c Command) configure(child *exec.Cmd, detached bool) error {
	if c.As != nil || c.Umask != nil {
		return errors.New("runas and umask are not supported on Windows")
	}
	child.SysProcAttr = &syscall.SysProcAttr{}
	if detached {
		child.SysProcAttr.CreationFlags = windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
	}
	if last := len(c.Args) - 1; last > 0 && slices.Equal(c.Args[1:last], cmdFlags()) {
		// Under /s, cmd.exe drops the outer quotes and takes the rest just as it is.
		child.SysProcAttr.CmdLine = windows.ComposeCommandLine(c.Args[:last]) + ` "` + c.Args[last] + `"`
	}
	return nil
}

// kill ends a child, or its whole tree. It may be gone already.
func kill(child *os.Process, tree bool) {
	if tree {
		_ = KillTree(child.Pid)
	}
	_ = child.Kill()
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// Birth returns when a process started, in nanoseconds, or 0 if it is not running.
func Birth(pid int) int64 {
	const stillActive = 259
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return 0
	}
	defer func() { _ = windows.CloseHandle(process) }() // it is open
	var code uint32
	var born, ended, kernel, user windows.Filetime
	if windows.GetExitCodeProcess(process, &code) != nil || code != stillActive || windows.GetProcessTimes(process, &born, &ended, &kernel, &user) != nil {
		return 0
	}
	return born.Nanoseconds()
}

// KillTree ends a running process and its descendants.
func KillTree(pid int) error {
	children, err := childrenByParent()
	if err != nil {
		return err
	}
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		born := Birth(family[i])
		for _, child := range children[family[i]] {
			if born != 0 && Birth(child) >= born { // an older one is the child of an earlier holder of the id
				family = append(family, child)
			}
		}
		delete(children, family[i])
	}
	err = terminate(pid)
	for _, member := range family[1:] {
		_ = terminate(member) // it may have ended since
	}
	return err
}

func terminate(pid int) error {
	process, err := windows.OpenProcess(windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	return errors.Join(windows.TerminateProcess(process, 1), windows.CloseHandle(process))
}

func childrenByParent() (map[int][]int, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	children := map[int][]int{}
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		children[int(entry.ParentProcessID)] = append(children[int(entry.ParentProcessID)], int(entry.ProcessID))
	}
	return children, windows.CloseHandle(snapshot)
}
