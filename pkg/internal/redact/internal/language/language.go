// Package language says how unlike written words some letters are.
package language

import (
	_ "embed" // The word lists.
	"math"
	"strings"
	"sync"
)

var (
	// words.txt is made by ../generate. The most widespread word comes first.
	//go:embed words.txt
	sourceWords string
	// node_words.txt is kept by hand. It has the abbreviations that nodes print and Go programs seldom do.
	//go:embed node_words.txt
	nodeWords string
)

const (
	// symbols are the edge of a word, and the letters.
	symbols     = 27
	longestWord = 16
	// newWordBits is the cost of a word's being in neither list, and joinBits that of writing two words as one.
	newWordBits, joinBits = 3, 3
	// nodeWordRank places the words of node_words.txt among the others.
	nodeWordRank = 1000
)

// Model gives the bits that it takes to state a word. Random letters take 4.7 each, and written ones far fewer.
type Model struct {
	listed map[string]float32
	// next holds the bits of a symbol after two others.
	next [symbols][symbols][symbols]float32
}

// Load returns the one Model, which is safe for concurrent use.
var Load = sync.OnceValue(func() *Model {
	words := strings.Fields(sourceWords)
	m := &Model{listed: make(map[string]float32, len(words))}
	// A word's frequency falls with its rank, as Zipf's law has it.
	bitsAt := func(rank int) float32 { return float32(math.Log2(float64(rank+10)) + 2.5) }
	for rank, word := range words {
		m.listed[word] = bitsAt(rank)
	}
	for word := range strings.FieldsSeq(nodeWords) {
		m.listed[word] = bitsAt(nodeWordRank)
	}
	m.learnSpelling(words)
	return m
})

func symbol(letter byte) byte { return letter & 0x1f }

// learnSpelling counts triples of letters. Pairs stand in where triples are few, and single letters where pairs are.
func (m *Model) learnSpelling(words []string) {
	var singles [symbols]float64
	var pairs [symbols][symbols]float64
	triples := new([symbols][symbols][symbols]float64)
	for _, word := range words {
		var a, b byte
		for i := range len(word) + 1 {
			var c byte
			if i < len(word) {
				c = symbol(word[i])
			}
			singles[c]++
			pairs[b][c]++
			triples[a][b][c]++
			a, b = b, c
		}
	}
	ofSingles := blend(singles, [symbols]float64{}, 0)
	for b := range symbols {
		ofPairs := blend(pairs[b], ofSingles, 5)
		for a := range symbols {
			for c, chance := range blend(triples[a][b], ofPairs, 10) {
				m.next[a][b][c] = float32(-math.Log2(chance))
			}
		}
	}
}

// blend turns counts into chances, as if there had been weight more counts that follow prior.
func blend(counts, prior [symbols]float64, weight float64) (chances [symbols]float64) {
	total := weight
	for _, count := range counts {
		total += count
	}
	for i, count := range counts {
		chances[i] = (count + weight*prior[i]) / total
	}
	return chances
}

// Bits returns the bits of ASCII letters in any case: as a new word, a listed one, or listed ones run together.
// It looks no further once it has found a reading of at most enough bits.
func (m *Model) Bits(letters string, enough float32) float32 {
	bits := float32(newWordBits)
	var a, b byte
	for i := range len(letters) {
		c := symbol(letters[i])
		bits += m.next[a][b][c]
		a, b = b, c
	}
	if bits += m.next[a][b][0]; bits <= enough || len(letters) > 2*longestWord {
		return bits
	}
	var buffer [2 * longestWord]byte
	lower := buffer[:len(letters)]
	for i := range lower {
		lower[i] = letters[i] | 0x20
	}
	if listed, ok := m.listed[string(lower)]; ok {
		return min(bits, listed)
	}
	return min(bits, m.joinedBits(lower))
}

func (m *Model) joinedBits(lower []byte) float32 {
	const unreached = math.MaxFloat32
	var upTo [2*longestWord + 1]float32
	upTo[0] = -joinBits
	for end := 1; end <= len(lower); end++ {
		upTo[end] = unreached
		for start := max(0, end-longestWord); start < end-1; start++ {
			if upTo[start] == unreached {
				continue
			}
			if bits, ok := m.listed[string(lower[start:end])]; ok {
				upTo[end] = min(upTo[end], upTo[start]+joinBits+bits)
			}
		}
	}
	return upTo[len(lower)]
}

// Knows is whether a word, in lower case, is listed.
func (m *Model) Knows(word string) bool {
	_, ok := m.listed[word]
	return ok
}
