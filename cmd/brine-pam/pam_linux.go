//go:build amd64 || arm64

package main

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// From security/_pam_types.h.
const (
	success             = 0
	promptEchoOff       = 1
	bufferError         = 5
	disallowNullAuthtok = 1
)

type (
	message struct {
		style int32
		_     *byte // its text
	}
	response struct {
		text *byte
		_    int32
	}
	conversation struct {
		answer uintptr
		_      uintptr
	}
)

// library holds the C functions in use.
type library struct {
	start        func(service, user string, c *conversation, handle *uintptr) int32
	authenticate func(handle uintptr, flags int32) int32
	checkAccount func(handle uintptr, flags int32) int32
	end          func(handle uintptr, status int32) int32
	describe     func(handle uintptr, status int32) string
	calloc       func(count, size uintptr) *response
	strdup       func(text string) *byte
}

func load() (*library, error) {
	pam, err := purego.Dlopen("libpam.so.0", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, err
	}
	var l library
	for name, function := range map[string]any{
		"pam_start": &l.start, "pam_authenticate": &l.authenticate, "pam_acct_mgmt": &l.checkAccount,
		"pam_end": &l.end, "pam_strerror": &l.describe, "calloc": &l.calloc, "strdup": &l.strdup,
	} {
		purego.RegisterLibFunc(function, pam, name)
	}
	return &l, nil
}

// answering gives the password to each prompt that hides its input. PAM frees the answers.
func (l *library) answering(password string) *conversation {
	return &conversation{answer: purego.NewCallback(func(count int32, messages **message, out **response, _ uintptr) int32 {
		if *out = l.calloc(uintptr(count), unsafe.Sizeof(response{})); *out == nil {
			return bufferError
		}
		answers := unsafe.Slice(*out, count)
		for i, m := range unsafe.Slice(messages, count) {
			if m.style == promptEchoOff {
				answers[i].text = l.strdup(password)
			}
		}
		return success
	})}
}

func check(service, name, password string) error {
	runtime.LockOSThread() // modules may keep state in their thread
	l, err := load()
	if err != nil {
		return err
	}
	var handle uintptr
	status := l.start(service, name, l.answering(password), &handle)
	if status == success {
		defer func() { l.end(handle, status) }()
		status = l.authenticate(handle, disallowNullAuthtok)
	}
	if status == success { // a locked or expired account can still have the right password
		status = l.checkAccount(handle, disallowNullAuthtok)
	}
	if status != success {
		return refusal(l.describe(handle, status))
	}
	return nil
}
