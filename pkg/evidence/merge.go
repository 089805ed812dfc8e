package evidence

import (
	"cmp"
	"reflect"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/redact"
)

// Merge adds other to the bundle. Of what a bundle has only once, the first stands.
// Merge parts before they are redacted, so that a secret gets one placeholder. The placeholders of a part that
// was redacted before get new numbers, since nothing tells any more whether two stand for one secret.
func (b *Bundle) Merge(other *Bundle) {
	other = b.renumbered(other)
	b.FormatVersion = cmp.Or(b.FormatVersion, other.FormatVersion)
	b.Subject = cmp.Or(b.Subject, other.Subject)
	b.Provider = cmp.Or(b.Provider, other.Provider)
	b.Instance = cmp.Or(b.Instance, other.Instance)
	b.Host = cmp.Or(b.Host, other.Host)
	if b.CollectedAt.IsZero() {
		b.CollectedAt = other.CollectedAt
	}
	b.Objects = append(b.Objects, other.Objects...)
	b.Events = append(b.Events, other.Events...)
	b.Files = append(b.Files, other.Files...)
	b.Gaps = append(b.Gaps, other.Gaps...)
}

// renumbered returns other, or a copy whose placeholders come after those of the bundle.
func (b *Bundle) renumbered(other *Bundle) *Bundle {
	last := other.lastPlaceholder()
	if last == 0 {
		return other
	}
	if b.LastPlaceholder == 0 {
		b.LastPlaceholder = b.lastPlaceholder()
	}
	other = other.clone()
	rewriteAll(reflect.ValueOf(other), func(text string) string { return redact.Renumber(text, b.LastPlaceholder) })
	b.LastPlaceholder += last
	return other
}

func (b *Bundle) lastPlaceholder() (last int) {
	rewriteAll(reflect.ValueOf(b), func(text string) string {
		last = max(last, redact.LastNumber(text))
		return text
	})
	return last
}
