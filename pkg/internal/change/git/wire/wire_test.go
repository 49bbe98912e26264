package wire

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestASilentServerIsAskedAgain(t *testing.T) {
	id := strings.Repeat("a", 40)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if requests.Add(1) == 1 {
			<-r.Context().Done()
		} else if r.Method == http.MethodPost {
			_, _ = io.WriteString(w, "0032"+id+" HEAD\n0000")
		}
	}))
	defer server.Close()
	client, err := New(server.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	client.stall = 500 * time.Millisecond
	if refs, err := client.Refs(t.Context(), []string{"HEAD"}); err != nil || refs["HEAD"] != id {
		t.Errorf("refs = %v, %v", refs, err)
	}
}

func FuzzReadLine(f *testing.F) {
	f.Add([]byte("000dpackfile\n0000"))
	f.Add([]byte("0008ERR 0005\x03"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if line, err := readLine(bytes.NewReader(data)); err == nil && !bytes.HasPrefix(data[4:], []byte(line)) {
			t.Fatalf("%q gave %q", data, line)
		}
	})
}
