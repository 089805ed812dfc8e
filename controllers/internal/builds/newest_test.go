package builds

import (
	"testing"
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

func TestAChangeIsDatedByItsFirstClaim(t *testing.T) {
	type claim struct {
		second                        int64
		instanceType, image, revision string
	}
	for name, test := range map[string]struct {
		claims []claim
		want   int64
	}{
		"types that differ in their image": {[]claim{{1, "x86", "a", "1"}, {2, "arm", "b", "1"}, {3, "x86", "a", "1"}}, 0},
		"a new image":                      {[]claim{{1, "x86", "a", "1"}, {2, "x86", "b", "1"}, {3, "x86", "b", "1"}}, 2},
		"a new revision on a new type":     {[]claim{{1, "x86", "a", "1"}, {2, "arm", "b", "2"}}, 2},
		"another type catches up":          {[]claim{{1, "x86", "a", "1"}, {2, "arm", "b", "1"}, {3, "x86", "a", "2"}, {4, "arm", "b", "2"}}, 3},
		"an old claim is heard of late":    {[]claim{{2, "x86", "b", "2"}, {1, "x86", "a", "1"}, {3, "x86", "b", "2"}}, 2},
		"the same, of another type":        {[]claim{{5, "", "", "2"}, {1, "x86", "a", "1"}, {9, "x86", "b", "2"}}, 2},
		"a claim that got no image":        {[]claim{{1, "x86", "a", "1"}, {2, "x86", "", "1"}}, 0},
	} {
		var newest Newest
		for _, c := range test.claims {
			newest.Note(c.instanceType, Seen{v1alpha1.Build{Image: c.image, PoolRevision: c.revision}, time.Unix(c.second, 0)})
		}
		if got := max(0, newest.BuildAt.Unix()); got != test.want {
			t.Errorf("%s: it changed at %d, want %d", name, got, test.want)
		}
	}
}
