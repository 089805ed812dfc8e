package sampling

// Priority is how much a command would teach. Its value is the percentage of the hourly
// budget that it may fill, so that what teaches little leaves room for the next outage.
type Priority int

// The priorities.
const (
	// Routine is any read that the others are not.
	Routine Priority = 50
	// Useful shows whether a fault lasts or still strikes, or is a last look that no other stands in for.
	Useful Priority = 75
	// Important lets a cause that was just found be inferred, or is a first read where the cohort, or many like it, were read lately.
	Important Priority = 90
	// First is the first read of a cohort of which nothing is known.
	First Priority = 100
)

// Budget is what is left of the hour's commands.
type Budget struct {
	// Spent counts the commands of the last hour, of at most PerHour.
	Spent, PerHour int
	// Rationed is set while commands cannot be recorded for the next leader. Only Ration more may then be sent for now.
	Rationed bool
	Ration   int
}

// Shortage is the limit that keeps a command of this priority from being sent, or NoLimit.
func (b Budget) Shortage(priority Priority) Limit {
	switch {
	case b.Spent >= (b.PerHour*int(priority)+99)/100:
		return HourlyLimit
	case b.Rationed && b.Ration <= 0:
		return RationLimit
	default:
		return NoLimit
	}
}

// Limit is a bound on commands that an operator can lift.
type Limit int

// The limits. Where several apply, the last is the one to name.
const (
	NoLimit Limit = iota
	ConcurrentLimit
	RationLimit
	HourlyLimit
)

// String says what ran out, and how to get more.
func (l Limit) String() string {
	switch l {
	case HourlyLimit:
		return "this hour's commands are spent, or kept for new outages; raise --max-commands-per-hour to read more machines"
	case RationLimit:
		return "few commands are sent while they cannot be counted in the ConfigMap nodeclaim-doctor-commands; the controller's log says why it cannot be written"
	case ConcurrentLimit:
		return "too many other machines were being read; raise --max-concurrent-commands to read more at once"
	default:
		return "the machines that were read in its place gave no answer that holds for it"
	}
}
