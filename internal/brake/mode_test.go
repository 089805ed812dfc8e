package brake

import (
	"testing"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

func TestAnIgnoredPoolDoesNotOptIn(t *testing.T) {
	for ignore, want := range map[string]Mode{"true": Manual, "1": Manual, "false": Automatic, "perhaps": Automatic} {
		pool := &karpv1.NodePool{}
		pool.Annotations = map[string]string{"nodeclaim-doctor.io/auto-brake": "true", "nodeclaim-doctor.io/ignore": ignore}
		if got := ModeOf(pool); got != want {
			t.Errorf("ignore=%q gives %v, want %v", ignore, got, want)
		}
	}
}

func TestParseMode(t *testing.T) {
	for value, want := range map[string]Mode{"true": Automatic, " True\n": Automatic, "false": Manual, "dry-run": DryRun, "Dry-Run ": DryRun} {
		if got, err := ParseMode(value); got != want || err != nil {
			t.Errorf("%q gives %v and %v, want %v", value, got, err, want)
		}
	}
	for _, value := range []string{"", "yes", "dryrun", `"true"`, "true, dry-run"} {
		if got, err := ParseMode(value); got != Manual || err == nil {
			t.Errorf("%q gives %v and %v, want no brake and an error", value, got, err)
		}
	}
}
