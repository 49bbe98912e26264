package wire

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// errFlush is the packet that ends a message.
var errFlush = errors.New("the server's answer ended early")

// refusal is an error that the server put into its answer.
type refusal string

func (r refusal) Error() string { return string(r) }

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

// packets reads an answer.
type packets struct {
	r *bufio.Reader
	// pending is the part of a data packet that Read has not returned yet.
	pending []byte
}

func newPackets(r io.Reader) *packets { return &packets{r: bufio.NewReaderSize(r, 256<<10)} }

// next returns a packet that is valid until the next call. A delimiter is empty.
func (p *packets) next() ([]byte, error) {
	head, err := p.take(4)
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseUint(string(head), 16, 16)
	switch {
	case err != nil:
		return nil, errors.New("the answer is not in Git's protocol")
	case size == 0:
		return nil, errFlush
	case size <= 4:
		return nil, nil
	}
	return p.take(int(size) - 4)
}

func (p *packets) take(n int) ([]byte, error) {
	data, err := p.r.Peek(n)
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	_, err = p.r.Discard(n)
	return data, err
}

func (p *packets) line() (string, error) {
	data, err := p.next()
	line := strings.TrimSuffix(string(data), "\n")
	if message, ok := strings.CutPrefix(line, "ERR "); ok {
		return "", refusal(message)
	}
	return line, err
}

// lines visits the lines up to a flush.
func (p *packets) lines(visit func(string)) error {
	for {
		line, err := p.line()
		if errors.Is(err, errFlush) {
			return nil
		} else if err != nil {
			return err
		}
		visit(line)
	}
}

// Read returns the pack's bytes from among the side bands.
func (p *packets) Read(b []byte) (int, error) {
	const dataBand, errorBand = 1, 3
	for len(p.pending) == 0 {
		data, err := p.next()
		switch {
		case errors.Is(err, errFlush):
			return 0, io.EOF
		case err != nil:
			return 0, err
		case len(data) > 0 && data[0] == dataBand:
			p.pending = data[1:]
		case len(data) > 0 && data[0] == errorBand:
			return 0, fmt.Errorf("the server gave up: %.200q", data[1:])
		}
	}
	n := copy(b, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}
