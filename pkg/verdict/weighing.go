package verdict

// Holds says whether a finding is true.
type Holds string

// The answers. Only No can take a blocker away.
const (
	Yes      Holds = "yes"
	Unproven Holds = "unproven"
	No       Holds = "no"
)

// Reach says who meets a defect, among those who use the part that the change touches.
type Reach string

// The reaches, widest first.
const (
	Routine    Reach = "routine"
	Occasional Reach = "occasional"
	Rare       Reach = "rare"
)

// Harm says how badly a defect hurts those who meet it.
type Harm string

// The harms, gravest first.
const (
	Severe   Harm = "severe"
	Moderate Harm = "moderate"
	Minor    Harm = "minor"
)

// Weighings is the answer of the weighing, and the source of schema/weighing.schema.json.
type Weighings struct {
	ReadProof string     `json:"read_proof" jsonschema_description:"The content of read-proof.txt. Empty if the prompt names no such file."`
	Weighings []Weighing `json:"weighings" jsonschema_description:"One entry for each finding to weigh."`
}

// Weighing grades one finding. The facts come before the grades that rest on them.
type Weighing struct {
	ID              string `json:"id"`
	SameAs          string `json:"same_as" jsonschema_description:"The id of an earlier finding with the same cause, or empty."`
	Trigger         string `json:"trigger" jsonschema_description:"Who does what to meet the defect, with every condition."`
	Reproduction    string `json:"reproduction" jsonschema_description:"A few lines that show it, or empty."`
	CounterPath     string `json:"counter_path" jsonschema_description:"The file that rules the defect out, or empty."`
	CounterEvidence string `json:"counter_evidence" jsonschema_description:"The lines of that file that rule it out, copied exactly, or empty."`
	Rule            string `json:"rule" jsonschema_description:"The rule of the project's that it breaches, quoted, or empty."`
	Reason          string `json:"reason" jsonschema_description:"Why it holds or not, and why these grades."`
	Holds           Holds  `json:"holds" jsonschema:"enum=yes,enum=unproven,enum=no"`
	Reach           Reach  `json:"reach" jsonschema:"enum=routine,enum=occasional,enum=rare"`
	Harm            Harm   `json:"harm" jsonschema:"enum=severe,enum=moderate,enum=minor"`
}
