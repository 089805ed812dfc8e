package paging

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Location is where a claim runs, with a field empty when it is not known. For a claim with no machine, a field may list all that it allows.
// As a scope it is a zone, an instance type or, when both are empty, the whole pool.
type Location struct {
	Zone         string `json:"z,omitempty"`
	InstanceType string `json:"y,omitempty"`
}

// AnyOf is the field that lists these zones, or these instance types. A label's value has no comma.
func AnyOf(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), ",") }

// Names lists the zones and the instance types of locations, in order.
func Names(locations []Location) (zones, instanceTypes []string) {
	allZones, allTypes := sets.New[string](), sets.New[string]()
	for location := range sets.New(locations...) {
		allZones.Insert(strings.Split(location.Zone, ",")...)
		allTypes.Insert(strings.Split(location.InstanceType, ",")...)
	}
	return sets.List(allZones.Delete("")), sets.List(allTypes.Delete(""))
}

// Contains reports whether a location is within this scope. For a list, one of its names is enough.
func (l Location) Contains(other Location) bool {
	return allows(l.Zone, other.Zone) && allows(l.InstanceType, other.InstanceType)
}

func allows(scope, names string) bool {
	for name := range strings.SplitSeq(names, ",") {
		for allowed := range strings.SplitSeq(scope, ",") {
			if allowed == name || allowed == "" {
				return true
			}
		}
	}
	return false
}

// Or fills in from another location what this one does not know.
func (l Location) Or(other Location) Location {
	return Location{cmp.Or(l.Zone, other.Zone), cmp.Or(l.InstanceType, other.InstanceType)}
}

// open reports whether no one zone and no one instance type is known.
func (l Location) open() bool {
	return !slices.ContainsFunc(l.parts(), func(part Location) bool { return !strings.Contains(part.Zone+part.InstanceType, ",") })
}

// parts are a location's zone and its instance type as scopes, where they are known.
func (l Location) parts() []Location {
	return slices.DeleteFunc([]Location{{Zone: l.Zone}, {InstanceType: l.InstanceType}}, func(part Location) bool { return part == Location{} })
}

// sharedBy is the zone and the instance type that all the locations have, as far as there is one.
func sharedBy(locations []Location) (shared Location) {
	for _, part := range cmp.Or(locations...).parts() {
		if !slices.ContainsFunc(locations, func(l Location) bool { return !part.Contains(l) }) {
			shared = shared.Or(part)
		}
	}
	return shared
}

// Locations are those of the claims.
func Locations(claims []*Claim) (locations []Location) {
	for _, c := range claims {
		locations = append(locations, c.Location)
	}
	return locations
}

// nodes are joins whose node is ready.
type nodes []Join

func (n nodes) has(scope Location) bool {
	return slices.ContainsFunc(n, func(j Join) bool { return scope.Contains(j.Location) })
}

// hasOneOfEach reports whether it has one of the locations' zones and one of their instance types. One that is not known matches any.
func (n nodes) hasOneOfEach(locations ...Location) bool {
	return slices.ContainsFunc(locations, func(l Location) bool { return n.has(Location{Zone: l.Zone}) }) &&
		slices.ContainsFunc(locations, func(l Location) bool { return n.has(Location{InstanceType: l.InstanceType}) })
}

// joined are the ready nodes that count.
func (o Outage) joined(counts func(Join) bool) nodes {
	return slices.DeleteFunc(slices.Clone(o.Joins), func(j Join) bool { return j.Ready.IsZero() || !counts(j) })
}

// joinedBetween goes by the launch.
func (o Outage) joinedBetween(from, to time.Time) nodes {
	return o.joined(func(j Join) bool { return !j.Launched.Before(from) && !j.Launched.After(to) })
}

// workedBetween reports whether a node became ready in a location's zone, and one of its instance type, after one time and by another.
func (o Outage) workedBetween(in Location, after, by time.Time) bool {
	return !slices.ContainsFunc([]Location{{Zone: in.Zone}, {InstanceType: in.InstanceType}}, func(part Location) bool {
		return !slices.ContainsFunc(o.Joins, func(j Join) bool { return j.Ready.After(after) && !j.Ready.After(by) && part.Contains(j.Location) })
	})
}
