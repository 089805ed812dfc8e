package probe

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
)

func newCommand(t testing.TB) *Command {
	t.Helper()
	c, err := NewCommand()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func packed(records string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	writer.Write([]byte(records)) //nolint:errcheck // It writes to memory.
	writer.Close()
	return packed.Bytes()
}

func (c *Command) frame(sender string, payload []byte) string {
	encoded := base64.StdEncoding.EncodeToString(payload)
	return fmt.Sprintf("nodeclaim-doctor/2 %s %s %d %s end", c.key.tag(), sender, len(encoded), encoded)
}

// framed is a node's reply. In counter mode, to decrypt is to encrypt. test/cloud checks the cipher against openssl.
func (c *Command) framed(t *testing.T, records string) string {
	t.Helper()
	node := newCommand(t).key
	payload, err := node.decrypt(c.key.public, packed(records))
	if err != nil {
		t.Fatal(err)
	}
	return c.frame(node.public, payload)
}

func (c *Command) wantTransient(t *testing.T, output, says string) {
	t.Helper()
	_, err := c.Decode(output)
	if got, ok := errors.AsType[*cloud.Error](err); !ok || got.Problem != cloud.Transient || !strings.Contains(got.Message, says) {
		t.Fatalf("got %v for %.200q", err, output)
	}
}

func TestEveryCutIsDetected(t *testing.T) {
	c := newCommand(t)
	reply := c.framed(t, "clock\t1773512348\nkubelet\tKubernetes v1.35.0\n")
	if bundle, err := c.Decode("Enable succeeded: \n[stdout]\n" + reply + "\n\n[stderr]\n"); err != nil || bundle.Host.KubeletVersion != "v1.35.0" {
		t.Fatalf("got %+v, %v", bundle, err)
	}
	for i := range len(reply) {
		for _, cut := range []string{reply[:i], reply[i+1:], reply[:i] + reply[i+1:]} {
			c.wantTransient(t, cut, "cut short")
		}
	}
	// In the node's key, and in the payload.
	for _, at := range []int{100, len(reply) - 40} {
		c.wantTransient(t, reply[:at]+"AAAAAAAA"+reply[at+8:], "garbled")
	}
}

func TestOnlyItsOwnCommandReadsAReply(t *testing.T) {
	c, other := newCommand(t), newCommand(t)
	reply := other.framed(t, "uptime\t187\n")
	c.wantTransient(t, reply, "another command")
	c.wantTransient(t, strings.Replace(reply, other.key.tag(), c.key.tag(), 1), "garbled")
}

func TestAnUnencryptedReplyGivesNoFile(t *testing.T) {
	c := newCommand(t)
	bundle, err := c.Decode(c.frame("openssl-missing", packed("uptime\t187\nfile\tjournal/kubelet\t0\t0\n")))
	if err != nil || len(bundle.Files) > 0 || !bundle.Host.TextWithheld || bundle.Host.UptimeSeconds != 187 {
		t.Errorf("got %+v, %v", bundle, err)
	}
}

// BenchmarkCommand gives what a command's key costs the controller.
func BenchmarkCommand(b *testing.B) {
	node := newCommand(b).key
	for b.Loop() {
		if _, err := newCommand(b).key.decrypt(node.public, make([]byte, 2900)); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAReplyIsBoundedWhenUnpacked(t *testing.T) {
	c := newCommand(t)
	c.wantTransient(t, c.framed(t, strings.Repeat("\n", 4<<20)), "unpacks to more")
	bundle, err := c.Decode(c.framed(t, "text\tfile"+strings.Repeat("\tx", 100_000)+"\n"+strings.Repeat("unit\ta b c d e 0 0\n", 10_000)))
	if err != nil {
		t.Fatal(err)
	}
	if lines, units := len(bundle.Files[0].Lines), len(bundle.Host.Units); lines > mostLines || units > mostFacts {
		t.Errorf("kept %d lines and %d units", lines, units)
	}
}

func TestRecordsFromAHostileNodeGiveCleanEvidence(t *testing.T) {
	kinds := strings.Fields("file gap text lines needed blocks-kubelet clock uptime kubelet unit space inodes aks cloud-init written api other")
	fields := []string{"", "a", "7", "-1", "99999999999999999999", "host x", "exit 0", "date: x", "HTTP/", "\x1b[2J\r\x00\xff", "k4d8fj.9wq3z7r1m5x8c2vb", "a b c d e f g", "[cut] a"}
	c, random := newCommand(t), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var records strings.Builder
		for range 30 {
			records.WriteString(kinds[random.IntN(len(kinds))])
			for range random.IntN(6) {
				records.WriteString("\t" + fields[random.IntN(len(fields))])
			}
			records.WriteString("\n")
		}
		bundle, err := c.Decode(c.framed(t, records.String()))
		if err != nil {
			t.Fatal(err)
		}
		encoded, err := json.Marshal(bundle.Redacted())
		if err != nil || bytes.Contains(encoded, []byte(`\u00`)) || bytes.Contains(encoded, []byte("9wq3z7r1m5x8c2vb")) {
			t.Fatalf("%q gave %s, %v", records.String(), encoded, err)
		}
	}
}
