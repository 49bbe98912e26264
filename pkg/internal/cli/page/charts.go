package page

import "fmt"

// A Share is a length in percent. Charts are drawn in these, so that they fit any
// width while their labels keep their size.
type Share float64

func (s Share) String() string { return fmt.Sprintf("%.2f%%", float64(s)) }

// ShareOf is 0 where the whole is.
func ShareOf(part, whole float64) Share {
	if whole == 0 {
		return 0
	}
	return Share(100 * part / whole)
}

// A Part is one quantity of a chart. Its class gives it a colour.
type Part struct {
	Class, Label string
	Value        float64
}

// Count is a part that counts something.
func Count(class, label string, n int) Part { return Part{class, label, float64(n)} }

// Whole is the value of a part that counts something.
func (p Part) Whole() int { return int(p.Value) }

// A Bar is a part with its rectangle.
type Bar struct {
	Part
	X, Y, Width, Height Share
}

func sum(parts []Part) (total float64) {
	for _, p := range parts {
		total += p.Value
	}
	return total
}

// A Stack is one bar that its parts share, with a legend.
type Stack struct {
	Label string
	Parts []Part
}

// Bars lays out the parts that are not empty.
func (s Stack) Bars() (bars []Bar) {
	x := Share(0)
	for _, p := range s.Parts {
		if p.Value > 0 {
			width := ShareOf(p.Value, sum(s.Parts))
			bars, x = append(bars, Bar{Part: p, X: x, Width: width}), x+width
		}
	}
	return bars
}

// A Ranking has a row for each part. Top is the value that fills a row, if no part is greater.
type Ranking struct {
	Top   float64
	Parts []Part
}

// Bars lays out the rows.
func (r Ranking) Bars() (bars []Bar) {
	for _, p := range r.Parts {
		r.Top = max(r.Top, p.Value)
	}
	for _, p := range r.Parts {
		bars = append(bars, Bar{Part: p, Width: ShareOf(p.Value, r.Top)})
	}
	return bars
}

// Columns is a chart over time.
type Columns struct {
	Title string
	// Top is the value that fills a column. The words stand in the four corners.
	Top                          float64
	TopWords, Aside, First, Last string
	Columns                      []Column
	Legend                       []Part
}

// A Column stacks its parts from the bottom up.
type Column struct {
	// Label shows when the pointer is on it. A marked one has a dot beneath it.
	Label, Link string
	Marked      bool
	Parts       []Part
}

// Total is the column's value.
func (c Column) Total() float64 { return sum(c.Parts) }

// A DrawnColumn is a column with its place.
type DrawnColumn struct {
	Column
	Middle Share
	Bars   []Bar
}

// Drawn lays out the columns.
func (c Columns) Drawn() (drawn []DrawnColumn) {
	step := ShareOf(1, float64(len(c.Columns)))
	width := min(step*0.76, 8)
	for i, column := range c.Columns {
		d, y := DrawnColumn{Column: column, Middle: step * (Share(i) + 0.5)}, Share(100)
		for _, p := range column.Parts {
			height := max(ShareOf(p.Value, c.Top), 2) // a part of next to nothing still shows its colour
			y -= height
			d.Bars = append(d.Bars, Bar{Part: p, X: d.Middle - width/2, Y: y, Width: width, Height: height})
		}
		drawn = append(drawn, d)
	}
	return drawn
}
