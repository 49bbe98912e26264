package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

// formats write a reply in each wire format. Responses and Messages are always streamed, as every client of ours asks.
var formats = map[Wire]func(*stream, Request, Reply){Responses: writeResponses, Chat: writeChat, Messages: writeMessages}

// object is a JSON object that is written once, and never read.
type object map[string]any

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // only this package's own values come here
	}
	return string(data)
}

// stream writes server-sent events.
type stream struct{ w http.ResponseWriter }

func (s *stream) raw(contentType, data string) {
	s.w.Header().Set("Content-Type", contentType)
	_, _ = fmt.Fprint(s.w, data) // the client may have gone
	_ = http.NewResponseController(s.w).Flush()
}

func (s *stream) data(payload string) { s.raw("text/event-stream", "data: "+payload+"\n\n") }

func (s *stream) event(kind string, fields object) {
	fields["type"] = kind
	s.raw("text/event-stream", "event: "+kind+"\ndata: "+encode(fields)+"\n\n")
}

// breakIf drops the connection.
func breakIf(broken bool) {
	if broken {
		panic(http.ErrAbortHandler)
	}
}

func writeResponses(s *stream, r Request, reply Reply) {
	id := fmt.Sprint(r.Number)
	response := object{"id": "resp_" + id, "model": r.Model, "created_at": 1}
	s.event("response.created", object{"response": response})
	if reply.thinks {
		s.event("keepalive", object{})
		item := object{"type": "reasoning", "id": "rs_" + id, "summary": []object{}, "encrypted_content": "scripted"}
		s.event("response.output_item.added", object{"output_index": 2, "item": item})
		s.event("response.output_item.done", object{"output_index": 2, "item": item})
	}
	if reply.text != "" {
		part := object{"type": "output_text", "text": reply.text, "annotations": []object{}}
		if reply.refusal {
			part = object{"type": "refusal", "refusal": reply.text}
		}
		item := object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{}}
		s.event("response.output_item.added", object{"output_index": 0, "item": item})
		if !reply.refusal {
			s.event("response.output_text.delta", object{"item_id": item["id"], "delta": reply.text})
		}
		item["content"] = []object{part}
		s.event("response.output_item.done", object{"output_index": 0, "item": item})
	}
	if call := reply.tool; call != nil {
		item := object{"type": "function_call", "id": "fc_" + id, "call_id": "call_" + id, "name": call.name, "arguments": call.input, "status": "completed"}
		if call.name == "exec" {
			item = object{"type": "custom_tool_call", "call_id": "call_" + id, "name": call.name, "input": call.input}
		}
		s.event("response.output_item.added", object{"output_index": 1, "item": item})
		s.event("response.output_item.done", object{"output_index": 1, "item": item})
	}
	breakIf(reply.broken)
	if reply.complaint != nil {
		response["error"] = reply.complaint
		s.event("response.failed", object{"response": response})
		return
	}
	if u := reply.usage; u.Tokens() > 0 {
		response["usage"] = object{
			"input_tokens": u.Input, "input_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrites},
			"output_tokens": u.Output, "total_tokens": u.Tokens(),
		}
	}
	end := "response.completed"
	if reply.cutOff || reply.stop != "" {
		end, response["incomplete_details"] = "response.incomplete", object{"reason": cmp.Or(reply.stop, "max_output_tokens")}
	}
	s.event(end, object{"response": response})
}

func writeChat(s *stream, r Request, reply Reply) {
	message, finish := object{"role": "assistant", "content": reply.text}, "stop"
	if reply.refusal {
		message["content"], message["refusal"] = nil, reply.text
	}
	if call := reply.tool; call != nil {
		finish, message["tool_calls"] = "tool_calls", []object{{
			"index": 0, "id": fmt.Sprint("call_", r.Number), "type": "function",
			"function": object{"name": call.name, "arguments": call.input},
		}}
	}
	if reply.cutOff || reply.stop != "" {
		finish = cmp.Or(reply.stop, "length")
	}
	var usage object
	if u := reply.usage; u.Tokens() > 0 {
		usage = object{
			"prompt_tokens": u.Input, "prompt_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrites},
			"completion_tokens": u.Output, "total_tokens": u.Tokens(),
		}
	}
	frame := func(usage object, choices ...object) string {
		return encode(object{"id": fmt.Sprint("chat_", r.Number), "model": r.Model, "choices": append([]object{}, choices...), "usage": usage})
	}
	if !r.stream && reply.complaint != nil {
		s.raw("application/json", encode(object{"error": reply.complaint}))
		return
	}
	if !r.stream {
		whole := frame(usage, object{"index": 0, "message": message, "finish_reason": finish})
		s.raw("application/json", whole[:len(whole)-1])
		breakIf(reply.broken)
		s.raw("application/json", "}")
		return
	}
	if reply.thinks {
		s.data(frame(nil, object{"index": 0, "delta": object{"reasoning_content": "scripted"}}))
	}
	if reply.complaint == nil || reply.text != "" {
		s.data(frame(nil, object{"index": 0, "delta": message}))
	}
	breakIf(reply.broken)
	if reply.complaint != nil {
		s.data(encode(object{"error": reply.complaint}))
		return
	}
	s.data(frame(nil, object{"index": 0, "delta": object{}, "finish_reason": finish}))
	s.data(frame(usage))
	s.data("[DONE]")
}

func writeMessages(s *stream, r Request, reply Reply) {
	u := reply.usage
	s.event("message_start", object{"message": object{
		"id": fmt.Sprint("msg_", r.Number), "type": "message", "role": "assistant", "model": r.Model, "content": []object{},
		"usage": object{
			"input_tokens": u.Input - u.Cached - u.CacheWrites, "output_tokens": 0,
			"cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWrites,
		},
	}})
	index, stop := 0, "end_turn"
	write := func(start, delta object) {
		s.event("content_block_start", object{"index": index, "content_block": start})
		s.event("content_block_delta", object{"index": index, "delta": delta})
		s.event("content_block_stop", object{"index": index})
		index++
	}
	if reply.thinks {
		s.event("ping", object{})
		write(object{"type": "thinking", "thinking": "", "signature": "scripted"}, object{"type": "thinking_delta", "thinking": "scripted"})
	}
	if reply.text != "" {
		write(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.text})
	}
	if call := reply.tool; call != nil {
		stop = "tool_use"
		write(object{"type": "tool_use", "id": fmt.Sprint("toolu_", r.Number), "name": call.name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": call.input})
	}
	breakIf(reply.broken)
	switch {
	case reply.complaint != nil:
		s.event("error", object{"error": reply.complaint})
		return
	case reply.cutOff:
		stop = "max_tokens"
	case reply.refusal:
		stop = "refusal"
	}
	s.event("message_delta", object{"delta": object{"stop_reason": cmp.Or(reply.stop, stop)}, "usage": object{"output_tokens": u.Output}})
	s.event("message_stop", object{})
}
