package evidence

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// endless repeats a text for ever, so that only a refusal can end its reading.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestInputPastALimitIsRefusedAtOnce(t *testing.T) {
	for want, text := range map[string]io.Reader{
		"limit of 128 MiB of messages": io.MultiReader(strings.NewReader("@timestamp,@message\n"), &endless{text: "2026-01-01 10:00:00.000," + strings.Repeat("word ", 2000) + "\n"}),
		"limit of 200000 objects":      &endless{text: "2m   Normal   NodeReady   node/web-0   Node web-0 is ready\n"},
	} {
		if _, err := Read(t.Context(), []string{"-"}, ReadOptions{Stdin: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLinesKeepTheirPlaceInTheOriginal(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []Line
	}{
		"a quoted paste that a terminal wrapped": {
			"> E0102 10:00:01.100000 811 a.go:1] \"The first line, which is\n>  long\" err=\"and goes on past the end of the terminal, and o\n> n\"\n" +
				"> E0102 10:00:02.100000 811 a.go:2] \"The second, which is bro\n> ken too\"\n",
			[]Line{
				{Number: 1, Text: `E0102 10:00:01.100000 811 a.go:1] "The first line, which is long" err="and goes on past the end of the terminal, and on"`},
				{Number: 4, Text: `E0102 10:00:02.100000 811 a.go:2] "The second, which is broken too"`},
			},
		},
		"an export under a title, newest first": {
			"Query results\nTimeGenerated,Computer,SyslogMessage\n2026-01-01T10:00:02Z,web-1,\"two\nlines\"\n2026-01-01T10:00:01Z,web-0,first\n",
			[]Line{
				{Number: 1, Text: "Query results"},
				{Number: 5, Text: "2026-01-01T10:00:01.000000Z web-0 -[-]: first"},
				{Number: 3, Text: "2026-01-01T10:00:02.000000Z web-1 -[-]: two"},
				{Number: 3, Text: "2026-01-01T10:00:02.000000Z web-1 -[-]: lines"},
			},
		},
		"a log after an export": {
			"{\"events\": [\n{\"logStreamName\": \"web-0/kubelet\", \"timestamp\": 1767261601000,\n\"message\": \"first\"}]}\n[preflight] next\n",
			[]Line{{Number: 3, Text: "2026-01-01T10:00:01.000000Z web-0 kubelet[-]: first"}, {Number: 4, Text: "[preflight] next"}},
		},
	} {
		if diff := cmp.Diff(c.want, readText(t, c.text).Files[0].Lines); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
