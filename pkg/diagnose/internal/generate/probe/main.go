// Command probe writes the phrases of the built-in rules for the script that runs on nodes, so that it keeps the lines that they know.
package main

//go:generate go run . ../../../../cloud/internal/probe/phrases.sh

import (
	"log"
	"os"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose/internal/rules"
)

const header = `# phrases.sh: generated from the built-in rules by make generate. DO NOT EDIT.
#
# The lines that the rules know. An entry is a kind, the lines that it takes, and a name. It takes lines of (k)ubelet, the
# (r)untime, system(d), (s)cripts or (t)races, and with "i" also at info level. A line must hold one phrase of "any", one of
# "with" if there are some, and none of "not". A phrase is whole words, but may go on at a "~". "?" stands for ', |, { and @.
# The phrases that many entries share stand first, and "@2" is the second such list.
`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: probe FILE")
	}
	if err := os.WriteFile(os.Args[1], []byte(header+"known='\n"+write(entriesOf(rules.Builtin()))+"'\n"), 0o644); err != nil {
		log.Fatal(err)
	}
}
