SHELL := /bin/bash
.SHELLFLAGS := -eo pipefail -c
.NOTPARALLEL:

# packaging/install-deps links a usable Go into $(TOOLS), whatever sudo did to PATH.
TOOLS := $(CURDIR)/bin/tools
export PATH := $(TOOLS):$(PATH):/usr/sbin:/sbin
export GOTOOLCHAIN := auto

GOLANGCI_LINT := bin/tools/golangci-lint-v2.15.0
GOTESTSUM := bin/tools/gotestsum-v1.13.0
NFPM := bin/tools/nfpm-v2.43.0
PROMTOOL := bin/tools/promtool

# The packages whose tests run under the race detector.
RACE := /(engine|internal/agent)(/|$$)

.PHONY: build package go deps demo test lint acceptance bare bench

build: go
	packaging/build-binary bin/plumbline

package: go $(NFPM)
	rm -f dist/plumbline_*.deb
	packaging/build-package dist

# The sealed lab cannot fetch what the package's tests need.
acceptance: $(NFPM) $(PROMTOOL)

go:
	@packaging/install-deps go

deps:
	@packaging/install-deps test

demo: build
	@packaging/install-deps run
	examples/demo.sh

test: deps $(GOTESTSUM)
	packaging/run-tests -timeout 30m -race $$(go list ./... | grep -E '$(RACE)')
	packaging/run-tests -timeout 45m $$(go list ./... | grep -vE '$(RACE)')

lint: go $(GOLANGCI_LINT)
	go vet ./...
	go vet -tags acceptance,bench,man ./...
	golangci-lint run

acceptance: deps $(GOTESTSUM)
	packaging/fetch-debian13 swans cloud
	packaging/run-acceptance '$(ONLY)'

# What a new user does, in a fresh Debian 12 and 13. BARE chooses less: see the script.
bare:
	packaging/try-bare $(BARE)

bench: deps
	packaging/fetch-debian13 neutron
	PLUMBLINE_LAB=required go test -count=1 -timeout 3h -p 1 -tags bench -v -run '^TestBench' ./...

# Each of these files records the version of the tool that lies beside it.
$(GOLANGCI_LINT): MODULE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
$(GOTESTSUM): MODULE := gotest.tools/gotestsum
$(NFPM): MODULE := github.com/goreleaser/nfpm/v2/cmd/nfpm
$(GOLANGCI_LINT) $(GOTESTSUM) $(NFPM): | go
	GOBIN='$(TOOLS)' go install $(MODULE)@$(lastword $(subst -, ,$@))
	@touch $@

$(PROMTOOL):
	packaging/fetch-promtool $@
