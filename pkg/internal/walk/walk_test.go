package walk

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

func write(w io.Writer, text string) {
	_, err := io.WriteString(w, text)
	check(err)
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	write(w, text)
	check(w.Close())
	return out.String()
}

// tarred and zipped take names and contents by turns.
func tarred(members ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for i := 0; i < len(members); i += 2 {
		check(w.WriteHeader(&tar.Header{Name: members[i], Size: int64(len(members[i+1]))}))
		write(w, members[i+1])
	}
	check(w.WriteHeader(&tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "elsewhere"}), w.Close())
	return out.String()
}

func zipped(members ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(members); i += 2 {
		member, err := w.Create(members[i])
		check(err)
		write(member, members[i+1])
	}
	check(w.Close())
	return out.String()
}

var smallLimits = Limits{Bytes: 1 << 20, Files: 16, Depth: 4, Inflation: 500, InflationFloor: 200_000, BufferedZip: 10_000}

func walk(ctx context.Context, stdin io.Reader, paths ...string) (seen []string, err error) {
	w := Walker{
		Limits: smallLimits,
		Stdin:  stdin,
		Skip:   func(name string, why error) { seen = append(seen, name+" skipped: "+why.Error()) },
		Visit: func(name string, text io.Reader) error {
			content, err := io.ReadAll(text)
			seen = append(seen, name+": "+string(content))
			return err
		},
	}
	err = w.Walk(ctx, paths)
	return seen, err
}

func TestFoldersAndArchives(t *testing.T) {
	t.Chdir(t.TempDir())
	check(os.MkdirAll("logs/deep", 0o700), os.Symlink("logs", "link"), os.Symlink("..", "logs/loop"))
	for name, content := range map[string]string{
		"a.zip":        "named wrongly\r\n",
		"b":            gzipped(tarred("../x\x1b[2J.log", "x", "._x.log", "finder", "in.zip", zipped(`dir\y.gz`, gzipped("y")))),
		"deep/c":       zipped("z", "z"),
		"deep/empty":   "",
		"deep/journal": "LPKSHHRH",
	} {
		check(os.WriteFile(filepath.Join("logs", name), []byte(content), 0o600))
	}
	got, err := walk(t.Context(), strings.NewReader("piped"), "link", "-", "-")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"link/a.zip: named wrongly\n",
		"link/b/x.log: x",
		"link/b/in.zip/dir/y.gz: y",
		"link/deep/c/z: z",
		"link/deep/journal skipped: a binary journal file; export it with: journalctl --file FILE -o short-iso-precise > journal.log",
		"link/loop skipped: it links to a folder, which was not followed",
		"stdin: piped",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhatPrecedesDamageIsRead(t *testing.T) {
	packed := gzipped("the start\n")
	got, err := walk(t.Context(), strings.NewReader(packed[:len(packed)-6]), "-")
	want := []string{"stdin skipped: read only in part: the archive is cut short", "stdin: the start\n"}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}

// The files in testdata were packed by the xz and zstd programs.
func TestXZAndZstd(t *testing.T) {
	for _, name := range []string{"logs.tar.xz", "logs.tar.zst"} {
		packed, err := os.ReadFile(filepath.Join("testdata", name))
		check(err)
		got, err := walk(t.Context(), bytes.NewReader(packed), "-")
		if diff := cmp.Diff([]string{"stdin/kubelet.log: the log\n"}, got); err != nil || diff != "" {
			t.Errorf("%s: error %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestDamageWithinATextIsReported(t *testing.T) {
	log := strings.Repeat("a line of the log\n", 1000)
	var numbers strings.Builder
	for i := range 2000 {
		fmt.Fprintln(&numbers, i*i)
	}
	for name, damage := range map[string]string{"zeros": strings.Repeat("\x00", 4096), "a packed log": gzipped(numbers.String())} {
		got, err := walk(t.Context(), strings.NewReader(log+damage+log), "-")
		if err != nil || len(got) != 2 || !strings.HasSuffix(got[0], log) || got[1] != "stdin skipped: "+ErrDamaged.Error() {
			t.Errorf("%s: error %v, and %d reports", name, err, len(got))
		}
	}
}

var refused = []struct{ name, content, want string }{
	{"empty", "", "stdin: the file is empty"},
	{"empty gzip", gzipped(""), "empty"},
	{"empty zip", zipped(), "no files"},
	{"binary", "\x00\x01\x02\x03", "stdin: binary data"},
	{"only binary", tarred("a", "\x00\x01\x02\x03"), "found no text to read: stdin/a: binary data"},
	{"7-Zip", "7z\xbc\xaf\x27\x1c", "unpack it first"},
	{"cut xz", "\xfd7zXZ\x00", "cut short"},
	{"cut gzip", gzipped("text")[:5], "cut short"},
	{"cut zip", zipped("a", "text")[:40], "damaged"},
	{"large", strings.Repeat("a\n", 1<<19+1), "size limit of 1 MiB"},
	{"large together", zipped("a", strings.Repeat("a", 150_000), "b", strings.Repeat("a", 1<<20)), "size limit of 1 MiB"},
	{"inflated gzip", gzipped(strings.Repeat("a", 900_000)), "500 times"},
	{"inflated zip", zipped("a", strings.Repeat("a", 900_000)), "500 times"},
	{"nested", gzipped(gzipped(gzipped(gzipped(gzipped("a"))))), "nested more than 4 deep"},
	{"many", tarred(strings.Fields(strings.Repeat("name text ", 17))...), "limit of 16 files"},
	{"piped zip", zipped(strings.Repeat("n", 6000), "a"), "save it as a file"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refused {
		if _, err := walk(t.Context(), strings.NewReader(c.content), "-"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
	if seen, err := walk(t.Context(), strings.NewReader("text"), "-", "absent"); !errors.Is(err, os.ErrNotExist) || len(seen) > 0 {
		t.Errorf("with a missing path, read %q and got %v", seen, err)
	}
}

func TestCancellingEndsAWaitForInput(t *testing.T) {
	from, to, err := os.Pipe()
	check(err)
	defer from.Close()
	defer to.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := walk(ctx, from, "-"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzWalk(f *testing.F) {
	f.Add([]byte(gzipped(tarred("a", "text", "b", zipped("c", gzipped("more"))))))
	for _, c := range refused {
		if len(c.content) < 4000 {
			f.Add([]byte(c.content))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if seen, err := walk(t.Context(), bytes.NewReader(data), "-"); err == nil && len(seen) == 0 {
			t.Error("neither a text nor an error")
		}
	})
}
