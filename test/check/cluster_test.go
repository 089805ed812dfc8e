package check

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/test/internal/cluster"
)

// openCRD accepts any object of a kind.
func openCRD(group, version, kind, plural string, scope apiextensionsv1.ResourceScope) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: scope, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}

// kubelets holds what the stand-in kubelets answer, by node and path.
var kubelets = map[string]string{
	"azure/proxy/configz": `{"kubeletconfig":{"maxPods":110}}`,
	"azure/proxy/flagz":   "\nkubelet flagz\nWarning: not for machines.\n\ncloud-config \npod-infra-container-image pause:3.6\n",
	"own/proxy/configz":   `{"kubeletconfig":{"featureGates":{"InPlacePodVerticalScaling":false}}}`,
	"own/proxy/flagz":     "feature-gates: InPlacePodVerticalScaling=false\npod-infra-container-image: pause:3.6\nregister-schedulable: true\n",
	"logs/proxy/configz":  `{"kubeletconfig":{}}`,
	"logs/proxy/logs/":    deprecationLog,
	"quiet/proxy/configz": `{"kubeletconfig":{}}`,
	"quiet/proxy/logs/":   `<pre><a href="syslog">syslog</a></pre>`,
}

// withKubelets returns a kubeconfig for a proxy that answers for the kubelets, and passes all else on to the API server.
// The API server itself refuses to reach a kubelet on loopback.
func withKubelets(t *testing.T, c *cluster.Cluster) string {
	target, err := url.Parse(c.Config.Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(c.Config)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("check sent %s %s", r.Method, r.URL)
		}
		path := strings.TrimPrefix(r.URL.Path, "/api/v1/nodes/")
		switch answer, ok := kubelets[path]; {
		case !strings.Contains(path, "/proxy/") || r.Header.Get("Impersonate-User") != "":
			proxy.ServeHTTP(w, r)
		case ok:
			fmt.Fprint(w, answer)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return writeKubeconfig(t, server.URL)
}

func writeKubeconfig(t *testing.T, server string) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(path, fmt.Appendf(nil,
		"{kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server), 0o600))
	return path
}

func node(name, label string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}}\n", name, label)
}

