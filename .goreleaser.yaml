# The binaries, their archives, the krew manifest and the image's layers.
# .ci/release runs this, sets its variables and builds the rest: see docs/releasing.md.
version: 2
project_name: nodeclaim-doctor

snapshot:
  version_template: "{{ .Env.VERSION }}"

# Each target is a build of its own, so that $TARGETS can leave it out.
builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ not (contains .Env.TARGETS "linux/amd64") }}'
    main: ./cmd/nodeclaim-doctor
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    # With a fixed time and owner on every file, the same source gives the same archives and the same image.
    mod_timestamp: "946684800"
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ not (contains .Env.TARGETS "linux/arm64") }}'
  - <<: *build
    id: darwin-arm64
    targets: [darwin_arm64]
    skip: '{{ not (contains .Env.TARGETS "darwin/arm64") }}'
  - <<: *build
    id: windows-amd64
    targets: [windows_amd64]
    skip: '{{ not (contains .Env.TARGETS "windows/amd64") }}'

archives:
  - id: download
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides:
      - {goos: windows, formats: [zip]}
    builds_info: &program {owner: root, group: root, mode: 0755}
    files:
      - src: LICENSE
        info: &text {owner: root, group: root, mode: 0644, mtime: "2000-01-01T00:00:00Z"}
      - {src: CHANGELOG.md, info: *text}
  - id: layer
    ids: [linux-amd64, linux-arm64]
    name_template: "layer_{{ .Arch }}"
    builds_info: *program
    files:
      - {src: LICENSE, info: *text}
      - {src: bin/ca-certificates.crt, dst: etc/ssl/certs/ca-certificates.crt, info: *text}

# .ci/release writes the checksums, once it has made the other files.
checksum:
  disable: true

krews:
  - ids: [download]
    skip_upload: true
    repository: {owner: nodeclaim-doctor, name: krew-index}
    url_template: "{{ .Env.SOURCE }}/releases/download/v{{ .Version }}/{{ .ArtifactName }}"
    homepage: "{{ .Env.SOURCE }}"
    short_description: Say why a node never joined the cluster
    description: |
      Finds the root cause when the node of a Karpenter NodeClaim or a Cluster API
      Machine never joins, from the live machine or from saved logs. It also checks
      what would stop a node after a Kubernetes upgrade.
