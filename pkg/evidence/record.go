package evidence

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"
)

// record is a Diagnosis that was saved with kubectl.
type record struct {
	source, name string
	ongoing      bool
	lastSeen     time.Time
	// evidence is status.evidence, in base64.
	evidence string
}

func (r record) String() string {
	return RedactNamed(fmt.Sprintf("%s: Diagnosis %s", r.source, cmp.Or(r.name, "with no name")))
}

func (r record) bundle() (*Bundle, error) {
	if r.evidence == "" {
		return nil, errors.New("it holds no evidence in status.evidence, and its own words are not evidence; give the node's logs")
	}
	packed, err := base64.StdEncoding.DecodeString(r.evidence)
	if err != nil {
		return nil, errors.New("its status.evidence is cut short or is not base64; save it again with kubectl get diagnosis NAME -o yaml")
	}
	bundle, err := load(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("its status.evidence cannot be read: %s", Redact(err.Error()))
	}
	return bundle, nil
}

// chooseRecord returns the bundle of the incident that matters most now, or nil, and why each other one is left out.
// Each holds the evidence of another node, whose files have the same names, so they cannot be merged.
func chooseRecord(records []record) (chosen *Bundle, leftOut []string) {
	slices.SortStableFunc(records, func(a, b record) int {
		switch {
		case a.ongoing == b.ongoing:
			return b.lastSeen.Compare(a.lastSeen)
		case a.ongoing:
			return -1
		}
		return 1
	})
	var read record
	for _, r := range records {
		if chosen == nil {
			var err error
			if chosen, err = r.bundle(); err != nil {
				leftOut = append(leftOut, fmt.Sprintf("%s: %v", r, err))
			}
			read = r
		} else if r.name != read.name || r.evidence != read.evidence {
			leftOut = append(leftOut, fmt.Sprintf("%s is left out, and %s is read; give each Diagnosis by itself", r, RedactNamed(cmp.Or(read.name, read.source))))
		}
	}
	return chosen, leftOut
}
