package subject

import (
	"time"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/paging"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/times"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/internal/lifecycle"
)

// Scaled shortens a wait that suits the usual timeout in proportion to a shorter one.
func Scaled(wait, timeout time.Duration) time.Duration {
	if timeout <= 0 || timeout >= lifecycle.RegistrationTimeout {
		return wait
	}
	return time.Duration(float64(wait) * float64(timeout) / float64(lifecycle.RegistrationTimeout))
}

// Scaled shortens a wait to suit the subject's timeout.
func (s *Subject) Scaled(wait time.Duration) time.Duration { return Scaled(wait, s.Timeout) }

// LookTime is how long the last look may take.
func (s *Subject) LookTime() time.Duration {
	return min(90*time.Second, s.Timeout/5)
}

// VerdictBy is when the last look ends: early enough for a person to reach the machine.
func (s *Subject) VerdictBy() time.Time {
	return s.Deadline.Add(-min(3*time.Minute, s.Timeout*3/10))
}

// LastLook is when the last look begins.
func (s *Subject) LastLook() time.Time {
	return s.VerdictBy().Add(-s.LookTime())
}

// Wait sets when the subject is due, and when its owner gives up on it.
// However long the wait, there is room left for one look.
func (s *Subject) Wait(due, waitingSince time.Time, timeout time.Duration) {
	s.Deadline, s.Timeout = waitingSince.Add(timeout), timeout
	s.Due = times.Earlier(s.LastLook(), due)
}

// Timing is what paging needs to know of the subject's course.
func (s *Subject) Timing() paging.Timing {
	timing := paging.Timing{Launched: s.Launched, Registered: s.Registered, Due: s.Due, LateAt: s.Due}
	usual, late := s.Usual.Register, s.Usual.Late()
	if s.Phase == Initializing {
		usual, late = s.Usual.Ready, s.Usual.LateReady()
	}
	switch {
	case usual > 0:
		timing.LateAt, timing.ClearlyLateAt = s.Launched.Add(usual), s.Launched.Add(late)
	case s.Phase == Launching || s.Due.IsZero():
		timing.LateAt = s.Launched.Add(DefaultStuckAfter)
	}
	// Its pods also waited while Karpenter was slow to launch it. A Machine's wait for its control plane is no fault.
	if s.Ref.Kind == "NodeClaim" {
		timing.LateAt = timing.LateAt.Add(-max(0, s.Launched.Sub(s.Created)-time.Minute))
	}
	if !s.Deadline.IsZero() {
		timing.VerdictBy = s.VerdictBy()
	}
	return timing
}

// stampError covers time stamps that are cut to the second, and set by another machine's clock.
const stampError = 10 * time.Second

// FreshAfter is when a cached read of another object must have begun to speak for this subject.
// An earlier one may be from before the upgrade that made it.
func (s *Subject) FreshAfter() time.Time {
	return times.Earlier(time.Now(), times.Later(s.Created, s.Since).Add(stampError))
}
