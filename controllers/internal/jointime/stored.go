package jointime

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

const (
	configMapName = "nodeclaim-doctor-join-times"
	configMapKey  = "pools.json"
	// The pools that had a join most lately share room for maxStored joins. With the longest names, that is under 950 KB.
	maxStored      = 15000
	maxStoredPools = 1000
)

// storedJoin is a sample as it is stored: its id, the Unix time of its launch, the seconds until it registered
// and until it was ready, the sum of the flags below, and the hash of its instance type.
type storedJoin [6]int64

const (
	registerDiagnosed = 1 << iota
	readyDiagnosed
)

func encode(pools map[string]*history) ([]byte, error) {
	joinedLast := make(map[string]int64, len(pools))
	for name, h := range pools {
		joinedLast[name] = h.joinedLast()
	}
	names := slices.SortedFunc(maps.Keys(pools), func(a, b string) int { return cmp.Or(cmp.Compare(joinedLast[b], joinedLast[a]), cmp.Compare(a, b)) })
	names = names[:min(len(names), maxStoredPools)]
	stored := map[string][]storedJoin{}
	for _, name := range names {
		for _, s := range latest(pools[name].samples, min(maxJoins, maxStored/len(names))) {
			var flags int64
			if s.register.diagnosed {
				flags |= registerDiagnosed
			}
			if s.ready.diagnosed {
				flags |= readyDiagnosed
			}
			stored[name] = append(stored[name], storedJoin{int64(s.id), s.launched, s.register.took, s.ready.took, flags, int64(s.instanceType)})
		}
	}
	return json.Marshal(stored)
}

// decode leaves out a join whose times cannot be.
func decode(text string) (map[string][]sample, error) {
	var stored map[string][]storedJoin
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &stored); err != nil {
		return nil, err
	}
	pools, longest := map[string][]sample{}, int64(longestJoin.Seconds())
	for name, joins := range stored {
		for _, join := range joins {
			id, launched, register, ready, flags := join[0], join[1], join[2], join[3], join[4]
			if register > 0 && register <= longest && ready >= 0 && ready <= longest && launched > 0 && launched < 1<<40 {
				pools[name] = append(pools[name], sample{
					id: uint16(id), instanceType: uint16(join[5]), launched: launched,
					register: step{register, flags&registerDiagnosed != 0}, ready: step{ready, flags&readyDiagnosed != 0},
				})
			}
		}
	}
	return pools, nil
}
