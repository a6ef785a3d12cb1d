.PHONY: build test test-page lint-page docs lint bench

build:
	cargo build --release

test:
	cargo test

# The Tinyscript tests need Z3. If there is none, its makers' build is unpacked into the build folder.
ifeq ($(PIDL_Z3)$(shell command -v z3),)
test: export PIDL_Z3 = $(CURDIR)/target/z3/bin/z3
test: target/z3/bin/z3
endif

target/z3/bin/z3:
	python3 -m pip install --quiet --no-deps --only-binary :all: --target target/z3 'z3-solver>=4.12,<5'

# The comparison with Soufflé needs `souffle` on the PATH.
bench:
	cargo bench --bench interfaces --bench incremental --bench souffle

# Rewrites the page that is made from the rule files.
docs:
	PIDL_UPDATE_DOCS=1 cargo test --test all extension::reference

lint: lint-page
	cargo fmt --check
	cargo clippy --all-targets -- -D warnings

PAGE_TOOLS = tests/browser/node_modules/.bin
PAGE_SCRIPTS = src/report/html/assets/*.js tests/browser/*.js
CHROMIUM ?= $(shell command -v chromium)

$(PAGE_TOOLS): tests/browser/package-lock.json
	npm ci --prefix tests/browser --no-audit --no-fund
	touch $@

lint-page: $(PAGE_TOOLS)
	$(PAGE_TOOLS)/tsc -p tests/browser
	$(PAGE_TOOLS)/eslint -c tests/browser/eslint.config.js $(PAGE_SCRIPTS)
	$(PAGE_TOOLS)/prettier --check --print-width 120 $(PAGE_SCRIPTS)

# Without a Chromium, Playwright unpacks its own into the user's cache. The binary is that of `make test`.
test-page: $(PAGE_TOOLS)
	$(if $(CHROMIUM),,$(PAGE_TOOLS)/playwright-core install --only-shell chromium)
	cargo test --test all --no-run
	CHROMIUM='$(CHROMIUM)' node --test tests/browser/page.test.js
