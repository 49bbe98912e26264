package modeltest

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// The real engines test the wire formats, in package engines. This is about what scripts and tests are told.
func TestAnHonestConversation(t *testing.T) {
	model := Start(func(r Request) Reply { return Honest(r, Approval()) })
	defer model.Close()
	post := func(messages string) string {
		body := `{"model":"m","tools":[{"name":"Read"}],"system":"rules","messages":[{"role":"user","content":"Read ` +
			"`notes/read-proof.txt`" + `."}` + messages + `]}`
		resp, err := http.Post(model.URL+"/messages", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		reply, _ := io.ReadAll(resp.Body)
		return strings.ReplaceAll(string(reply), `\"`, `"`)
	}
	afterReading := func(output string) string {
		return post(`,{"role":"assistant","content":[{"type":"tool_use","name":"Read","input":{"file_path":"notes/read-proof.txt"}}]},
			{"role":"user","content":[{"type":"tool_result","content":"` + output + `"}]}`)
	}
	proof := strings.Repeat("a1", 16)
	for _, step := range [][2]string{
		{post(""), `{"file_path":"notes/read-proof.txt"}`},
		{afterReading("/" + strings.Repeat("0", 32) + "/notes: " + proof), `"read_proof":"` + proof + `"`},
		{post(""), "file_path"},
		{afterReading("permission denied"), `"read_proof":""`},
	} {
		if !strings.Contains(step[0], step[1]) {
			t.Errorf("want %s in:\n%s", step[1], step[0])
		}
	}
	last := model.Requests()[3]
	if model.Conversations() != 2 || last.Conversation != 1 || last.Turn != 1 || !strings.HasPrefix(last.Prompt, "Read ") || !strings.Contains(last.Text, "rules") {
		t.Errorf("%d conversations, ending in %+v", model.Conversations(), last)
	}
}
