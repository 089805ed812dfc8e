package render

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Select Graphic Rendition codes.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
)

const maxWidth = 110

type style struct {
	colour bool
	// width is where prose wraps. Zero leaves it on one line, which suits grep.
	width int
}

func styleFor(w io.Writer) style {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return style{}
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return terminalStyle(width)
}

func terminalStyle(width int) style {
	// The old Windows console prints escapes as they are.
	understood := os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	return style{colour: understood && os.Getenv("NO_COLOR") == "", width: min(width, maxWidth)}
}

func (s style) paint(code, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// textPage is the page of a terminal or a pipe.
type textPage struct {
	style
	out *bytes.Buffer
}

func (*textPage) begin(string) {}

func (p *textPage) verdict(colour, name, detail string) {
	fmt.Fprintln(p.out, p.paint(colour, oneLine(name))+inParentheses(oneLine(detail)))
}

func (p *textPage) heading(title string) {
	fmt.Fprintf(p.out, "\n%s\n", p.paint(bold, title))
}

func (p *textPage) subheading(name, detail string) {
	fmt.Fprintf(p.out, "\n%s%s\n", p.paint(bold, oneLine(name)), inParentheses(oneLine(detail)))
}

func (p *textPage) paragraph(text string) {
	for _, line := range wrap(text, p.width-len("  ")) {
		fmt.Fprintln(p.out, " ", line)
	}
}

func (p *textPage) quote(lines []quoted) {
	for _, line := range lines {
		fmt.Fprint(p.out, "  ")
		if line.place != "" {
			fmt.Fprint(p.out, p.paint(faint, oneLine(line.place)+":"), " ")
		}
		fmt.Fprintln(p.out, oneLine(line.text))
	}
}

func (p *textPage) fields(fields []field) {
	var rows [][]string
	for _, f := range fields {
		if f.value != "" {
			rows = append(rows, []string{f.label + ":", f.value})
		}
	}
	for _, line := range table(rows) {
		fmt.Fprintln(p.out, line.text)
	}
	fmt.Fprintln(p.out)
}

func inParentheses(detail string) string {
	if detail == "" {
		return ""
	}
	return " (" + detail + ")"
}

// oneLine redacts text and keeps it from starting a line of its own.
func oneLine(text string) string {
	return strings.ReplaceAll(strings.TrimRight(evidence.RedactNamed(text), " \t\n"), "\n", " ")
}

// wrap redacts prose and breaks it between words, unless the width is not positive.
func wrap(text string, width int) []string {
	var lines []string
	words := strings.Fields(evidence.RedactNamed(text))
	for len(words) > 0 {
		n, length := 1, utf8.RuneCountInString(words[0])
		for ; n < len(words); n++ {
			if length += 1 + utf8.RuneCountInString(words[n]); width > 0 && length > width {
				break
			}
		}
		lines, words = append(lines, strings.Join(words[:n], " ")), words[n:]
	}
	return lines
}

// table aligns rows of cells in columns.
func table(rows [][]string) []quoted {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.ReplaceAll(oneLine(cell), "\t", " ")
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	// A Builder takes every write.
	_ = columns.Flush()
	return linesOf(text.String())
}

func linesOf(text string) []quoted {
	var lines []quoted
	for line := range strings.Lines(text) {
		lines = append(lines, quoted{text: strings.TrimRight(line, " \n")})
	}
	return lines
}
