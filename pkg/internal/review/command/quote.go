package command

import "strings"

func quoted(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), ">") }

// quoteLength counts the quoted and blank lines at the start.
func quoteLength(lines []string) int {
	n := 0
	for n < len(lines) && (quoted(lines[n]) || strings.TrimSpace(lines[n]) == "") {
		n++
	}
	return n
}

// firstQuote returns the quote that the lines start with, blank ones aside. A blank line ends it.
func firstQuote(lines []string) []string {
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	n := 0
	for n < len(lines) && quoted(lines[n]) {
		n++
	}
	return lines[:n]
}

// unquote takes one level of quoting off.
func unquote(lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(line), ">"), " ") + "\n")
	}
	return strings.TrimSpace(out.String())
}

// cutQuote returns what a comment starts by quoting, and how many lines that takes. A
// mail takes its lines too, for those who answer below it, but counts as no quote.
func cutQuote(lines []string) (quote string, length int) {
	for n := 1; n <= min(len(lines), maxAttributionLines) && !quoted(lines[n-1]) && !opening.MatchString(strings.TrimSpace(lines[n-1])); n++ {
		// Without a quote below it, there is no telling where the mail ends.
		if end := n + quoteLength(lines[n:]); attributionLength(lines[:n], lines[n:]) == n && unquote(lines[n:end]) != "" {
			return "", end
		}
	}
	length = quoteLength(lines)
	if isMail(lines[:length]) {
		return "", length
	}
	return withoutMail(unquote(lines[:length])), length
}
