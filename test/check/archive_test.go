package check

import (
	"archive/tar"
	"bytes"
	"testing"
)

func TestAMemberThatCannotBeReadIsNotPassedAsClean(t *testing.T) {
	archive := func(other string) map[string]string {
		var packed bytes.Buffer
		writer := tar.NewWriter(&packed)
		for name, content := range map[string]string{"kubelet": "KUBELET_FLAGS=--max-pods=110\n", "other": other} {
			must(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
			_, err := writer.Write([]byte(content))
			must(t, err)
		}
		must(t, writer.Close())
		return map[string]string{"node.tar": packed.String()}
	}
	const xz, program = "\xfd7zXZ\x00\x00\x04\x00\x00", "\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\xff\x00\x00"
	for other, code := range map[string]int{xz: 3, program: 0} {
		if got := run(t, archive(other), "--kubernetes-version", "1.35", "node.tar"); got.code != code {
			t.Errorf("beside %q the exit code is %d, want %d", other, got.code, code)
		}
	}
}

func TestALinkOutOfAnArchiveIsNotSeen(t *testing.T) {
	for target, code := range map[string]int{"../kubelet": 0, "../../kubelet": 3, "/opt/site": 3} {
		var packed bytes.Buffer
		writer := tar.NewWriter(&packed)
		must(t, writer.WriteHeader(&tar.Header{Name: "etc/link", Typeflag: tar.TypeSymlink, Linkname: target}))
		must(t, writer.Close())
		if got := run(t, files{"node.tar": packed.String(), "kubelet": "KUBELET_FLAGS=--v=2"}, "--kubernetes-version=1.35", "."); got.code != code {
			t.Errorf("with a link to %s, got %+v, want exit code %d", target, got, code)
		}
	}
}
