// Command generate prints the word list of the package language: the words of the Go source under the folders
// that it is given, the most widespread first. docs/trust.md has the rates that a new list must keep.
//
//	go run ./pkg/internal/redact/internal/generate . "$(go env GOROOT)/src" \
//		$(go list -deps -f '{{with .Module}}{{if not .Main}}{{.Dir}}{{end}}{{end}}' ./cmd/... | sort -u) \
//		>pkg/internal/redact/internal/language/words.txt
package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	mostWords = 12_000
	// leastFiles keeps out typing errors and names that one program made up.
	leastFiles = 3
	lineWidth  = 150
)

var (
	// spoken skips tables of numbers and encoded data, whose letters are no words.
	spoken = regexp.MustCompile(`^(?:[A-Z]?[a-z]{2,}|[A-Z]{2,})+[0-9]{0,3}$`)
	hump   = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+$`)
)

func main() {
	weights, files := map[string]float64{}, map[string]int{}
	for _, root := range os.Args[1:] {
		counts, err := countFiles(root)
		if err != nil {
			log.Fatal(err)
		}
		for word, count := range counts {
			// The root keeps one large module from deciding the order.
			weights[word] += math.Sqrt(float64(count))
			files[word] += count
		}
	}
	maps.DeleteFunc(weights, func(word string, _ float64) bool { return files[word] < leastFiles })
	words := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b)) })
	line := words[0]
	for _, word := range words[1:min(len(words), mostWords)] {
		if len(line)+len(word) >= lineWidth {
			fmt.Println(line)
			line = word
		} else {
			line += " " + word
		}
	}
	fmt.Println(line)
}

// countFiles returns in how many files under root each word stands.
func countFiles(root string) (map[string]int, error) {
	counts := map[string]int{}
	return counts, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata", strings.HasSuffix(path, "/cmd/compile"), strings.HasSuffix(path, "/cmd/internal"), strings.HasSuffix(path, "/cmd/vendor"):
			return fs.SkipDir
		case entry.IsDir(), filepath.Ext(path) != ".go", strings.HasSuffix(path, "_test.go"):
			return nil
		}
		text, err := os.ReadFile(path)
		for word := range wordsOf(string(text)) {
			counts[word]++
		}
		return err
	})
}

func wordsOf(text string) map[string]bool {
	words, seen := map[string]bool{}, map[string]bool{}
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }) {
		if !seen[token] && spoken.MatchString(token) {
			for _, word := range hump.FindAllString(strings.TrimRight(token, "0123456789"), -1) {
				if word = strings.ToLower(word); len(word) > 1 && len(word) <= 16 && (len(word) < 4 || strings.Trim(word, "abcdef") != "" || strings.ContainsAny(word, "ae")) {
					words[word] = true
				}
			}
		}
		seen[token] = true
	}
	return words
}
