// Package kubelet knows what each kubelet minor accepts: flags, feature gates, config fields and node labels.
// Scan finds such settings in files and logs, and Judge says what a given version makes of them.
package kubelet

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet/internal/tables"
)

// Version is a Kubernetes minor release, such as 1.35. The zero Version means none.
type Version struct {
	Major, Minor int
}

var versionPattern = regexp.MustCompile(`^(?:Kubernetes )?[vV]?([1-9])\.(\d{1,3})(?:\.(?:\d+|x))?(?:[-+]\S*)?$`)

// ParseVersion reads forms such as "1.35", "v1.35.0", "v1.33.4-eks-a1b2c3" and "Kubernetes v1.35.0".
func ParseVersion(text string) (Version, error) {
	m := versionPattern.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return Version{}, fmt.Errorf("%q is not a Kubernetes version such as 1.35 or v1.35.2", text)
	}
	major, _ := strconv.Atoi(m[1])
	minor, _ := strconv.Atoi(m[2])
	return Version{Major: major, Minor: minor}, nil
}

// String returns the form "1.35", and "" for the zero Version.
func (v Version) String() string {
	if v == (Version{}) {
		return ""
	}
	return fmt.Sprintf("%d.%d", v.Major, v.Minor)
}

// Compare returns -1, 0 or 1 as v is older than, the same as or newer than other.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor))
}

// Oldest returns the first version that the tables cover.
func Oldest() Version { return minorVersion(tables.Embedded().Oldest()) }

// Newest returns the last version that the tables cover.
func Newest() Version { return minorVersion(tables.Embedded().Newest()) }

var preRelease = regexp.MustCompile(`v1\.\d+\.\d+-(?:alpha|beta|rc)\.\d+`)

// PreRelease returns the pre-release, such as "v1.38.0-alpha.2", up to which the tables know a version.
// It is empty if they know the version as it was released, or not at all.
func PreRelease(v Version) string { return preRelease.FindString(tables.Embedded().Origins[v.Minor]) }

// RemovedIn returns the first version without a flag, gate or field that an earlier one had.
// A flag's name may be given with or without its dashes.
func RemovedIn(kind Kind, name string) (Version, bool) {
	h := history(kind, name)
	if h == nil || h.Last() == Newest().Minor {
		return Version{}, false
	}
	return minorVersion(h.Last() + 1), true
}

// IsKnown is whether all of a setting's name is in the tables, so that no part of it is the user's own.
func (s Setting) IsKnown() bool {
	return history(s.Kind, s.Name) != nil && !strings.Contains(s.Name, "[")
}

func minorVersion(minor int) Version { return Version{Major: 1, Minor: minor} }

var fieldIndex = regexp.MustCompile(`\[[^\]]*\]`)

// history is nil for what no minor has had.
func history(kind Kind, name string) tables.History {
	switch kind {
	case Flag:
		name = flagKey(name)
	case Field:
		name = fieldIndex.ReplaceAllString(name, "[]")
	}
	return tables.Embedded().Rows[tables.Kind(kind)][name]
}

// flagKey normalizes a flag's name as kubelet does.
func flagKey(name string) string {
	return strings.ReplaceAll(strings.TrimLeft(name, "-"), "_", "-")
}
