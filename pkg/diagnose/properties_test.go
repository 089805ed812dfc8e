package diagnose

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	api "github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/word"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// eachExample runs a test on every example of every built-in rule, with random numbers of its own.
func eachExample(t *testing.T, test func(t *testing.T, r *rules.Rule, example string, random *rand.Rand)) {
	for i, r := range lineRules() {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			for _, example := range r.Examples {
				test(t, r, example, rand.New(rand.NewPCG(1, uint64(i))))
			}
		})
	}
}

// requireOnly fails unless the answer is the rule's reason, with no second cause.
func requireOnly(t *testing.T, r *rules.Rule, b *evidence.Bundle, setting string) Finding {
	t.Helper()
	f, rivals := new(Catalog).Explain(b)
	if f.Reason != r.Cause.Reason || len(f.AlsoFound) > 0 {
		var lost string
		if i := slices.IndexFunc(rivals, func(rival Rival) bool { return rival.Rule == r.Name }); i >= 0 {
			lost = rivals[i].Lost
		}
		t.Fatalf("%s: got %s and %v (%s), want only %s. %s", setting, f.Reason, f.AlsoFound, f.Message, r.Cause.Reason, lost)
	}
	return f
}

// longestBoot is how much of the healthy boot can come before a rule's fault: all up to what the fault would have prevented.
func longestBoot(r *rules.Rule) int {
	prevented := r.Blocks | r.Unless | rules.Registered
	// A symptom counts only where nothing else is known.
	if r.Strength == rules.Symptom || r.Strength == rules.Command {
		prevented |= rules.OnKubeadm | rules.KubeletRunning
	}
	return healthyBoot().before(prevented)
}

// afterBoot returns the first lines of the healthy boot, and then an example: in the same journal if it can be, or else in a file beside it.
func afterBoot(earlier string, lines int, example string) *evidence.Bundle {
	boot := healthyBoot()
	journal := earlier + boot.text(lines)
	if stamped, ok := inJournal(example, "web-0", boot.timeAt(lines).Add(time.Second)); ok {
		return logs(journal + "\n" + stamped)
	}
	return logs(journal, example)
}

func isOnNode(r *rules.Rule) bool {
	return r.Cause.Stage != api.StageLaunch && r.Cause.Stage != api.StageSteady
}

func TestExamplesKeepTheirAnswerInAHealthyBoot(t *testing.T) {
	eachExample(t, func(t *testing.T, r *rules.Rule, example string, random *rand.Rand) {
		longest := longestBoot(r)
		// A machine that boots at all has been launched, so for a failed launch the boot is an earlier machine's.
		if !isOnNode(r) {
			requireOnly(t, r, logs(healthyBoot().text(len(healthyBoot().lines)), example), "beside a whole boot")
			return
		}
		for _, lines := range []int{longest, random.IntN(longest + 1)} {
			requireOnly(t, r, afterBoot("", lines, example), "after "+healthyBoot().lines[max(0, lines-1)])
		}
	})
}

func TestExamplesKeepTheirAnswerAfterAFaultThatTheNodeGotPast(t *testing.T) {
	type fault struct {
		rule  *rules.Rule
		text  string
		shows rules.Marks
	}
	boot := healthyBoot()
	var faults []fault
	for _, r := range lineRules() {
		if text, ok := inJournal(r.Examples[0], "web-0", boot.timeAt(0).Add(-10*time.Minute)); ok && isOnNode(r) {
			faults = append(faults, fault{r, text + "\n", marksOf(text)})
		}
	}
	eachExample(t, func(t *testing.T, r *rules.Rule, example string, random *rand.Rand) {
		lines, tried := longestBoot(r), 0
		_, dated := inJournal(example, "web-0", time.Time{})
		for _, i := range random.Perm(len(faults)) {
			older := faults[i]
			// The node is past a fault once it reaches what the fault blocked, or when an error that would recur has stopped.
			stopped := older.rule.Traits&rules.Transient != 0 && r.Strength < rules.Symptom && dated && lines > boot.before(rules.Booted)
			past := older.rule.Blocks&boot.shown[lines] != 0 || stopped
			if !isOnNode(r) || !past || older.shows&(r.Unless|rules.Registered|rules.GaveUp) != 0 || slices.Contains(r.Follows, string(older.rule.Cause.Reason)) {
				continue
			}
			requireOnly(t, r, afterBoot(older.text, lines, example), "ten minutes after "+older.rule.Name)
			if tried++; tried == 4 {
				break
			}
		}
	})
}

