package brake

import (
	"errors"
	"strconv"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
)

// Mode is what a pool's annotation lets the controller do.
type Mode int

// The modes.
const (
	Manual Mode = iota
	DryRun
	Automatic
)

// ModeOf is what a pool asks for. One that is ignored or being deleted asks for nothing, and nor does a mistyped annotation.
func ModeOf(pool *karpv1.NodePool) Mode {
	if ignored, _ := strconv.ParseBool(strings.TrimSpace(pool.Annotations[v1alpha1.AnnotationIgnore])); ignored || !pool.DeletionTimestamp.IsZero() {
		return Manual
	}
	mode, _ := ParseMode(pool.Annotations[v1alpha1.AnnotationAutoBrake])
	return mode
}

// ParseMode reads the value of the auto-brake annotation.
func ParseMode(value string) (Mode, error) {
	value = strings.ToLower(strings.TrimSpace(value))
	on, err := strconv.ParseBool(value)
	switch {
	case value == "dry-run":
		return DryRun, nil
	case err != nil:
		return Manual, errors.New("not true, false or dry-run")
	case on:
		return Automatic, nil
	default:
		return Manual, nil
	}
}
