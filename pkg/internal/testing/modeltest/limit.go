package modeltest

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

// Limited puts a script behind a limit on tokens, as a provider's is: a store that
// refills evenly over a period, which for them is a minute. A request takes a token
// for four bytes. One that finds too few gets a 429 that says when there will be enough.
func Limited(tokens int, period time.Duration, script Script) Script {
	var mu sync.Mutex
	var fullAt time.Time
	return func(r Request) Reply {
		mu.Lock()
		now := time.Now()
		refill := max(fullAt.Sub(now), 0) + period*time.Duration(len(r.Raw)/4)/time.Duration(tokens)
		if refill <= period {
			fullAt = now.Add(refill)
		}
		mu.Unlock()
		if refill <= period {
			return script(r)
		}
		return Status(http.StatusTooManyRequests, fmt.Sprintf(
			`{"error":{"type":"tokens","code":"rate_limit_exceeded","message":"scripted: too many tokens. Please try again in %dms."}}`,
			(refill-period).Milliseconds()+1)).WithoutRetryAfter()
	}
}
