package traffic

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWordsOfALogAreFoundUnlessEncrypted(t *testing.T) {
	const log = `E0314 18:19:08 run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: --cloud-config"` + "\n"
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	writer.Write([]byte(log)) //nolint:errcheck // It writes to memory.
	writer.Close()
	encode := base64.StdEncoding.EncodeToString
	for name, output := range map[string]string{
		"plain":                   "sh: 1: unknown: not found",
		"base64":                  encode([]byte(log)),
		"base64 that is cut":      encode([]byte(log))[5:],
		"gzip":                    "nodeclaim-doctor/1 120 " + encode(packed.Bytes()) + " end",
		"gzip with no end":        encode(packed.Bytes()[:packed.Len()-8]),
		"gzip after other bytes":  encode(append([]byte("Salted__"), packed.Bytes()...)),
		"gzip in base64 of twice": encode([]byte(encode(packed.Bytes()))),
	} {
		if words := WordsOf(log, output); !slices.Contains(words, "unknown") {
			t.Errorf("%s gave %q", name, words)
		}
	}
	random, noise := rand.NewChaCha8([32]byte{}), make([]byte, 2900)
	for range 200 {
		random.Read(noise) //nolint:errcheck // It cannot fail.
		if words := WordsOf(log+"nodeclaim-doctor", "nodeclaim-doctor/2 "+encode(noise)+" end"); len(words) > 0 {
			t.Fatalf("random bytes gave %q", words)
		}
	}
}
