.PHONY: build test docs lint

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

# Rewrites the page that is made from the rule files.
docs:
	PIDL_UPDATE_DOCS=1 cargo test --test all extension::reference

lint:
	cargo fmt --check
	cargo clippy --all-targets -- -D warnings
