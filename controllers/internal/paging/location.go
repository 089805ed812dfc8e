package paging

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
)

// Location is where a claim runs, with a field empty when it is not known.
// As a scope it is a zone, an instance type or, when both are empty, the whole pool. A scope's field may list several, as AnyOf does.
type Location struct {
	Zone         string `json:"z,omitempty"`
	InstanceType string `json:"y,omitempty"`
}

// AnyOf is the scope's field that allows these zones, or these instance types. A label's value has no comma.
func AnyOf(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), ",") }

// Contains reports whether a location is within this scope.
func (l Location) Contains(other Location) bool {
	return allows(l.Zone, other.Zone) && allows(l.InstanceType, other.InstanceType)
}

func allows(names, name string) bool {
	return names == "" || names == name || strings.Contains(names, ",") && slices.Contains(strings.Split(names, ","), name)
}

// or fills in from another location what this one does not know.
func (l Location) or(other Location) Location {
	return Location{cmp.Or(l.Zone, other.Zone), cmp.Or(l.InstanceType, other.InstanceType)}
}

// parts are a location's zone and its instance type as scopes, where they are known.
func (l Location) parts() []Location {
	return slices.DeleteFunc([]Location{{Zone: l.Zone}, {InstanceType: l.InstanceType}}, func(part Location) bool { return part == Location{} })
}

// sharedBy is the zone and the instance type that all the locations have, as far as there is one.
func sharedBy(locations []Location) (shared Location) {
	for i, l := range locations {
		if i == 0 {
			shared = l
		}
		if l.Zone != shared.Zone {
			shared.Zone = ""
		}
		if l.InstanceType != shared.InstanceType {
			shared.InstanceType = ""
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

// scopes holds when the first and the last node became ready in each scope that had one, and the earliest launch of one.
type scopes map[Location]struct{ first, last, launched time.Time }

func (s scopes) has(scope Location) bool { return !s[scope].last.IsZero() }

// hadBy goes by the launch.
func (s scopes) hadBy(scope Location, at time.Time) bool {
	return s.has(scope) && !s[scope].launched.After(at)
}

// hasOneOfEach reports whether it has one of the locations' zones and one of their instance types. One that is not known matches any.
func (s scopes) hasOneOfEach(locations ...Location) bool {
	return slices.ContainsFunc(locations, func(l Location) bool { return s.has(Location{Zone: l.Zone}) }) &&
		slices.ContainsFunc(locations, func(l Location) bool { return s.has(Location{InstanceType: l.InstanceType}) })
}

// joined are the scopes of the ready nodes that count.
func (o Outage) joined(counts func(Join) bool) scopes {
	found := scopes{}
	for _, j := range o.Joins {
		for _, scope := range append(j.parts(), Location{}) {
			if span := found[scope]; !j.Ready.IsZero() && counts(j) {
				span.first, span.last = times.Earlier(cmp.Or(span.first, j.Ready), j.Ready), times.Later(span.last, j.Ready)
				span.launched = times.Earlier(cmp.Or(span.launched, j.Launched), j.Launched)
				found[scope] = span
			}
		}
	}
	return found
}

// joinedBetween goes by the launch.
func (o Outage) joinedBetween(from, to time.Time) scopes {
	return o.joined(func(j Join) bool { return !j.Launched.Before(from) && !j.Launched.After(to) })
}
