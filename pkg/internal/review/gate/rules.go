package gate

// Rules are the settings that decisions depend on, from the inputs and config.yml.
type Rules struct {
	Passes []Pass
	// Key signs records. Without one, only rejections outlive a run.
	Key Key
	// Reuse lets an earlier verdict on the same content stand.
	Reuse bool
	// HearRebuttals is false when no comment may reach a prompt.
	HearRebuttals bool
	RebuttalFrom  Audience
	// MaxPleas bounds the rebuttals, and the edits, for one content.
	MaxPleas      int
	ConvergeAfter int
	// Override is the least role that may override; RoleNone turns it off.
	Override Role
	// Bots are reviewed unasked, and auto-merged if AutoMergeBots is set.
	Bots          []int64
	AutoMergeBots bool
	Advisory      bool
	// Queue is set in a merge queue, where an acceptance by any reviewers will do.
	Queue bool
}

// A Pass is one reviewer's look at the whole change.
type Pass struct {
	Name   string `json:"name"`
	Engine string `json:"engine"`
	Model  string `json:"model,omitempty"`
}

// StaticEngine is the engine that has no model.
const StaticEngine = "static"

// Static reports whether the pass has no model. Such a pass takes the change in
// one unit, and answers only for its own findings.
func (p Pass) Static() bool { return p.Engine == StaticEngine }

// Audience is who may rebut and retry.
type Audience string

// The audiences. Writers belong to all of them.
const (
	FromAuthor  Audience = "author"
	FromWriters Audience = "writers"
	FromAnyone  Audience = "anyone"
)

var roleNames = [...]string{"none", "read", "triage", "write", "maintain", "admin"}

func (r Role) String() string { return roleNames[r] }
