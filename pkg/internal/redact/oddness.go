package redact

import (
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/redact/internal/language"
)

// The oddness of text is how many bits fewer it takes as random characters than as something that a person wrote.
// Each bit doubles the odds that it was generated.

const (
	// shortestSecret is the length below which a word's shape says too little.
	shortestSecret = 8
	// oddEnough is the oddness from which text counts as generated, and plainEnough that up to which it counts as written.
	oddEnough, plainEnough = 3, -3
	// longestNumber has the digits of a 64-bit number.
	longestNumber = 20
)

// classes is a set of kinds of character.
type classes uint8

const (
	digit classes = 1 << iota
	lower
	upper
	// pastHex is a letter after f.
	pastHex
	// joiner joins the parts of a name.
	joiner
	// symbol is punctuation that has no place in the syntax of logs, and is common in passwords.
	symbol

	letter       = lower | upper
	alphanumeric = letter | digit
)

var classOf = func() (table [256]classes) {
	for class, members := range map[classes]string{
		digit: "0123456789", joiner: "-_.", symbol: `!#$%^*~+\`,
		lower: "abcdef", lower | pastHex: "ghijklmnopqrstuvwxyz", upper: "ABCDEF", upper | pastHex: "GHIJKLMNOPQRSTUVWXYZ",
	} {
		for _, c := range []byte(members) {
			table[c] = class
		}
	}
	return table
}()

func is(c byte, set classes) bool { return classOf[c]&set != 0 }

func classesOf(text string) (set classes) {
	for i := range len(text) {
		set |= classOf[text[i]]
	}
	return set
}

// skip returns where the characters of a set end that begin at from.
func skip(text string, from int, set classes) int {
	for from < len(text) && is(text[from], set) {
		from++
	}
	return from
}

func all(text string, set classes) bool { return skip(text, 0, set) == len(text) }

func (c classes) mixesCase() bool { return c&letter == letter }

// randomBits is the information in one random character of the smallest usual alphabet that has these classes.
func (c classes) randomBits() float32 {
	switch {
	case c.mixesCase() && c&digit != 0:
		return 5.95
	case c.mixesCase():
		return 5.7
	case c&pastHex == 0 && c&digit != 0:
		return 4
	case c&digit != 0:
		return 5.17
	}
	return 4.7
}

// runOddness judges letters and digits with nothing between them, in a word that has the classes around.
func runOddness(run string, around classes) float32 {
	const (
		// The bits that it takes to say that a number, a capital, or a letter after a number comes next.
		numberBits, humpBits, afterNumberBits = 4, 2, 5
		digitBits                             = 3.32
		// People mix both cases and digits in a password, and hardly in a name.
		passwordBits = 8
		// Far more new words than secrets are made of letters in one case.
		newWordBits = 4
		certain     = 100
	)
	set := classesOf(run)
	switch {
	case len(run) >= shortestSecret && run[1:] == run[:len(run)-1]:
		return plainEnough
	case set == digit && len(run) > longestNumber, set&pastHex == 0 && set != digit && !set.mixesCase() && len(run) >= shortestSecret:
		return certain
	case is(run[0], digit) && isQuantity(run):
		return 0
	case set&digit != 0 && isTerm(run):
		return -float32(len(run))
	// A word may end in its version, as cgroupv2 does.
	case len(run) > 5 && run[len(run)-2] == 'v' && is(run[len(run)-1], digit) && isCommonWord(run[:len(run)-2]):
		return -float32(len(run))
	}
	model, random := language.Load(), (set | around).randomBits()
	var written float32
	if len(run) >= shortestSecret && all(run[1:], lower) && is(run[0], letter) {
		written = -newWordBits
	}
	for at := 0; at < len(run); {
		end := skip(run, at, digit)
		if end > at {
			written += numberBits + digitBits*float32(end-at)
			// A name may end in a long number, but seldom goes on after one.
			if end < len(run) && end-at > 4 {
				written += digitBits * float32(end-at)
			}
			at = end
			continue
		}
		end = humpEnd(run, at)
		switch {
		case at > 0 && is(run[at-1], digit) && is(run[at], lower) && set.mixesCase():
			written += afterNumberBits + passwordBits
		case at > 0 && is(run[at-1], digit):
			written += afterNumberBits
		case is(run[at], upper):
			written += humpBits
		}
		// Beside a number, every bit of a word may count.
		enough := 4.7*float32(end-at) + 2*plainEnough
		if end-at < len(run) {
			enough = 0
		}
		written += model.Bits(run[at:end], enough)
		at = end
	}
	return written - random*float32(len(run))
}

// humpEnd returns the end of the word that starts at from, in lower case, in capitals or with one capital.
func humpEnd(run string, from int) int {
	end := skip(run, from, upper)
	switch {
	case end-from <= 1:
		return skip(run, end, lower)
	case end < len(run) && is(run[end], lower):
		return end - 1
	}
	return end
}

var units = strings.Fields("T Z ns us ms s m h d min k K M G Ki Mi Gi Ti kB KB MB GB KiB MiB GiB MHz GHz x")

// isQuantity is whether a run is numbers with their units, as in a size, a duration or a time.
func isQuantity(run string) bool {
	for at := 0; at < len(run); {
		from := skip(run, at, digit)
		if at = skip(run, from, letter); at > from && (!slices.Contains(units, run[from:at]) || at < len(run) && (at-from > 1 || !strings.ContainsAny(run[from:at], "Thmx"))) {
			return false
		}
	}
	return true
}

var terms = strings.Fields("k8s k3s ec2 s3 x86 x509 e2e i18n amd64 arm64 utf8 al2 al2023 md5 ext4 gp2 gp3 ipv4 ipv6 h2 p2p")

// isTerm is whether a run is one of the field's words that have a digit in them, or the version of an API.
func isTerm(run string) bool {
	if len(run) > 1 && run[0] == 'v' && is(run[1], digit) {
		stage := strings.TrimRight(run[2:], "0123456789")
		return len(run) == 2 || stage == "alpha" || stage == "beta"
	}
	return len(run) <= 6 && slices.ContainsFunc(terms, func(term string) bool { return len(term) == len(run) && strings.EqualFold(term, run) })
}

// joinOddness is the oddness of a name's joiner, or of a log's own punctuation. People use both between words of one case.
func joinOddness(around classes) float32 {
	if around.mixesCase() {
		return -2
	}
	return -7
}

func oddness(word string) float32 {
	total, _ := wordOddness(word)
	return total
}

// wordOddness judges runs with joiners between them. It returns the oddness of the whole,
// and whether some stretch of runs is long and odd enough to be a secret.
func wordOddness(word string) (total float32, generated bool) {
	type mark struct {
		at     int
		before float32
	}
	var buffer [8]mark
	// starts are those of the runs that are too near to begin a long enough stretch. Of the others, least has the least before it.
	starts, least, reached := buffer[:0], float32(0), false
	set := classesOf(word)
	for at := skip(word, 0, joiner); at < len(word); {
		end := skip(word, at, alphanumeric)
		starts = append(starts, mark{at, total})
		total += runOddness(word[at:end], set)
		for len(starts) > 0 && end-starts[0].at >= shortestSecret {
			if !reached || starts[0].before < least {
				least, reached = starts[0].before, true
			}
			starts = starts[:copy(starts, starts[1:])]
		}
		generated = generated || reached && total-least >= oddEnough
		if at = skip(word, end, joiner); at < len(word) {
			total += joinOddness(set)
		}
	}
	return total, generated
}
