package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/kubelet"
)

const maxAnswer = 4 << 20

// flagzLine matches a line of /flagz, whose separator kubelet picks at random.
var flagzLine = regexp.MustCompile(`^([a-z][a-z0-9_-]*)(?:: |[:= ])(.*)$`)

// askKubelet fills in a node's config and flags, through the API server's proxy.
func (r *reader) askKubelet(ctx context.Context, node *Node) error {
	get := func(path string) *rest.Request {
		return r.raw.Get().AbsPath("/api/v1/nodes/" + node.Name + "/proxy/" + path)
	}
	config, err := readAnswer(ctx, get("configz"))
	if err != nil {
		return fmt.Errorf("reading /configz of node %s: %w", node.Name, err)
	}
	var answer struct {
		Config map[string]json.RawMessage `json:"kubeletconfig"`
	}
	if json.Unmarshal([]byte(config), &answer) != nil || answer.Config == nil {
		return fmt.Errorf("/configz of node %s holds no kubelet configuration", node.Name)
	}
	name := "node/" + node.Name
	node.Settings = kubelet.Scan(name, strings.Split(config, "\n"))

	flagz, flagzErr := readAnswer(ctx, get("flagz").SetHeader("Accept", "text/plain"))
	flags := map[string]string{}
	for line := range strings.SplitSeq(flagz, "\n") {
		if m := flagzLine.FindStringSubmatch(line); m != nil && m[1] != "kubelet" { // The first line is a title.
			flags[m[1]] = m[2]
		}
	}
	if len(flags) > 0 {
		node.Settings = append(node.Settings, kubelet.ScanFlags(name, flags)...)
		return nil
	}
	// Kubelet logs a notice for each deprecated flag, and a flag is deprecated before it is removed.
	// Without log queries, this answers with a list of files.
	log, _ := readAnswer(ctx, get("logs/").Param("query", "kubelet").Param("boot", "0").Param("pattern", "Flag --|FLAG: --"))
	notices := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool {
		return !strings.Contains(line, "Flag --") && !strings.Contains(line, "FLAG: --")
	})
	if node.Settings = append(node.Settings, kubelet.Scan(name, notices)...); len(notices) == 0 {
		if flagzErr == nil {
			flagzErr = io.EOF
		}
		node.FlagsUnseen = fmt.Sprintf("kubelet serves neither /flagz (%v) nor its start-up log; "+
			"turn on the ComponentFlagz gate, or check the node's flag files", flagzErr)
	}
	return nil
}

func readAnswer(ctx context.Context, request *rest.Request) (string, error) {
	body, err := request.Stream(ctx)
	if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, maxAnswer+1))
	if err != nil {
		return "", err
	} else if len(text) > maxAnswer {
		return "", errors.New("the answer is larger than 4 MiB")
	}
	return string(text), nil
}
