package evidence

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/clip"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/redact"
)

// Pattern is text that redaction spares although it looks generated, such as the error code in a user's rule.
type Pattern = redact.Pattern

// Redact replaces each secret in a text by itself with "[REDACTED]", and removes control characters
// other than tab and line feed. It is idempotent.
func Redact(text string, spare ...Pattern) string { return redact.Text(text, spare...) }

// RedactNamed is Redact, but masks nothing for its shape. It suits a name, and text made from redacted evidence:
// an excerpt may have lost the words that showed an ID to be harmless.
func RedactNamed(text string) string { return redact.Named(text) }

// Unnumbered gives each placeholder as "[REDACTED]". The numbers belong to one bundle, and change with the next read of a machine.
func Unnumbered(text string) string { return redact.Unnumbered(text) }

// Shorten cuts the middle out of a long text that is yet to be redacted, and leaves no secret unrecognisable.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const gap = "\n[...]\n"
	if text = redact.Seal(text); len(text) <= limit {
		return text
	}
	head, tail := clip.Head(text, (limit-len(gap))/2), clip.Tail(text, (limit-len(gap))/2)
	isInWord := func(r rune) bool { return r > ' ' }
	return strings.TrimRightFunc(head, isInWord) + gap + strings.TrimLeftFunc(tail, isInWord)
}

// Redact redacts every string of the bundle in place. A secret gets one placeholder throughout, and each secret another:
// "[REDACTED-1]", "[REDACTED-2]" and so on, in order of appearance. It is idempotent.
func (b *Bundle) Redact(spare ...Pattern) {
	redactAll(reflect.ValueOf(b), spare)
	b.LastPlaceholder = 0
}

// Redacted returns a redacted copy.
func (b *Bundle) Redacted(spare ...Pattern) *Bundle {
	c := b.clone()
	c.Redact(spare...)
	return c
}

func redactAll(value reflect.Value, spare []Pattern) {
	set := redact.NewSet(spare...)
	rewriter{name: set.Name, text: unchanged}.walk(value)
	rewriter{name: unchanged, text: set.Text, lines: set.Lines}.walk(value)
	rewriteAll(value, set.Finish)
}

func unchanged(text string) string { return text }

func rewriteAll(value reflect.Value, rewrite func(string) string) {
	rewriter{name: rewrite, text: rewrite}.walk(value)
}

// nameFields hold what a user, the cluster or the cloud calls something.
var nameFields = []string{"Name", "Subject", "Source", "Regarding", "What", "ProviderID", "Image", "Of", "Host"}

// rewriter replaces strings. It reflects, so that a field added later cannot be forgotten.
// It writes only what changes, so it can also read a bundle that is shared.
type rewriter struct {
	name, text func(string) string
	// lines, if set, returns what takes the place of text for the lines of one file.
	lines func() func(string) string
}

func (r rewriter) walk(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		rewriteString(value, r.text)
	case reflect.Pointer:
		r.walk(value.Elem())
	case reflect.Slice, reflect.Array:
		if value.Type() == reflect.TypeFor[[]Line]() {
			r.walkLines(value.Interface().([]Line))
			return
		}
		for i := range value.Len() {
			r.walk(value.Index(i))
		}
	case reflect.Map:
		r.walkMap(value)
	case reflect.Struct:
		for i := range value.NumField() {
			switch field := value.Field(i); {
			case !field.CanSet():
			case field.Kind() != reflect.String:
				r.walk(field)
			case field.Len() == 0:
			case slices.Contains(nameFields, value.Type().Field(i).Name):
				rewriteString(field, r.name)
			default:
				r.walk(field)
			}
		}
	}
}

func rewriteString(value reflect.Value, rewrite func(string) string) {
	if text := rewrite(value.String()); text != value.String() {
		value.SetString(text)
	}
}

func (r rewriter) walkLines(lines []Line) {
	rewrite := r.text
	if r.lines != nil {
		rewrite = r.lines()
	}
	for i := range lines {
		if text := rewrite(lines[i].Text); text != lines[i].Text {
			lines[i].Text = text
		}
	}
}

// walkMap goes in the order of the keys, so that the same bundle gets the same numbers.
func (r rewriter) walkMap(value reflect.Value) {
	keys := value.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	rewritten := reflect.MakeMapWithSize(value.Type(), len(keys))
	for _, key := range keys {
		newKey, element := deepCopy(key), deepCopy(value.MapIndex(key))
		r.walk(newKey)
		r.walk(element)
		rewritten.SetMapIndex(newKey, element)
	}
	if len(keys) > 0 && !reflect.DeepEqual(value.Interface(), rewritten.Interface()) {
		value.Set(rewritten)
	}
}
