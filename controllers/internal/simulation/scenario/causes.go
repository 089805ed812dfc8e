package scenario

import (
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/controllers/internal/simulation/oracle"
)

// Cause is why a launch fails.
type Cause string

// The causes.
const (
	BadFlag        Cause = "bad flag"
	SwapOn         Cause = "swap on"
	NoEgress       Cause = "no egress"
	ExtensionFails Cause = "extension fails"
	DiskFull       Cause = "disk full"
	Refused        Cause = "refused"
	Unauthorized   Cause = "unauthorized"
	Unapproved     Cause = "unapproved"
	UnknownError   Cause = "unknown error"
	Silent         Cause = "silent"
	CommandsDenied Cause = "commands denied"
	CommandsHang   Cause = "commands hang"
	SoldOut        Cause = "sold out"
	OverQuota      Cause = "over quota"
	NeverLaunched  Cause = "never launched"
	NeverReady     Cause = "never ready"
)

var (
	// A claim gets over one of these by itself, once the fault ends.
	healing = []Cause{Refused, Unauthorized, Unapproved, UnknownError, CommandsDenied, OverQuota, NeverLaunched, NeverReady}
	dooming = []Cause{BadFlag, SwapOn, NoEgress, ExtensionFails, DiskFull, Silent, CommandsHang, SoldOut}
)

// Heals reports whether a claim that met the cause joins once the fault ends.
func (c Cause) Heals() bool { return slices.Contains(healing, c) }

// Kind is the cause's kind in docs/alerting.md.
func (c Cause) Kind() oracle.Kind {
	switch c {
	case BadFlag, SwapOn:
		return oracle.Permanent
	case NoEgress, ExtensionFails:
		return oracle.Final
	case OverQuota:
		return oracle.Quota
	case SoldOut:
		return oracle.Miss
	default:
		return oracle.Other
	}
}
