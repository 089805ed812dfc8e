package probe

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/internal/failure"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// mostUnpacked bounds what a hostile node can make us hold.
const mostUnpacked = 512 << 10

var frame = regexp.MustCompile(`nodeclaim-doctor/2 (\S{12}) (\S{124}|openssl-missing|openssl-failed) (\d+) ([A-Za-z0-9+/=]*) end`)

// reply is the fields of the frame.
type reply struct {
	// tag is that of the command's key. sender is the node's public key, or why it has none.
	tag, sender, payload string
}

// Decode finds this command's reply in its output, and returns its evidence. That still holds secrets:
// it is redacted with the bundle that it joins.
func (c *Command) Decode(output string) (*evidence.Bundle, error) {
	found := frame.FindStringSubmatch(output)
	if found == nil || found[3] != strconv.Itoa(len(found[4])) {
		return nil, failure.New(cloud.Transient,
			"the probe's reply is missing or cut short; the machine may have restarted, or be out of disk or memory")
	}
	r := reply{tag: found[1], sender: found[2], payload: found[4]}
	if r.tag != c.key.tag() {
		return nil, failure.New(cloud.Transient, "the probe's reply answers another command; the machine's agent may have repeated an earlier result")
	}
	records, err := r.unpack(c.key)
	if err != nil {
		return nil, failure.New(cloud.Transient, "the probe's reply is garbled: %v", err)
	}
	if len(records) > mostUnpacked {
		return nil, failure.New(cloud.Transient, "the probe's reply unpacks to more than %d bytes", mostUnpacked)
	}
	return r.read(string(records)), nil
}

// whyUnencrypted is empty for an encrypted reply.
func (r reply) whyUnencrypted() string {
	switch r.sender {
	case "openssl-missing":
		return "it needs the openssl package to encrypt them"
	case "openssl-failed":
		return "its openssl failed to encrypt them; install a working openssl package"
	}
	return ""
}

func (r reply) unpack(k *key) ([]byte, error) {
	packed, err := base64.StdEncoding.DecodeString(r.payload)
	if err == nil && r.whyUnencrypted() == "" {
		packed, err = k.decrypt(r.sender, packed)
	}
	if err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, mostUnpacked+1))
}

func (r reply) read(records string) *evidence.Bundle {
	var host hostReader
	var files fileReader
	for record := range strings.Lines(records) {
		kind, rest, _ := strings.Cut(strings.TrimSuffix(record, "\n"), "\t")
		if !files.read(kind, rest) {
			host.read(kind, rest)
		}
	}
	bundle := &evidence.Bundle{FormatVersion: evidence.FormatVersion}
	if why := r.whyUnencrypted(); why != "" {
		host.host.TextWithheld, files = true, fileReader{}
		bundle.Gaps = []evidence.Gap{{What: "the machine's logs", Why: why}}
	}
	host.finish(bundle)
	files.finish(bundle)
	return bundle
}

// number reads a count from the node. Anything else is zero.
func number(text string) int {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}
