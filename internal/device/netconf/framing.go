package netconf

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/brine-project/brine/internal/device"
)

// The two framings of RFC 6242. Version 1.0, and every hello, ends a message with a mark; 1.1 sends counted chunks.
const endMark = "]]>]]>"

func frameMarked(message string) string { return message + endMark }

func frameChunked(message string) string {
	return fmt.Sprintf("\n#%d\n%s\n##\n", len(message), message)
}

func readMarked(in *bufio.Reader) ([]byte, error) {
	var message []byte
	for {
		more, err := in.ReadSlice('>')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		if message = append(message, more...); len(message) > device.MaxReply {
			return nil, device.ReplyTooLong()
		}
		if whole, ended := bytes.CutSuffix(message, []byte(endMark)); ended {
			return whole, nil
		}
	}
}

func readChunked(in *bufio.Reader) ([]byte, error) {
	var message bytes.Buffer
	for {
		size, err := readChunkSize(in)
		if err != nil || size == 0 {
			return message.Bytes(), err
		}
		if size > int64(device.MaxReply-message.Len()) {
			return nil, device.ReplyTooLong()
		}
		if _, err := io.CopyN(&message, in, size); err != nil {
			return nil, err
		}
	}
}

// readChunkSize gives 0 at the end of a message.
func readChunkSize(in *bufio.Reader) (int64, error) {
	const mostBlankLines = 4 // the framing has one, and some devices end their hello with more
	var line []byte
	for blank := 0; len(line) == 0 && blank <= mostBlankLines; blank++ {
		raw, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return 0, err
		}
		line = bytes.TrimSpace(raw)
	}
	if string(line) == "##" {
		return 0, nil
	}
	digits, marked := bytes.CutPrefix(line, []byte("#"))
	size, err := strconv.ParseInt(string(digits), 10, 64)
	if !marked || err != nil || size <= 0 {
		return 0, fmt.Errorf("the device broke NETCONF's framing: %.40q is no chunk header", line)
	}
	return size, nil
}
