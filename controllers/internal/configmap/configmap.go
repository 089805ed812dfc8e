// Package configmap reads and writes the ConfigMaps that only the leader writes.
package configmap

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// File is the one key of a ConfigMap.
type File struct {
	// Client must not read ConfigMaps from a cache.
	Client               client.Client
	Namespace, Name, Key string
}

// Read returns the text, which is empty if there is none.
func (f File) Read(ctx context.Context) (string, error) {
	var stored corev1.ConfigMap
	if err := f.Client.Get(ctx, client.ObjectKey{Namespace: f.Namespace, Name: f.Name}, &stored); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("reading ConfigMap %s: %w", f.Name, err)
	}
	return stored.Data[f.Key], nil
}

// Write replaces the ConfigMap, or creates it.
func (f File) Write(ctx context.Context, text string) error {
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.Namespace, Name: f.Name}, Data: map[string]string{f.Key: text}}
	err := f.Client.Update(ctx, stored)
	if apierrors.IsNotFound(err) {
		err = f.Client.Create(ctx, stored)
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s: %w", f.Name, err)
	}
	return nil
}
