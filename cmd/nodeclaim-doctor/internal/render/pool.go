package render

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/cmd/nodeclaim-doctor/internal/live"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/apis/v1alpha1"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// Pool writes the state of a pool's claims.
func (p Printer) Pool(stored *live.Pool) error {
	pool := new(*stored)
	pool.Stuck, pool.Warnings = slices.Clone(pool.Stuck), slices.Clone(pool.Warnings)
	for i, claim := range pool.Stuck {
		if claim.From == live.FromCondition {
			pool.Stuck[i].Message = evidence.Redact(claim.Message, p.Spare...)
		}
	}
	for i, warning := range pool.Warnings {
		pool.Warnings[i] = evidence.Redact(warning, p.Spare...)
	}
	return p.print(pool, func(page page) error {
		layOutPool(page, pool)
		return nil
	})
}

func layOutPool(p page, pool *live.Pool) {
	p.begin("Pool report")
	n, colour := pool.Counts, green
	if n.Stuck > 0 || len(pool.Diagnoses) > 0 {
		colour = red
	}
	p.verdict(colour, "NodePool "+pool.Name, fmt.Sprintf("%d stuck, %d starting, %d initialized, %d deleting", n.Stuck, n.Starting, n.Initialized, n.Deleting))
	if n.Stuck == 0 {
		p.paragraph("No claim is stuck now.")
	} else {
		layOutClaims(p, pool.Stuck)
	}
	if len(pool.Diagnoses) > 0 {
		p.heading("Open Diagnoses")
		rows := [][]string{{"NAME", "REASON", "CLAIMS", "FIRST SEEN", "CHANGED"}}
		for _, d := range pool.Diagnoses {
			rows = append(rows, []string{"diagnosis/" + d.Namespace + "/" + d.Name, string(d.Reason), fmt.Sprint(d.Claims), when(&d.FirstSeen), d.Changed})
		}
		p.quote(table(rows))
	}
	layOutList(p, "Warnings", pool.Warnings)
}

// layOutClaims lists every claim, and then each cause once, in the words of its oldest claim.
func layOutClaims(p page, claims []live.Claim) {
	rows := [][]string{{"CLAIM", "WAITING FOR", "AGE", "TIME LEFT", "CAUSE"}}
	for _, claim := range claims {
		cause := string(claim.Reason)
		if claim.From == live.FromNothing {
			cause = "not examined"
		}
		rows = append(rows, []string{claim.Name, claim.WaitingFor, seconds(claim.AgeSeconds), timeLeft(claim), cause})
	}
	p.quote(table(rows))

	origins := map[live.Origin]string{live.FromCondition: "the condition", live.FromObjects: "the cluster's objects"}
	shown := map[v1alpha1.Reason]bool{}
	for _, claim := range claims {
		if claim.From != live.FromNothing && !shown[claim.Reason] {
			shown[claim.Reason] = true
			p.subheading(string(claim.Reason), claim.Name+", from "+origins[claim.From])
			p.paragraph(claim.Message)
			if claim.Fix != "" {
				p.paragraph("Fix: " + claim.Fix)
			}
		}
	}
}

func timeLeft(claim live.Claim) string {
	if claim.SecondsLeft == nil {
		return "no limit"
	}
	return seconds(*claim.SecondsLeft)
}

func seconds(n int64) string { return duration.HumanDuration(time.Duration(n) * time.Second) }
