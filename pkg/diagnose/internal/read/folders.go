package read

import (
	"path"
	"strings"
)

// nameByFolder gives a node of its own to a folder that stands beside a node's and names none, as when that machine's log could not be had.
// Folders are nodes if one is named after its host, or if they hold files of the same name.
func nameByFolder(files []*Source) {
	type inFolder struct{ parent, file string }
	namedAfterHost, holdsNode, nodeFiles := map[string]bool{}, map[string]bool{}, map[inFolder]bool{}
	for _, source := range files {
		for name := range machinesIn(source) {
			for folder, file := range within(source.Path) {
				holdsNode[folder], nodeFiles[inFolder{path.Dir(folder), file}] = true, true
				namedAfterHost[path.Dir(folder)] = namedAfterHost[path.Dir(folder)] || shortName(path.Base(folder)) == name
			}
		}
	}
	for _, source := range files {
		var writers Writer
		var hasSettings bool
		for _, l := range source.Lines {
			writers, hasSettings = writers|l.Writer, hasSettings || l.Level == Setting
		}
		// kubelet's flags file is often called as its log is.
		if hasSettings && writers&OnMachine == 0 {
			continue
		}
		for folder, file := range within(source.Path) {
			parent := path.Dir(folder)
			if holdsNode[folder] || !nodeFiles[inFolder{parent, file}] && (!namedAfterHost[parent] || writers&OnMachine == 0) {
				continue
			}
			for _, l := range source.Lines {
				if l.Node == "" && l.Writer&(Provisioner|Cluster) == 0 {
					l.Node, l.host = shortName(path.Base(folder)), path.Base(folder)
				}
			}
		}
	}
}

// machinesIn returns the nodes whose own programs wrote to a source.
func machinesIn(source *Source) map[string]bool {
	named := map[string]bool{}
	for _, l := range source.Lines {
		if l.Node != "" && l.Writer&OnMachine != 0 {
			named[l.Node] = true
		}
	}
	return named
}

// within yields each folder above a file, the nearest first, with the file's path in it.
func within(name string) func(yield func(folder, file string) bool) {
	return func(yield func(string, string) bool) {
		name := path.Clean(strings.TrimLeft(name, "/"))
		for folder := path.Dir(name); folder != "." && yield(folder, name[len(folder):]); {
			folder = path.Dir(folder)
		}
	}
}
