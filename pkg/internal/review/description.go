package review

// A Description is a model's account of one batch. No verdict rests on it.
type Description struct {
	Summary string   `json:"summary"`
	Changes []string `json:"changes"`
}
