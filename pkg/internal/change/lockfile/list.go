package lockfile

import (
	"slices"
	"strings"
)

// A list gathers the lines of a summary.
type list struct {
	moves []move
	// edits are the changes to versions that stay, in order, and edited says who has each.
	// Many packages can have the same one, as when a peer of all of them goes.
	edits  []string
	edited map[string][]string
}

// A move is what became of some names that gained or lost versions.
type move struct {
	mark  string
	names []string
	how   string
}

// move adds a name. A family whose members go or move together, such as one program's
// builds for each platform, shares a line. A new package always has its own.
func (l *list) move(name string, gone, fresh []*pkg, remarks []fact) {
	m := move{"~", []string{name}, versions(gone) + " → " + versions(fresh)}
	if len(gone) == 0 {
		m.mark, m.how = "+", versions(fresh)
	} else if len(fresh) == 0 {
		m.mark, m.how = "-", versions(gone)
	}
	if len(remarks) > 0 {
		m.how += "; " + spell(slices.Compact(remarks))
	}
	if n := len(l.moves) - 1; n >= 0 && m.mark != "+" && l.moves[n].mark == m.mark && l.moves[n].how == m.how {
		l.moves[n].names = append(l.moves[n].names, name)
	} else {
		l.moves = append(l.moves, m)
	}
}

// versions does not repeat a Go module's version for its go.mod.
func versions(packages []*pkg) string {
	var list []string
	for _, p := range packages {
		if len(list) == 0 || p.version != list[len(list)-1]+goModSuffix {
			list = append(list, p.version)
		}
	}
	return strings.Join(list, ", ")
}

// edit adds what changed in a version that stays.
func (l *list) edit(of id, added, removed []fact) {
	var parts []string
	if len(removed) > 0 {
		parts = append(parts, "loses "+spell(removed))
	}
	if len(added) > 0 {
		parts = append(parts, "gains "+spell(added))
	}
	change := strings.Join(parts, "; ")
	if change == "" {
		return
	}
	if l.edited == nil {
		l.edited = map[string][]string{}
	}
	if l.edited[change] == nil {
		l.edits = append(l.edits, change)
	}
	l.edited[change] = append(l.edited[change], of.String())
}

func (l *list) lines() (lines []string) {
	for _, m := range l.moves {
		lines = append(lines, strings.TrimSpace(m.mark+strings.Join(m.names, ", ")+" "+m.how))
	}
	for _, change := range l.edits {
		lines = append(lines, "~"+strings.Join(l.edited[change], ", ")+": "+change)
	}
	return lines
}

// spell writes facts as "label a, b; other c".
func spell(facts []fact) string {
	var b strings.Builder
	for i, f := range facts {
		switch {
		case i == 0:
			b.WriteString(f.label)
		case f.label == facts[i-1].label:
			b.WriteString(",")
		default:
			b.WriteString("; " + f.label)
		}
		if f.value != "" {
			b.WriteString(" " + f.value)
		}
	}
	return b.String()
}
