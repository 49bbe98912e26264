package config

import (
	"encoding/json"
	"testing"
)

func TestBatchLimit(t *testing.T) {
	for content, want := range map[string]int{
		"": 200_000, "context-window: 32768": 32_768, "context-window: 1000000": 200_000,
		"context-window: 32768\nbatch-bytes: 20 kB": 20_000, "batch-bytes: 400000": 400_000,
		"context-window: 128": 0, "context-window: -1": 0, "context-window: 128k": 0, "batch-bytes: 0": 0, "batch-bytes: 1MB": 0,
	} {
		file, err := ParseFile(FileName, []byte(content))
		if (err != nil) != (want == 0) || err == nil && file.BatchLimit() != want {
			t.Errorf("%q: got %d, %v", content, file.BatchLimit(), err)
		}
		var handedOver File
		if data, _ := json.Marshal(file); json.Unmarshal(data, &handedOver) != nil || handedOver.BatchLimit() != file.BatchLimit() {
			t.Errorf("%q does not survive as %s", content, data)
		}
	}
}
