version: "2"
run:
  tests: true
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        controllers:
          files: ["**/controllers/**"]
          deny:
            - {pkg: github.com/Azure, desc: controllers reach clouds through an interface}
            - {pkg: github.com/aws/, desc: controllers reach clouds through an interface}
        oracle:
          files: ["**/simulation/oracle/**"]
          list-mode: strict
          allow: [$gostd]
        apis:
          files: ["**/pkg/apis/**", "!$test"]
          deny:
            - {pkg: github.com/nodeclaim-doctor, desc: the API imports nothing of ours}
        evidence:
          files: ["**/pkg/evidence/**", "**/pkg/kubelet/**"]
          deny:
            - {pkg: github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose, desc: data flows one way}
            - {pkg: github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud, desc: data flows one way}
        rules:
          files: ["**/pkg/diagnose/**"]
          deny:
            - {pkg: k8s.io/client-go, desc: rules do no I/O}
            - {pkg: sigs.k8s.io/controller-runtime, desc: rules do no I/O}
            - {pkg: github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud, desc: rules do no I/O}
        clouds:
          files: ["**/pkg/cloud/**"]
          deny:
            - {pkg: github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/diagnose, desc: collectors know no rules}
formatters:
  enable: [gofmt]
