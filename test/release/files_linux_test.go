package release

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func (s snapshot) checksum(t *testing.T, file string) string {
	t.Helper()
	return fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, s.files, file))))
}

func (s snapshot) testChecksums(t *testing.T) {
	files, err := os.ReadDir(s.files)
	must(t, err)
	listed := strings.Split(strings.TrimSpace(read(t, s.files, "checksums.txt")), "\n")
	for _, file := range files {
		if line := s.checksum(t, file.Name()) + "  " + file.Name(); file.Name() != "checksums.txt" && !slices.Contains(listed, line) {
			t.Errorf("checksums.txt lacks %s", line)
		}
	}
	if len(listed) != len(files)-1 {
		t.Errorf("checksums.txt lists %d files, and there are %d others", len(listed), len(files)-1)
	}
}

func (s snapshot) testRoles(t *testing.T) {
	for _, cloud := range []string{"azure", "aws"} {
		files, err := os.ReadDir(filepath.Join(s.checkout, "config", cloud))
		must(t, err)
		for _, file := range files {
			if read(t, s.files, cloud+"-"+file.Name()) != read(t, s.checkout, "config", cloud, file.Name()) {
				t.Errorf("%s of %s differs from the checkout's", file.Name(), cloud)
			}
		}
	}
}

func archiveOf(target string) string {
	base := name + "_" + version + "_" + strings.ReplaceAll(target, "/", "_")
	if strings.HasPrefix(target, "windows/") {
		return base + ".zip"
	}
	return base + ".tar.gz"
}

func (s snapshot) testSBOMs(t *testing.T) {
	type module struct{ Name string }
	for _, target := range s.targets {
		var sbom struct{ Packages []module }
		must(t, json.Unmarshal([]byte(read(t, s.files, archiveOf(target)+".spdx.json")), &sbom))
		if !slices.Contains(sbom.Packages, module{"k8s.io/client-go"}) || !slices.Contains(sbom.Packages, module{"stdlib"}) {
			t.Errorf("the bill for %s lists only %v", target, sbom.Packages)
		}
	}
}

// testKrew does what krew does with a manifest: it checks the archive, unpacks it and links the binary under kubectl's name for it.
func (s snapshot) testKrew(t *testing.T) {
	var plugin struct {
		Metadata struct{ Name string }
		Spec     struct {
			Version   string
			Platforms []struct {
				Bin, URI, SHA256 string
				Selector         struct{ MatchLabels struct{ OS, Arch string } }
			}
		}
	}
	must(t, yaml.Unmarshal([]byte(read(t, s.files, "krew.yaml")), &plugin))
	if plugin.Metadata.Name != name || plugin.Spec.Version != "v"+version || len(plugin.Spec.Platforms) != len(s.targets) {
		t.Fatalf("the manifest is %+v", plugin)
	}
	links := t.TempDir()
	for _, platform := range plugin.Spec.Platforms {
		target := platform.Selector.MatchLabels.OS + "/" + platform.Selector.MatchLabels.Arch
		archive, unpacked := archiveOf(target), t.TempDir()
		if !strings.HasSuffix(platform.URI, "/releases/download/v"+version+"/"+archive) || platform.SHA256 != s.checksum(t, archive) {
			t.Errorf("for %s the manifest has %+v", target, platform)
		}
		if path.Ext(archive) == ".zip" {
			zipped, err := zip.OpenReader(filepath.Join(s.files, archive))
			must(t, err)
			must(t, os.CopyFS(unpacked, zipped))
			must(t, zipped.Close())
		} else {
			run(t, "tar", "-xf", filepath.Join(s.files, archive), "-C", unpacked)
		}
		for _, file := range []string{platform.Bin, "LICENSE", "CHANGELOG.md"} {
			_, err := fs.Stat(os.DirFS(unpacked), file)
			must(t, err)
		}
		if target == "linux/"+runtime.GOARCH {
			must(t, os.Symlink(filepath.Join(unpacked, platform.Bin), filepath.Join(links, "kubectl-"+strings.ReplaceAll(name, "-", "_"))))
		}
	}
	t.Setenv("PATH", links+":"+os.Getenv("PATH"))
	if got := run(t, "kubectl", name, "version"); got != name+" "+version {
		t.Errorf("the plugin's version is %q", got)
	}
	if help := run(t, "kubectl", name, "diagnose", "--help"); !strings.Contains(help, "kubectl "+name+" diagnose") {
		t.Errorf("the plugin's help does not show how it is run:\n%s", help)
	}
}
