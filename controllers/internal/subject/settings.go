package subject

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/jointime"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/brake"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Settings are what flags set for all pools, and annotations for one.
type Settings struct {
	// StuckAfter is zero unless a user set it. Pool.StuckIn gives the wait that applies.
	StuckAfter time.Duration
	Ignore     bool
	Paging     paging.Policy
	AutoBrake  brake.Mode
}

// Pool is an owner as it is now.
type Pool struct {
	// Gone is whether it does not exist, or is being deleted.
	Gone bool
	UID  types.UID
	// Usual is how long its nodes usually take.
	Usual jointime.Usual
	// Requirements is a digest of the zones, instance types and such that it allows, or empty.
	Requirements string
	Settings
}

// DefaultStuckAfter is the wait where no usual join time applies.
const DefaultStuckAfter = lifecycle.StuckAfter

// FixedWait is the wait for what a pool's join times say nothing about, such as a launch that fails.
func (s Settings) FixedWait() time.Duration { return cmp.Or(s.StuckAfter, DefaultStuckAfter) }

// StuckIn is how long after its launch a machine with no node counts as stuck.
func (p Pool) StuckIn() time.Duration {
	return cmp.Or(p.StuckAfter, p.Usual.Late(), DefaultStuckAfter)
}

// BadAnnotation is an annotation of ours that has no effect.
type BadAnnotation struct {
	On      corev1.ObjectReference
	Problem string
}

// With applies an object's annotations. One that is mistyped has no effect, and is described in problems.
func (s Settings) With(annotations map[string]string) (_ Settings, problems []string) {
	for _, key := range OurAnnotations(annotations) {
		if next, err := s.with(key, strings.TrimSpace(annotations[key])); err != nil {
			problems = append(problems, fmt.Sprintf("annotation %s is %.80q: %v", key, annotations[key], err))
		} else {
			s = next
		}
	}
	return s, problems
}

func (s Settings) with(key, value string) (_ Settings, err error) {
	switch key {
	case v1alpha1.AnnotationStuckAfter:
		if s.StuckAfter, err = time.ParseDuration(value); err != nil || s.StuckAfter <= 0 {
			return s, errors.New("not a positive duration such as 6m")
		}
	case v1alpha1.AnnotationIgnore:
		if s.Ignore, err = strconv.ParseBool(value); err != nil {
			return s, errors.New("not true or false")
		}
	case v1alpha1.AnnotationPageAfter:
		if s.Paging.After, err = time.ParseDuration(value); err != nil {
			return s, errors.New("not a duration such as 20m")
		}
	case v1alpha1.AnnotationNeverPage:
		s.Paging.Never = nil
		for word := range strings.FieldsSeq(strings.ReplaceAll(value, ",", " ")) {
			s.Paging.Never = append(s.Paging.Never, v1alpha1.Reason(word))
		}
	case v1alpha1.AnnotationRehearse, v1alpha1.AnnotationTestPage:
		if !requestName.MatchString(value) || meansNo.MatchString(value) {
			return s, errors.New("not a name for the request, such as 2026-03-14; to ask for nothing, remove the annotation")
		}
	case v1alpha1.AnnotationAutoBrake:
		if s.AutoBrake, err = brake.ParseMode(value); err != nil {
			return s, err
		}
	case brake.StateAnnotation:
	case v1alpha1.AnnotationAcknowledged:
		return s, errors.New("it belongs on a Diagnosis")
	default:
		return s, fmt.Errorf("no such annotation is read; there are %s, %s, %s, %s, %s, %s and %s", v1alpha1.AnnotationStuckAfter, v1alpha1.AnnotationIgnore,
			v1alpha1.AnnotationPageAfter, v1alpha1.AnnotationNeverPage, v1alpha1.AnnotationAutoBrake, v1alpha1.AnnotationRehearse, v1alpha1.AnnotationTestPage)
	}
	return s, s.Validate()
}

// Validate says what is wrong with the settings of paging.
func (s Settings) Validate() error {
	if after := s.Paging.After; after < 0 || after > paging.MaxAfter {
		return fmt.Errorf("the wait before a page must be between 0 and %v, not %v", paging.MaxAfter, after)
	}
	for _, reason := range s.Paging.Never {
		if !reasonSyntax.MatchString(string(reason)) {
			return fmt.Errorf("%.80q is not a reason such as InsufficientCapacity", reason)
		}
	}
	return nil
}

var (
	reasonSyntax = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
	separators   = strings.NewReplacer("-", "", "_", "", ".", "")
	requestName  = regexp.MustCompile(`^\w[-\w.:+]{0,62}$`)
	// meansNo keeps someone who takes a request for a switch from paging by switching it off.
	meansNo = regexp.MustCompile(`^(?i:false|no|off|0|none|never|disabled)$`)
)

// OurAnnotations lists, in order, the keys that are meant for us, even with a mistyped prefix.
func OurAnnotations(annotations map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(annotations)), func(key string) bool {
		return !strings.HasPrefix(separators.Replace(strings.ToLower(key)), "nodeclaimdoctor")
	})
}
