package fleet

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/world"
)

// usage is the seconds of CPU that each process has taken so far.
type usage struct{ controller, apiServer float64 }

func readUsage(b *testing.B, w *world.World, doctor *world.Doctor) (used usage) {
	used.controller, _ = doctor.Metric(b.Context(), "process_cpu_seconds_total")
	page, err := api(b, w).Get().AbsPath("/metrics").DoRaw(b.Context())
	must(b, err)
	if found := regexp.MustCompile(`(?m)^process_cpu_seconds_total (\S+)`).FindSubmatch(page); found != nil {
		used.apiServer, err = strconv.ParseFloat(string(found[1]), 64)
		must(b, err)
	}
	return used
}

// collectGarbage keeps a measurement from paying for what the API server did before it.
func collectGarbage(b *testing.B, w *world.World) {
	must(b, api(b, w).Get().AbsPath("/debug/pprof/heap").Param("gc", "1").Do(b.Context()).Error())
}

// peakMiB is the most memory that a process has had resident. Only Linux tells.
func peakMiB(pid int) (float64, bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)
	if found == nil {
		return 0, false
	}
	kib, err := strconv.ParseFloat(string(found[1]), 64)
	return kib / 1024, err == nil
}
