package evidence

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestShrinkKeepsWhatMatters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	noise := func(words int) (text string) {
		for range words {
			text += fmt.Sprintf(" %d", random.Uint64())
		}
		return text
	}
	b := loadFixture()
	for i := range 41 {
		file := File{Name: fmt.Sprint("log-", i)}
		for number := 1; number <= 100; number++ {
			file.Lines = append(file.Lines, Line{Number: number, Text: "step" + noise(1)})
		}
		b.Files = append(b.Files, file)
	}
	// All that matters is in the middle of the middle file.
	lines := b.Files[21].Lines
	for i := 40; i < 60; i++ {
		lines[i].Text = fmt.Sprintf("10:00:%d refused", i)
	}
	lines[35].Text, lines[65].Text = "timeout"+noise(20), "the proof"+noise(40)
	keep := Keep{
		Lines: []LineRef{{"log-20", 66}, {"absent", 1}},
		Sieve: func(line []byte) uint64 {
			return uint64(1 + slices.IndexFunc([]string{"refused", "timeout"}, func(word string) bool { return bytes.Contains(line, []byte(word)) }))
		},
	}
	before := b.clone()
	last := lines[59]
	last.Repeats = 18

	for _, c := range []struct {
		limit int
		want  []Line
	}{
		{10_000, []Line{lines[35], lines[40], last, lines[65]}},
		{2200, []Line{lines[35], lines[40], last, lines[65]}},
		{800, []Line{lines[65]}},
		{200, nil},
		{50, nil},
	} {
		small := b.Shrink(c.limit, keep)
		if size := len(saved(t, small)); size > c.limit || c.want != nil && size < c.limit/2 {
			t.Errorf("within %d bytes, it saves in %d", c.limit, size)
		}
		var got []Line
		for _, file := range small.Files {
			if file.Name == "log-20" {
				got = slices.DeleteFunc(slices.Clone(file.Lines), func(line Line) bool { return line.Number < 30 || line.Number > 70 })
				if len(file.Lines)+file.Dropped != len(lines) {
					t.Errorf("within %d bytes, %d lines are kept and %d dropped", c.limit, len(file.Lines), file.Dropped)
				}
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("within %d bytes (-want +got):\n%s", c.limit, diff)
		}
		if len(c.want) > 1 && (!cmp.Equal(small.Objects, b.Objects) || !cmp.Equal(small.Events, b.Events) || !cmp.Equal(small.Host, b.Host)) {
			t.Errorf("within %d bytes, objects, events or host facts went before ordinary lines", c.limit)
		}
	}
	if diff := cmp.Diff(before, b); diff != "" {
		t.Errorf("Shrink changed its receiver:\n%s", diff)
	}
}
