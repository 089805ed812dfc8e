// Command probe writes the phrases of the built-in rules for the script that runs on nodes, so that it keeps the lines that they know.
package main

//go:generate go run . ../../../../cloud/internal/probe

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

const textHeader = `# Generated from the built-in rules by make generate. DO NOT EDIT.
#
# The lines that the rules know. An entry is a kind, the lines that it takes, and a name. It takes lines of (k)ubelet, the
# (r)untime, system(d), (s)cripts or (t)races, and with "i" also at info level. A line must hold one phrase of "any", one of
# "with" if there are some, and none of "not". A phrase is whole words, but may go on at a "~". "?" stands for ', |, { and @.
# The phrases that many entries share stand first, and "@2" is the second such list.

`

const packedHeader = `# phrases.sh: generated from the built-in rules by make generate. DO NOT EDIT.
#
# The entries of phrases.txt, as base64 of gzip, since clouds limit a script's size. They are data, and are never run.
`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: probe FOLDER")
	}
	if err := writeFiles(os.Args[1], write(entriesOf(rules.Builtin()))); err != nil {
		log.Fatal(err)
	}
}

func writeFiles(folder, phrases string) error {
	const width = 152
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, phrases)
	if err := errors.Join(err, writer.Close()); err != nil {
		return fmt.Errorf("packing the phrases: %w", err)
	}
	lines := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, packed.Bytes()), width))
	return errors.Join(
		os.WriteFile(filepath.Join(folder, "phrases.txt"), []byte(textHeader+phrases), 0o644),
		os.WriteFile(filepath.Join(folder, "phrases.sh"), fmt.Appendf(nil, "%sphrases='\n%s\n'\n", packedHeader, bytes.Join(lines, []byte("\n"))), 0o644),
	)
}
