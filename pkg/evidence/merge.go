package evidence

import "cmp"

// Merge adds other to the bundle. Of what a bundle has only once, the first stands.
func (b *Bundle) Merge(other *Bundle) {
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
