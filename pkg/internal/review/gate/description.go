package gate

// DescriptionTopic is the topic of the one comment that describes a change.
const DescriptionTopic Topic = "description"

// A Description is a model's account of one batch. No verdict rests on it.
type Description struct {
	Summary string   `json:"summary"`
	Changes []string `json:"changes"`
}
