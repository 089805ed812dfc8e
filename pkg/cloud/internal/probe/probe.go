// Package probe holds the one script that is run on nodes, and decodes its reply.
package probe

import (
	"crypto/sha256"
	_ "embed" // The script.
	"encoding/hex"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/internal/failure"
)

var (
	//go:embed probe.sh
	commands string
	//go:embed filters.sh
	filters string
	//go:embed phrases.sh
	phrases string

	script = commands + filters + phrases
)

// Hash returns the SHA-256 of the script, in hexadecimal.
func Hash() string {
	sum := sha256.Sum256([]byte(script))
	return hex.EncodeToString(sum[:])
}

// Command is one run of the script. Only it can read that run's reply.
type Command struct{ key *key }

// NewCommand returns a command with a key of its own.
func NewCommand() (*Command, error) {
	key, err := newKey()
	if err != nil {
		return nil, failure.New(cloud.Transient, "making a key for the probe's reply: %v", err)
	}
	return &Command{key: key}, nil
}

// Lines returns what both clouds run: the script, and a last line that gives it the public key.
func (c *Command) Lines() []string {
	return strings.Split(script+"send "+c.key.public, "\n")
}
