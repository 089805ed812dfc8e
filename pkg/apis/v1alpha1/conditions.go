package v1alpha1

// ConditionDiagnosed is the one condition that is written on a NodeClaim or Machine.
//
// It is absent while the object is not stuck, and once the node has passed the stage that was blamed.
// Unknown means that the search goes on: see ReasonCollecting and ReasonInProgress.
// True means that the reason is the root cause.
// False means that the last look found none: see ReasonUndetermined and ReasonEvidenceUnavailable.
const ConditionDiagnosed = "Diagnosed"

// Reasons of Normal events. Every other event but EventTestPage and the brake's has a Reason as its reason.
const (
	// EventRecovered follows a Warning on a claim whose node then joined.
	EventRecovered = "Recovered"
	// EventIncidentResolved is on a pool whose nodes join again after an incident.
	EventIncidentResolved = "IncidentResolved"
	// EventCauseChanged is on a pool whose outage has paged, and goes on for a further cause.
	EventCauseChanged = "CauseChanged"
	// EventNodeJoinedAgain is on a pool that got a Warning, when the first node like the failed ones has joined since.
	EventNodeJoinedAgain = "NodeJoinedAgain"
	// EventAnnotationIgnored is on an object with an annotation of ours whose name or value is mistyped.
	EventAnnotationIgnored = "AnnotationIgnored"
	// EventRehearsalPassed, EventRehearsalPartial and EventRehearsalFailed are on the object that asked for a rehearsal.
	EventRehearsalPassed  = "RehearsalPassed"
	EventRehearsalPartial = "RehearsalPartial"
	EventRehearsalFailed  = "RehearsalFailed"
)

// EventTestPage is the reason of the Warning that a pool gets for AnnotationTestPage. It tells of no failure.
const EventTestPage = "TestPage"

// Annotations that are read from a NodePool, a MachineDeployment, a MachinePool or a Machine.
const (
	// AnnotationStuckAfter replaces --stuck-after and the learned wait with a duration such as "6m".
	AnnotationStuckAfter = "nodeclaim-doctor.io/stuck-after"
	// AnnotationIgnore, set to "true", opts out: no cloud call and no diagnosis.
	AnnotationIgnore = "nodeclaim-doctor.io/ignore"
	// AnnotationPageAfter overrides --page-after with a duration such as "20m".
	AnnotationPageAfter = "nodeclaim-doctor.io/page-after"
	// AnnotationNeverPage overrides --never-page with reasons that are separated by commas.
	AnnotationNeverPage = "nodeclaim-doctor.io/never-page"
)

// Annotations that ask for a Rehearsal, on a NodeClaim, a Machine or a pool. The value names the request, which runs once in its pool.
const (
	// AnnotationRehearse has one healthy machine read.
	AnnotationRehearse = "nodeclaim-doctor.io/rehearse"
	// AnnotationTestPage does the same, and also sends a page that is marked as a test.
	AnnotationTestPage = "nodeclaim-doctor.io/test-page"
)

// AnnotationAcknowledged is set on a Diagnosis, to any value but "false", by a person who has the outage in hand.
const AnnotationAcknowledged = "nodeclaim-doctor.io/acknowledged"

// Labels by which a Diagnosis can be selected. A value is cut to the 63 characters that a label holds.
const (
	// LabelPool is the name of its owner.
	LabelPool = "nodeclaim-doctor.io/pool"
	// LabelReason is its reason.
	LabelReason = "nodeclaim-doctor.io/reason"
	// LabelState is its state.
	LabelState = "nodeclaim-doctor.io/state"
	// LabelOutage is the outage that it belongs to, once that has paged.
	LabelOutage = "nodeclaim-doctor.io/outage"
)
