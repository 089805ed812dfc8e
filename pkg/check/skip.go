package check

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/internal/walk"
)

var (
	// proseSuffixes are passed over in folders and archives: documentation quotes old flags without passing them to anything.
	proseSuffixes = []string{".md", ".mdx", ".rst", ".adoc", ".html"}
	// inputSuffixes promise a text or an archive, so binary data under such a name is damaged, encrypted or packed in an unknown way.
	inputSuffixes = strings.Fields(`.yaml .yml .json .toml .conf .cfg .env .service .sh .bash .ps1 .tf .tofu .tfvars .tpl .tmpl .tftpl .j2 .txt .log
		.gz .tgz .bz2 .xz .zst .tar .zip .rar .lz4 .lzma .br .enc .gpg .age`)

	settingsText = regexp.MustCompile(`KUBELET_\w+=|kubelet[ "]+(?:--|\\)|kubeletExtraArgs|KubeletConfiguration|apiVersion"?: *"?karpenter\.`)
)

func (r *fileReader) omitsProse(name string) bool {
	if !hasSuffix(name, proseSuffixes) || isFolder(name) {
		return false
	}
	r.prose++
	return true
}

// skip accounts for what a walk did not read. It is a gap, unless it is known to hide nothing.
func (r *fileReader) skip(name string, why error) {
	switch {
	case errors.Is(why, walk.ErrLinkedFolder) && r.isWalked(name):
	case errors.Is(why, walk.ErrLinkedFolder):
		r.gap(name, why.Error()+"; give it as a path too, or leave it out with --exclude")
	case errors.Is(why, walk.ErrNotText) && !hasSuffix(name, inputSuffixes) && !isDamaged(why):
		r.binary++
	default:
		r.gap(name, why.Error())
	}
}

// isDamaged is whether binary data starts with what was once settings.
func isDamaged(why error) bool {
	binary, ok := errors.AsType[*walk.BinaryError](why)
	return ok && settingsText.Match(binary.Head)
}

// isWalked is whether a link leads to a folder that one of the paths holds.
func (r *fileReader) isWalked(link string) bool {
	target := realPath(link)
	return target != "" && slices.ContainsFunc(r.Paths, func(path string) bool {
		below, err := filepath.Rel(realPath(path), target)
		return err == nil && filepath.IsLocal(below) && !slices.Contains(strings.Split(filepath.ToSlash(below), "/"), ".git")
	})
}

// realPath is empty for a path that does not exist.
func realPath(path string) string {
	absolute, err := filepath.Abs(path)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return ""
	}
	return absolute
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func hasSuffix(name string, suffixes []string) bool {
	return slices.Contains(suffixes, strings.ToLower(filepath.Ext(name)))
}
