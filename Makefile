# Builds and installs the command, the provider and the C library on Linux. See docs/install.md.

PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
LIBDIR = $(PREFIX)/lib
INCLUDEDIR = $(PREFIX)/include
DATADIR = $(PREFIX)/share
ZSHDIR = $(DATADIR)/zsh/site-functions

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
NM ?= nm
OBJCOPY ?= objcopy
MAINTAINER ?= ringless

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
SONAME := libringless.so.$(firstword $(subst ., ,$(VERSION)))
RELEASE := $(CARGO_TARGET_DIR)/release
BUILD := $(CARGO_TARGET_DIR)/dist
SOURCES := Cargo.toml Cargo.lock $(shell find crates -type f)

.PHONY: all install uninstall deb header
.DELETE_ON_ERROR:

all: $(addprefix $(BUILD)/,libringless.a ringless.1 ringless.bash ringless.fish ringless.zsh)

# Cargo runs only after a change, so that `sudo make install` needs no Rust of its own.
$(BUILD)/compiled: $(SOURCES) $(RELEASE)/ringless
	$(CARGO) build --release --locked --workspace --target-dir '$(CARGO_TARGET_DIR)' $(CARGO_FLAGS)
	mkdir -p '$(BUILD)'
	touch '$@'

$(RELEASE)/ringless:

# Cargo's archive exposes all of Rust's runtime and AWS-LC, which could clash with a program's own.
# So link it into one object, keeping only what the shared library exports.
$(BUILD)/libringless.a: $(BUILD)/compiled
	$(LD) -r --gc-sections --force-group-allocation --strip-debug -o '$(BUILD)/ringless.o' \
		$$($(NM) -D --defined-only '$(RELEASE)/libringless_c.so' | sed 's/.* /-u /') \
		'$(RELEASE)/libringless_c.a'
	$(OBJCOPY) --wildcard --keep-global-symbol='ringless_*' --remove-section='.llvm*' \
		'$(BUILD)/ringless.o'
	$(AR) rcs '$@' '$(BUILD)/ringless.o'

$(BUILD)/ringless.1: $(BUILD)/compiled
	'$(RELEASE)/ringless' man >'$@'

$(addprefix $(BUILD)/ringless.,bash fish zsh): $(BUILD)/ringless.%: $(BUILD)/compiled
	'$(RELEASE)/ringless' completions $* >'$@'

# Calls $(1) with the mode, source and destination of each installed file.
define each_file
	$(call $(1),755,$(RELEASE)/ringless,$(BINDIR)/ringless)
	$(call $(1),644,$(RELEASE)/libringless_provider.so,$(PREFIX)/lib/ossl-modules/ringless.so)
	$(call $(1),644,$(RELEASE)/libringless_c.so,$(LIBDIR)/$(SONAME))
	$(call $(1),644,$(BUILD)/libringless.a,$(LIBDIR)/libringless.a)
	$(call $(1),644,packaging/ringless.pc.in,$(LIBDIR)/pkgconfig/ringless.pc)
	$(call $(1),644,crates/ringless-c/include/ringless.h,$(INCLUDEDIR)/ringless.h)
	$(call $(1),644,$(BUILD)/ringless.1,$(DATADIR)/man/man1/ringless.1)
	$(call $(1),644,packaging/ringless-tunnel.service,$(DATADIR)/doc/ringless/examples/ringless-tunnel.service)
	$(call $(1),644,$(BUILD)/ringless.bash,$(DATADIR)/bash-completion/completions/ringless)
	$(call $(1),644,$(BUILD)/ringless.fish,$(DATADIR)/fish/vendor_completions.d/ringless.fish)
	$(call $(1),644,$(BUILD)/ringless.zsh,$(ZSHDIR)/_ringless)
endef
copy = install -D -m $(1) '$(2)' '$(DESTDIR)$(3)'
remove = rm -f '$(DESTDIR)$(3)'

# The pkg-config file gets its paths last, since they may differ from those of the build.
install: all
	$(call each_file,copy)
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libringless.so'
	{ printf '%s=%s\n' prefix '$(PREFIX)' libdir '$(LIBDIR)' includedir '$(INCLUDEDIR)' \
		version $(VERSION) | sed 's/[ #]/\\&/g'; cat packaging/ringless.pc.in; } \
		>'$(DESTDIR)$(LIBDIR)/pkgconfig/ringless.pc'

uninstall:
	$(call each_file,remove)
	rm -f '$(DESTDIR)$(LIBDIR)/libringless.so'

deb: all
	rm -rf '$(BUILD)/deb'
	$(MAKE) install DESTDIR='$(BUILD)/deb' PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	packaging/make-deb '$(BUILD)/deb' $(VERSION) '$(MAINTAINER)' '$(BUILD)'

# HEADER_FLAGS=--verify fails on a difference.
header:
	cbindgen --quiet $(HEADER_FLAGS) --config crates/ringless-c/cbindgen.toml \
		--output crates/ringless-c/include/ringless.h crates/ringless-c/src/lib.rs
