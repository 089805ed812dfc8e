package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// checkSavePath fails before any work is done. Only an earlier bundle may be replaced,
// since "--save kubelet.log other.log" would otherwise destroy the evidence.
func checkSavePath(path string) error {
	switch path {
	case "":
		return nil
	case "-":
		return errors.New("--save needs a file: standard output carries the answer")
	}
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !isBundle(path)) {
		err = fmt.Errorf("%s exists and is not a saved bundle, so it is left alone", path)
	}
	if err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	return nil
}

func isBundle(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = evidence.Load(file)
	return err == nil
}

// saveBundle writes the file whole or not at all, readable by its owner alone. An empty path saves nothing.
func saveBundle(path string, bundle *evidence.Bundle, spare []evidence.Pattern) error {
	if path == "" {
		return nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	defer os.Remove(file.Name())
	if err = errors.Join(bundle.Save(file, spare...), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	return nil
}