func TestCluster(t *testing.T) {
	c, err := cluster.Start(cluster.Options{Karpenter: true, CRDs: []*apiextensionsv1.CustomResourceDefinition{
		openCRD("karpenter.k8s.aws", "v1", "EC2NodeClass", "ec2nodeclasses", apiextensionsv1.ClusterScoped),
		openCRD("bootstrap.cluster.x-k8s.io", "v1beta2", "KubeadmConfigTemplate", "kubeadmconfigtemplates", apiextensionsv1.NamespaceScoped),
	}})
	must(t, err)
	t.Cleanup(func() { must(t, c.Stop()) })
	kubeconfig := withKubelets(t, c)

	kubectl := func(t *testing.T, verb string, objects []string) {
		path := filepath.Join(t.TempDir(), "objects.yaml")
		must(t, os.WriteFile(path, []byte("---\n"+strings.Join(objects, "---\n")), 0o600))
		_, err := c.Kubectl(verb, "-f", path)
		must(t, err)
	}
	// at returns the place that kubectl get -o yaml gives a text, outside the annotation that repeats the object.
	at := func(t *testing.T, object, text string) string {
		parts := strings.Split(object, "/")
		args := []string{"get", "-oyaml", parts[0], parts[len(parts)-1]}
		if len(parts) == 3 {
			args = append(args, "-n", parts[1])
		}
		printed, err := c.Kubectl(args...)
		must(t, err)
		return fmt.Sprintf("%s:%d", object, 1+strings.Count(printed[:strings.LastIndex(printed, text)], "\n"))
	}
	scenario := func(name string, objects []string, body func(t *testing.T, check func(version string, args ...string) result)) {
		t.Run(name, func(t *testing.T) {
			if objects != nil {
				kubectl(t, "apply", objects)
				defer kubectl(t, "delete", objects)
			}
			body(t, func(version string, args ...string) result {
				return run(t, nil, append(args, "--cluster", "--kubeconfig", kubeconfig, "--kubernetes-version", version, "-ojson")...)
			})
		})
	}
	type checker = func(string, ...string) result
	zonal := nodePool("azure", "AKSNodeClass", "topology.kubernetes.io/zone")
	azureNode := node("azure", "karpenter.sh/nodepool: azure")
	const deployment = "deployment/kube-system/karpenter"

	scenario("empty", nil, func(t *testing.T, check checker) { check("1.35").expect(t, 3, "gap the cluster") })
	scenario("old provider", []string{zonal, azureNode, provider("1.7.2", "aksscriptless")}, func(t *testing.T, check checker) {
		check("1.35").expect(t, 1, "breaks "+at(t, deployment, "image: ")+" karpenter-provider-azure 1.35")
		check("1.34").expect(t, 0)
	})
	// Today's node has the flag, and the next one will not.
	scenario("fixed provider", []string{zonal, azureNode, provider("1.10.0", "")}, func(t *testing.T, check checker) {
		check("1.35").expect(t, 0)
		check("1.35", "--as=nobody").expect(t, 3, "gap nodepools.karpenter.sh", "gap ec2nodeclasses.karpenter.k8s.aws",
			"gap kubeadmconfigtemplates.bootstrap.cluster.x-k8s.io", "gap Karpenter's version", "gap nodes")
	})
	scenario("provider without zones", []string{zonal, provider("0.7.5", "")}, func(t *testing.T, check checker) {
		check("1.32").expect(t, 1, "breaks "+at(t, "nodepool/azure", "key: ")+" topology.kubernetes.io/zone")
	})
	scenario("managed provider", []string{nodePool("azure", "AKSNodeClass", "karpenter.azure.com/zone")}, func(t *testing.T, check checker) {
		check("1.35").expect(t, 1, "breaks "+at(t, "nodepool/azure", "key: ")+" karpenter.azure.com/zone", "gap the Azure provider's version")
	})
	scenario("templates", []string{nodeClass("AL2", callsScript), kubeadmTemplate}, func(t *testing.T, check checker) {
		check("1.35").expect(t, 1, "breaks "+at(t, "ec2nodeclass/default", "/etc/eks")+" default",
			"breaks "+at(t, "kubeadmconfigtemplate/default/workers", "name: cloud-config")+" --cloud-config 1.34",
			"warning "+at(t, "ec2nodeclass/default", "id: ami")+" default 1.33")
	})
	oldOnAWS := strings.ReplaceAll(provider("1.0.0", ""), "registry.example/aks", "public.ecr.aws")
	scenario("old Karpenter on AWS", []string{nodeClass("Custom", callsScript), oldOnAWS}, func(t *testing.T, check checker) {
		check("1.32").expect(t, 1, "breaks "+at(t, "ec2nodeclass/default", "userData")+" default")
	})
	scenario("kubelets", []string{
		node("own", ""), node("logs", "karpenter.sh/nodepool: a"), node("quiet", "karpenter.sh/nodepool: b"),
		node("dead", "karpenter.sh/nodepool: b"), node("gone", "karpenter.sh/nodepool: c"), nodePool("idle", "EC2NodeClass", "team"),
	}, func(t *testing.T, check checker) {
		check("1.35").expect(t, 1, "breaks node/logs:0 --pod-infra-container-image 1.35",
			"breaks node/own:0 InPlacePodVerticalScaling", "breaks node/own:0 --pod-infra-container-image 1.35",
			"gap the kubelets of NodePool c", "gap the kubelets of NodePool idle", "gap the flags of node/quiet (NodePool b)")
	})
	scenario("flag that the image writes", []string{node("logs", "eks.amazonaws.com/nodegroup: a")}, func(t *testing.T, check checker) {
		check("1.35").expect(t, 0, "warning node/logs:0 --pod-infra-container-image 1.35")
	})
	// This comes last, since the CRD makes the cluster one on Azure.
	class := aksNodeClass("kubelet: {cpuManagerPolicy: banana}")
	crd, err := yaml.Marshal(openCRD("karpenter.azure.com", "v1beta1", "AKSNodeClass", "aksnodeclasses", apiextensionsv1.ClusterScoped))
	must(t, err)
	kubectl(t, "apply", []string{"apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" + string(crd)})
	_, err = c.Kubectl("wait", "--for=condition=Established", "crd/aksnodeclasses.karpenter.azure.com")
	must(t, err)
	scenario("AKSNodeClass", []string{class, provider("1.10.0", "")}, func(t *testing.T, check checker) {
		check("1.35").expect(t, 1, "breaks "+at(t, "aksnodeclass/default", "cpuManagerPolicy")+" cpuManagerPolicy")
	})
}

func TestClusterThatRefusesUs(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	r := run(t, nil, "--cluster", "--kubeconfig", writeKubeconfig(t, server.URL), "--kubernetes-version=1.35")
	if r.code != 2 || !strings.Contains(r.stderr, server.URL) || !strings.Contains(r.stderr, "credentials") {
		t.Errorf("got %+v, want exit code 2 and an error that names the server and the cause", r)
	}
}
