package review

// Usage is what model calls consumed. Input includes Cached and CacheWrites, and Output includes reasoning.
type Usage struct {
	Requests    int     `json:"requests"`
	Input       int64   `json:"input_tokens"`
	Cached      int64   `json:"cached_input_tokens"`
	CacheWrites int64   `json:"cache_write_input_tokens,omitempty"`
	Output      int64   `json:"output_tokens"`
	CostUSD     float64 `json:"cost_usd,omitempty"`
	// Unpriced counts the tokens that CostUSD leaves out, because their model has no price.
	Unpriced int64 `json:"unpriced_tokens,omitempty"`
}

// Tokens is the total that budgets count.
func (u Usage) Tokens() int64 { return u.Input + u.Output }

// Plus adds two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		u.Requests + v.Requests, u.Input + v.Input, u.Cached + v.Cached, u.CacheWrites + v.CacheWrites,
		u.Output + v.Output, u.CostUSD + v.CostUSD, u.Unpriced + v.Unpriced,
	}
}
