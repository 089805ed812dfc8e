package main

import (
	"encoding/json"
	"io"
	"log/slog"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/evidence"
)

// newLog returns the controller's log. It redacts every value, since libraries write to it too, and their errors may quote anything.
func newLog(w io.Writer, level slog.Level, spare []evidence.Pattern) logr.Logger {
	redact := func(_ []string, attr slog.Attr) slog.Attr {
		// controller-runtime makes this up for every reconcile, logged or not.
		if _, isOurs := attr.Value.Any().(types.UID); isOurs && attr.Key == "reconcileID" {
			return attr
		}
		text := textOf(attr.Value)
		// The key may say that the value is an ID, or that it is a secret.
		label := attr.Key + "="
		if redacted := strings.TrimPrefix(evidence.Redact(label+text, spare...), label); redacted != text {
			attr.Value = slog.StringValue(redacted)
		}
		return attr
	}
	return logr.FromSlogHandler(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: redact}))
}

// textOf returns the text that the log would write for a value. A number or a time has none.
func textOf(value slog.Value) string {
	switch value.Kind() {
	case slog.KindString:
		return value.String()
	case slog.KindAny:
		if err, ok := value.Any().(error); ok {
			return err.Error()
		}
		// The log cannot write what cannot be encoded either.
		encoded, _ := json.Marshal(value.Any())
		return string(encoded)
	default:
		return ""
	}
}
