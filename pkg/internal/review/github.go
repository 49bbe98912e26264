package review

import (
	"strings"
	"time"
)

// A Conversation is the comments of one pull request.
type Conversation struct {
	Number   int
	Comments []Comment
}

// User is an account. The ID identifies it; a login can change hands.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Bot   bool   `json:"bot,omitempty"`
}

// Is reports whether the two are one account.
func (u User) Is(other User) bool { return u.ID == other.ID }

// Role is a user's access to a repository. Higher roles include lower ones.
type Role int

// The roles, least first.
const (
	RoleNone Role = iota
	RoleRead
	RoleTriage
	RoleWrite
	RoleMaintain
	RoleAdmin
)

// Repository is the repository that a pull request asks to be merged into.
type Repository struct {
	ID            int64  `json:"id"`
	FullName      string `json:"full_name"` // owner/name
	URL           string `json:"url"`       // its web page
	DefaultBranch string `json:"default_branch"`
}

// PullRequest is a pull request as GitHub shows it now.
type PullRequest struct {
	Repository Repository `json:"repository"`
	Number     int        `json:"number"`
	NodeID     string     `json:"node_id"`
	URL        string     `json:"url"`
	Title      string     `json:"title"`
	Body       string     `json:"body"`
	Author     User       `json:"author"`
	Labels     []string   `json:"labels,omitempty"`
	Open       bool       `json:"open"`
	Draft      bool       `json:"draft"`
	// Conflicts is set once GitHub has found that the head cannot be merged.
	Conflicts bool   `json:"conflicts,omitempty"`
	Target    string `json:"target"` // the base branch's name
	// StackBase is the branch that the pull request's native stack ends in, whose rules
	// GitHub holds every layer to. It is "" outside a stack.
	StackBase string `json:"stack_base,omitempty"`
	// Base is the target's commit when GitHub last looked, which is not its tip.
	Base       string `json:"base"`
	Head       string `json:"head"`
	HeadBranch string `json:"head_branch"`
	HeadOwner  string `json:"head_owner"`
	// HeadRepositoryID is 0 once a fork is deleted.
	HeadRepositoryID int64 `json:"head_repository_id"`
	// AutoMergeBy is who enabled auto-merge; the zero User if it is off.
	AutoMergeBy User `json:"auto_merge_by,omitzero"`
	// MergedAs is the commit that merged it, or "".
	MergedAs string    `json:"merged_as,omitempty"`
	Merged   time.Time `json:"merged,omitzero"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
}

// Comment is one comment in a pull request's conversation, or in a review thread.
type Comment struct {
	ID      int64
	NodeID  string
	URL     string
	Author  User
	Body    string
	Created time.Time
	Updated time.Time
	// Tampered is set if someone other than its author made the last edit. In the
	// conversation, that is looked up for commands only.
	Tampered bool
}

// Dismissed is the state of a review that has been taken back.
const Dismissed = "DISMISSED"

// A Review is a submitted pull request review. Its body is read as a comment's is.
type Review struct {
	Comment
	// State is APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED.
	State string
}

var roleNames = [...]string{"none", "read", "triage", "write", "maintain", "admin"}

func (r Role) String() string { return roleNames[r] }

// OwnBranch reports whether the branch is in the repository or in the author's own
// fork. A writer can open a pull request from anyone's fork, whose owner pushes on.
func (pr PullRequest) OwnBranch() bool {
	return pr.HeadRepositoryID == pr.Repository.ID || strings.EqualFold(pr.HeadOwner, pr.Author.Login)
}

// IntoDefault reports whether the pull request targets the default branch.
func (pr PullRequest) IntoDefault() bool { return pr.Target == pr.Repository.DefaultBranch }

// StoredTarget is the target as records keep it: "" for the default branch, so that a new
// name for that branch changes no target.
func (pr PullRequest) StoredTarget() string {
	if pr.IntoDefault() {
		return ""
	}
	return pr.Target
}