func TestExamplesKeepTheirAnswerBesideAnotherNode(t *testing.T) {
	boot := healthyBoot()
	neighbour := strings.ReplaceAll(boot.text(len(boot.lines)), "web-0", "web-9")
	const otherClaim = `{"level":"ERROR","time":"2026-12-25T09:00:00Z","logger":"controller","message":"Reconciler error","NodeClaim":{"name":"batch-7hq2n"},` +
		`"error":"launching nodeclaim, creating instance, with fleet error(s), VcpuLimitExceeded"}`
	eachExample(t, func(t *testing.T, r *rules.Rule, example string, random *rand.Rand) {
		if !isOnNode(r) {
			return
		}
		// Each node's files are in a folder of its own, as in a support bundle.
		b := afterBoot("", max(1, longestBoot(r)), example)
		for i := range b.Files {
			b.Files[i].Name = "logs/a/" + b.Files[i].Name
		}
		b.Files = append(b.Files, file("logs/b/journal", neighbour), file("karpenter.log", otherClaim))
		random.Shuffle(len(b.Files), func(i, j int) { b.Files[i], b.Files[j] = b.Files[j], b.Files[i] })
		f := requireOnly(t, r, b, "beside a healthy node and another claim")
		if warnings := strings.Join(f.Warnings, " "); !strings.Contains(warnings, "web-9, whose answer is Healthy") || !strings.Contains(warnings, "batch-7hq2n") {
			t.Errorf("the warnings do not name the others: %q", f.Warnings)
		}
	})
}

func TestTheSieveKeepsEveryExample(t *testing.T) {
	eachExample(t, func(t *testing.T, r *rules.Rule, example string, _ *rand.Rand) {
		for _, c := range new(Catalog).answer(bundleOf(example)).choice.Candidates {
			if c.Rule == r && builtin.Sieve([]byte(c.Last().Text)) == 0 {
				t.Errorf("the sieve drops %q", c.Last().Text)
			}
		}
	})
}

func TestNoPrefixOfAHealthyBootGetsACauseThatWouldBeAnnounced(t *testing.T) {
	boot := healthyBoot()
	for lines := 1; lines <= len(boot.lines); lines++ {
		saved, probed := logs(boot.text(lines)), logs(boot.text(lines))
		probed.CollectedAt = boot.timeAt(lines)
		for _, b := range []*evidence.Bundle{saved, probed} {
			if f := builtin.Diagnose(b); f.Stage != "" && (f.Confidence == Certain || !f.Outlook.Unsettled) || len(f.AlsoFound) > 0 {
				t.Fatalf("after line %d: %s, %s, %+v, also %v: %s", lines, f.Reason, f.Confidence, f.Outlook, f.AlsoFound, f.Message)
			}
		}
	}
	if f := builtin.Diagnose(logs(boot.text(len(boot.lines)))); f.Reason != api.ReasonHealthy {
		t.Errorf("the whole boot gives %s: %s", f.Reason, f.Message)
	}
}

// Any mixture of lines, however cut or padded, must give a report that fits an event, and the same one each time.
func TestReportsStayInBounds(t *testing.T) {
	random, all := rand.New(rand.NewPCG(3, 4)), lineRules()
	for range 500 {
		var lines []string
		for range 1 + random.IntN(6) {
			line := []rune(all[random.IntN(len(all))].Examples[0])
			padding := strings.Repeat("İé", random.IntN(2)*random.IntN(900))
			lines = append(lines, padding+string(line[:len(line)-random.IntN(len(line)/3)])+padding)
		}
		f, again := builtin.Diagnose(logs(strings.Join(lines, "\n"))), builtin.Diagnose(logs(strings.Join(lines, "\n")))
		if report := f.Message + f.Fix; len(report) > word.MaxBytes || !utf8.ValidString(report) || f.Message != again.Message {
			t.Fatalf("a report of %d bytes: %q, and then %q", len(report), report, again.Message)
		}
	}
}
