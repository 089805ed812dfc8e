CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nodeclaim-doctor
export PATH := $(if $(KUBEBUILDER_ASSETS),$(KUBEBUILDER_ASSETS):)$(CACHE)/tools/bin:$(PATH)
export KUBELET_BINARIES ?= $(CACHE)/kubelets
# Everything compiles as a release does, so one build cache serves the tests and the release.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS 2>/dev/null)) -trimpath

SCENARIO ?= azure
VERSION ?= $(shell sed -n 's/^appVersion: //p' charts/nodeclaim-doctor/Chart.yaml)
PLATFORMS ?= linux/amd64,linux/arm64

# Targets share the tool cache.
.NOTPARALLEL:
.PHONY: help build test test-brake test-nodes race demo bench lint lint-workflows vet generate verify-generated image release-snapshot release-push

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' Makefile

# cli-runtime imports Go's plugin package, which with cgo stops the linker from dropping unused code.
build: ## Build bin/nodeclaim-doctor
	go build -tags kustomize_disable_go_plugin_support -o bin/nodeclaim-doctor ./cmd/nodeclaim-doctor

# -count=1, since Go's test cache does not see the chart, or the binary that a test builds.
test: ## Run every test, and shellcheck
	@bash .ci/tools cluster helm shellcheck promtool alertmanager containerd kubelets awks openssls
	@test "$$(uname)" != Linux || bash .ci/tools release
	@bash .ci/shellcheck
	@test "$$(uname)/$$(id -u)" = Linux/0 || echo "test/kubelet needs root on Linux, and will be skipped."
	go test -count=1 -timeout 40m -p 2 $$(go list ./... | grep -v -e /test/nodes$$ -e /test/brake$$)
	@$(MAKE) --no-print-directory test-brake test-nodes

# It runs apart from the other tests, since Karpenter keeps real time.
test-brake: ## Test the brake on all of Karpenter's controllers and a real kube-scheduler
	@bash .ci/tools cluster scheduler helm
	go test -count=1 -timeout 20m ./test/brake

# It runs apart from the other tests, since its nodes keep real time. -v shows each verdict, and the reason for a skip.
test-nodes: ## Diagnose whole nodes under real systemd, which needs root on Linux
	@if test "$$(uname)/$$(id -u)" = Linux/0; then bash .ci/tools cluster helm containerd kubelets node-image; \
	else echo "test/nodes needs root on Linux, and will be skipped."; fi
	go test -count=1 -timeout 20m -v ./test/nodes

race: ## Run the controller's own tests under the race detector, which needs a C compiler
	CGO_ENABLED=1 go test -race -short -timeout 30m ./controllers/...

demo: ## Diagnose a stuck node with no cloud account; SCENARIO=azure, managed-nap, cluster-api, aws or brake
	@bash .ci/tools cluster helm $(if $(filter brake,$(SCENARIO)),scheduler)
	go run ./test/demo -scenario $(SCENARIO)

bench: ## Run the benchmarks
	@bash .ci/tools cluster helm
	go test -run '^$$' -bench . -benchtime 1x -timeout 40m -p 1 ./test/bench/...
	go test -count=1 -v -run EightHourOutage ./controllers/internal/simulation -every-outage

# The cache is the checkout's own. A shared one replays findings under another checkout's paths,
# and once that is gone their nolint comments cannot be read.
lint: ## Run golangci-lint
	@bash .ci/tools golangci-lint
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" "$(CACHE)/tools/bin/golangci-lint" run --allow-serial-runners ./...

lint-workflows: ## Run actionlint on the GitHub workflows
	@bash .ci/tools actionlint shellcheck
	"$(CACHE)/tools/bin/actionlint" .github/workflows/*.yaml

vet: ## Run go vet
	go vet ./...

generate: ## Write the generated code, CRD, docs and config/
	@bash .ci/tools controller-gen helm
	bash .ci/generate

verify-generated: ## Fail if make generate would change a file
	@bash .ci/tools controller-gen helm
	bash .ci/generate --verify

image: ## Build the image IMAGE:VERSION for PLATFORMS with Docker; PUSH=true pushes it
	$(if $(IMAGE),,$(error set IMAGE to the repository, as in IMAGE=registry.example.com/nodeclaim-doctor))
	docker buildx build --platform $(PLATFORMS) --build-arg VERSION=$(VERSION) --tag $(IMAGE):$(VERSION) $(if $(filter true,$(PUSH)),--push) .

# The script reads its variables from the environment, where make puts those of its command line.
release-snapshot: ## Build every file of a release in bin/release, without Docker; takes IMAGE, VERSION, TARGETS and DIST
	bash .ci/release build

release-push: ## Push the image and the chart that release-snapshot built
	bash .ci/release push
