package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// maxResponseBytes bounds one response. A stream spends some 200 bytes on each token.
const maxResponseBytes = 128 << 20

// receive reads a response with status 200, relays it as it comes, and settles the call.
//
// A busy provider often says so only inside such a response. If that comes before
// any word of the model's, it is returned, and the call can be made again: the
// events that open a stream are held back, so that the engine sees just one. If it
// comes later, the relayed stream ends without it: an engine gives up on the error,
// but asks again after a stream that broke.
func (c *call) receive(ctx context.Context, resp *http.Response) error {
	body := bufio.NewReader(io.LimitReader(resp.Body, maxResponseBytes))
	r := &reading{wire: c.Wire}

	// Servers mislabel their responses, so the first byte says whether this is a stream.
	if first, _ := body.Peek(1); bytes.Equal(first, []byte("{")) || isJSON(resp.Header) && !isEvent(body) {
		whole, _ := io.ReadAll(body) // a part of it does not parse
		whole = c.scrubComplaint(whole)
		r.document(whole)
		if err := r.turnedAway(); err != nil {
			return err
		}
		c.finish(ctx, r)
		c.begin(resp.StatusCode, resp.Header)
		c.write(whole)
		return nil
	}
	if first, _ := body.Peek(1); bytes.Equal(first, []byte("<")) {
		return wrongPath("a web page")
	}
	c.begin(resp.StatusCode, resp.Header)
	c.write(nil)
	var held []byte
	for {
		line, err := body.ReadBytes('\n')
		line = c.scrubComplaint(line)
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			r.event(bytes.TrimSpace(data))
		}
		if err := r.turnedAway(); err != nil {
			return err
		}
		switch {
		case r.problem != nil && r.problem.busy() != nil:
			c.finish(ctx, r)
			return nil
		case r.over || err != nil:
			c.finish(ctx, r)
			c.write(append(append(held, line...), '\n'))
			return nil
		case line[0] == ':': // a comment, which keeps the connection alive
			c.write(line)
		case r.begun && !bytes.HasPrefix(line, []byte("event:")): // an event's name waits for its data
			c.write(append(held, line...))
			held = nil
		default:
			held = append(held, line...)
		}
	}
}

func isJSON(h http.Header) bool { return strings.HasPrefix(h.Get("Content-Type"), "application/json") }

func isEvent(body *bufio.Reader) bool {
	start, _ := body.Peek(len("data:"))
	return string(start) == "data:" || string(start) == "event" || bytes.HasPrefix(start, []byte(":"))
}

// complains finds an error, but for the null one that a good response has.
var complains = regexp.MustCompile(`"error"\s*(?:[,}]|:\s*[^n\s])`)

// scrubComplaint leaves the model's own words alone: a placeholder key can be an ordinary word.
func (c *call) scrubComplaint(data []byte) []byte {
	if complains.Match(data) {
		return c.scrub(data)
	}
	return data
}

// finish meters a response and settles the call. A spent budget outranks any other failure.
func (c *call) finish(ctx context.Context, r *reading) {
	var overBudget, cancelled error
	if r.usage.Tokens() > 0 {
		overBudget = c.Meter.Record(r.usage)
	} else {
		overBudget = c.Meter.Estimate(len(c.body), r.text.Len(), 1)
	}
	if !r.over {
		cancelled = context.Cause(ctx)
	}
	c.settled(Reply{Text: r.text.String(), Model: r.model, Input: r.usage.Input}, cmp.Or(overBudget, cancelled, r.err()))
}
