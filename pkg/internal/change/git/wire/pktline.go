package wire

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

// errFlush is the packet that ends a message.
var errFlush = errors.New("the server's answer ended early")

// request encodes a command. go-git's pktline package knows no delimiter
// packet, without which version 2 can be neither written nor read.
func request(command string, args []string) []byte {
	line := func(b []byte, s string) []byte { return fmt.Appendf(b, "%04x%s\n", len(s)+5, s) }
	b := append(line(nil, "command="+command), "0001"...)
	for _, arg := range args {
		b = line(b, arg)
	}
	return append(b, "0000"...)
}

// readLine reads one packet as text. A delimiter is empty, and the server's refusal is a fault.
func readLine(r io.Reader) (string, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return "", err
	}
	size, err := strconv.ParseUint(string(head[:]), 16, 16)
	if err != nil {
		return "", errors.New("the answer is not in Git's protocol")
	} else if size == 0 {
		return "", errFlush
	}
	data := make([]byte, max(size, 4)-4)
	_, err = io.ReadFull(r, data)
	line, refused := strings.CutPrefix(strings.TrimSuffix(string(data), "\n"), "ERR ")
	if err != nil || !refused {
		return line, err
	}
	detail := text.Clip(text.Line(line), 500)
	if strings.Contains(detail, "not our ref") {
		return "", fault.New("%w", ErrNotOnServer).Quoting(detail).Hintf("a force-push may have replaced it; run the review again")
	}
	return "", fault.New("the Git server refused the fetch").Quoting(detail).Hintf("run the review again; if this stays, ask the server's administrator")
}
