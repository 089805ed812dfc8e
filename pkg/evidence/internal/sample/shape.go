package sample

import (
	"bytes"
	"math/rand/v2"
)

// weights are zero for all but the letters that are no hexadecimal digits.
var weights = func() (weights [256]uint64) {
	random := rand.New(rand.NewPCG(1, 1))
	for c := range weights {
		if c|0x20 >= 'g' && c|0x20 <= 'z' {
			weights[c] = random.Uint64()
		}
	}
	return weights
}()

// Shape hashes a line so that lines which differ only in times, addresses and hexadecimal IDs count as alike.
// It sums letters, which is several times quicker than telling words apart.
// A number of up to three digits after "=" counts too, since it may be an exit code.
func Shape(line []byte) (hash uint64) {
	// Eight bytes to a step take half the time of one.
	rest := line
	for ; len(rest) >= 8; rest = rest[8:] {
		hash += weights[rest[0]] + weights[rest[1]] + weights[rest[2]] + weights[rest[3]] +
			weights[rest[4]] + weights[rest[5]] + weights[rest[6]] + weights[rest[7]]
	}
	for _, c := range rest {
		hash += weights[c]
	}
	for {
		at := bytes.IndexByte(line, '=')
		if at < 0 {
			return hash
		}
		line = line[at+1:]
		var code uint64
		length := 0
		for ; length < len(line) && line[length] >= '0' && line[length] <= '9'; length++ {
			code = 10*code + uint64(line[length]-'0')
		}
		if length <= 3 {
			hash += code
		}
	}
}
