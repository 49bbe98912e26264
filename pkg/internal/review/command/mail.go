package command

import (
	"regexp"
	"slices"
	"strings"
)

// A reply by e-mail becomes a comment with the whole notification in it, and GitHub's
// API does not say where the person's words end. These patterns tell. Each asks for more
// than a reason would hold by chance, since a person may also quote a line of the docs.
var (
	// notification is a line that GitHub puts in each mail.
	notification = regexp.MustCompile(`^[>\s]*(?:Reply to this email directly|You are receiving this because|Message ID: \S*@|` +
		`\S+ left a comment \(\S+#\d+\)|@\S+ (?:commented on|requested changes on|approved) this pull request)`)
	// GitHub masks an address as ***@***.***, and drops the bracket before it.
	address = regexp.MustCompile(`\*\*\*@\*\*\*|\S@[\w.-]+ ?>|@(?:\w+\.)?github\.com\b`)
	clock   = regexp.MustCompile(`\b\d\d?:\d\d\b`)
	day     = regexp.MustCompile(`\b(?:(?:19|20)\d\d|\d\d?[/.]\d\d?[/.]\d\d|(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?)\b`)
	wrote   = regexp.MustCompile(`(?i)wrote|writes|schrieb|écrit|escribió|escreveu|scritto|schreef|skrev|kirjoitti|napisa|pisze|napsal|írta|yazdı|` +
		`menulis|đã viết|έγραψε|писал|писав|пишет|写道|寫道|書きました|のメール|작성`)

	// header is a line of the block that Outlook puts above a mail, which it does not quote.
	header = regexp.MustCompile(`^\**(\pL[\pL -]{0,20}?)[\s\p{Zs}]?\**[:：]`)
	from   = regexp.MustCompile(`(?i)^(?:from|von|de|da|van|od|fra|från|lähettäjä|feladó|kimden|от|від|发件人|寄件者|差出人|보낸 ?사람)$`)

	forwarded = regexp.MustCompile(`(?i)^-{2,} ?(?:original|forwarded|replied) message ?-{2,}$`)
	rule      = regexp.MustCompile(`^(?:[-_—]+|-{2,} ?\pL[\pL ']+-{2,})$`)
	signature = regexp.MustCompile(`(?i)^(?:sent from my(?: \S+){1,4}|(?:sent (?:from|with|via)|get|von meinem|gesendet|envoyé|enviado|inviato|` +
		`verzonden|verstuurd|skickat|sendt|wysłane|отправлено|发自|從我的|获取)(?: \S+){0,2} ?\S*` + mailers + `\S*(?: \S+){0,4}|\S*` + mailers + `\S*(?:から送信|에서 보냄))$`)
)

const (
	mailers = `(?:iphone|ipad|android|galaxy|smartphone|outlook|gmail|(?:yahoo|proton|aol) ?mail|mail for windows)`
	// An attribution, such as "On …, … wrote:", is wrapped over at most this many lines.
	maxAttributionLines = 3
)

// withoutMail returns what a person wrote above the mail that they answered, and above
// their signature. Nothing in a code block is taken for either.
func withoutMail(s string) string {
	lines := strings.Split(s, "\n")
	end := mailStart(lines)
	own := lines[:end]
	for len(own) > 0 {
		last := strings.TrimSpace(own[len(own)-1])
		if last != "" && !signature.MatchString(last) && (end == len(lines) || !rule.MatchString(last)) {
			break
		}
		own = own[:len(own)-1]
	}
	return strings.TrimSpace(strings.Join(own, "\n"))
}

// mailStart returns the index of the mail's first line, or len(lines).
func mailStart(lines []string) int {
	for i := 0; i < len(lines); {
		line := strings.TrimSpace(lines[i])
		switch {
		case quoted(line):
			end := i + len(firstQuote(lines[i:]))
			if isMail(lines[i:end]) {
				return i
			}
			i = end
			continue
		case lines[i] == "-- ", notification.MatchString(line), forwarded.MatchString(line), startsHeaders(lines[i:]):
			return i
		}
		if n := attributionLength(lines[:i+1], lines[i+1:]); n > 0 {
			return i + 1 - n
		}
		i += max(1, fenceLength(lines[i:]))
	}
	return len(lines)
}

// isMail reports whether a quote is of a notification. Some programs put the attribution inside the quote.
func isMail(quote []string) bool {
	lines := strings.Split(unquote(quote), "\n")
	for i := range min(len(lines), maxAttributionLines) {
		if attributionLength(lines[:i+1], lines[i+1:]) > 0 {
			return true
		}
	}
	return startsHeaders(lines) || slices.ContainsFunc(quote, notification.MatchString)
}

// attributionLength returns how many lines at the end of above introduce a mail, or 0.
func attributionLength(above, below []string) int {
	last := strings.TrimSpace(above[len(above)-1])
	if !strings.HasSuffix(last, ":") && !strings.HasSuffix(last, "：") {
		return 0
	}
	quote := firstQuote(below)
	hasQuote := len(quote) > 0
	quoteEndsComment, quoteIsMail := hasQuote && quoteLength(below) == len(below), slices.ContainsFunc(quote, notification.MatchString)
	for n := 1; n <= min(len(above), maxAttributionLines) && strings.TrimSpace(above[len(above)-n]) != ""; n++ {
		s := strings.Join(above[len(above)-n:], " ")
		timed, says := clock.MatchString(s), wrote.MatchString(s)
		if (timed || day.MatchString(s)) && (address.MatchString(s) || says && (timed && hasQuote || quoteEndsComment || quoteIsMail)) {
			return n
		}
	}
	says, addressed := wrote.MatchString(last), address.MatchString(last)
	if says && addressed || quoteIsMail && (says || addressed || clock.MatchString(last)) {
		return 1
	}
	return 0
}

// startsHeaders reports whether the lines start as "From: …", "Sent: …" do, in any language.
func startsHeaders(lines []string) bool {
	first := header.FindStringSubmatch(strings.TrimSpace(lines[0]))
	if first == nil {
		return false
	}
	named, addressed := from.MatchString(first[1]), address.MatchString(lines[0])
	timed := false
	for _, line := range lines[1:min(len(lines), 5)] {
		if !header.MatchString(strings.TrimSpace(line)) {
			break
		}
		timed = timed || clock.MatchString(line) && day.MatchString(line)
	}
	return named && addressed || timed && (named || addressed)
}

// fenceLength returns how many lines the code block that starts here has, or 0 if none does or it is never closed.
func fenceLength(lines []string) int {
	first := strings.TrimSpace(lines[0])
	info := strings.TrimLeft(first, "`~")
	fence := first[:len(first)-len(info)]
	if len(fence) < 3 || strings.Contains(info, "`") {
		return 0
	}
	if end := slices.IndexFunc(lines[1:], func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), fence) }); end >= 0 {
		return end + 2
	}
	return 0
}
