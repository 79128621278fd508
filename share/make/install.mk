# Installing, and the source and Debian packages. Programs find each other and the recorder relative to
# themselves, so an installed tree can be moved.
LIBDIR ?= $(PREFIX)/lib
ROOT = $(DESTDIR)$(PREFIX)
DOCUMENTS = $(ROOT)/share/doc/evtools
BASH_COMPLETIONS = $(ROOT)/share/bash-completion/completions
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
NAMES := $(notdir $(PROGRAMS))
MANUAL := $(wildcard man/*.[1-9])
manual_path = $(ROOT)/share/man/man$(subst .,,$(suffix $(1)))/$(notdir $(1))
# Programs find a shared library outside the system's folders only if they are told where.
RUN_PATH = $(if $(filter /usr,$(PREFIX)),,-Wl$(comma)-rpath$(comma)$(LIBDIR))
fill_in = sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@RUN_PATH@|$(RUN_PATH)|; s|@VERSION@|$(VERSION)|; s|@PROGRAMS@|$(NAMES)|' $(1) | \
	install -D -m 644 /dev/stdin "$(2)"
# Once installed, the README lies beside the other pages. The manual lies elsewhere, so a link to it becomes its name.
INSTALLED_LINKS := s,\]\(share/doc/,](,g; s,\[([^]]*)\]\((\.\./)*man/[^)]*\),\1,g

PACKAGE := evtools-$(VERSION)
DISTRIBUTED := .clang-format .clang-tidy CHANGELOG.md LICENSE Makefile README.md cmd formats lib man share tests

.PHONY: install uninstall dist deb

install: all
	install -D -t "$(ROOT)/bin" $(PROGRAMS)
	$(if $(RECORDER_LIBRARIES),install -D -m 644 -t "$(ROOT)/lib/evtools" $(RECORDER_LIBRARIES))
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(LIBEVT)
	ln -sf $(LIBEVT_SONAME) "$(DESTDIR)$(LIBDIR)/libevt.so"
	$(call fill_in,share/packaging/evt.pc.in,$(DESTDIR)$(LIBDIR)/pkgconfig/evt.pc)
	@$(foreach header,$(LIBEVT_HEADERS),install -D -m 644 lib/$(header) "$(ROOT)/include/evtools/$(header)" &&) :
	install -m 644 $(wildcard lib/record/evt_marks.*) "$(ROOT)/include/evtools"
	@$(foreach page,$(MANUAL),install -D -m 644 $(page) "$(call manual_path,$(page))" &&) :
	install -D -m 644 -t "$(DOCUMENTS)" README.md CHANGELOG.md
	cp -R share/doc/. share/examples "$(DOCUMENTS)"
	find "$(DOCUMENTS)" -name '*.md' -exec sed -E -i '$(INSTALLED_LINKS)' {} +
	$(call fill_in,share/completions/evtools.bash,$(BASH_COMPLETIONS)/evtools)
	@$(foreach name,$(NAMES),ln -sf evtools "$(BASH_COMPLETIONS)/$(name)" &&) :
	$(call fill_in,share/completions/evtools.zsh,$(DESTDIR)$(ZSH_COMPLETIONS)/_evtools)

uninstall:
	@rm -f $(foreach name,$(NAMES),"$(ROOT)/bin/$(name)" "$(BASH_COMPLETIONS)/$(name)") \
		$(foreach page,$(MANUAL),"$(call manual_path,$(page))")
	rm -f $(foreach name,libevt.a libevt.so $(LIBEVT_SONAME) pkgconfig/evt.pc,"$(DESTDIR)$(LIBDIR)/$(name)")
	rm -f "$(BASH_COMPLETIONS)/evtools" \
		"$(DESTDIR)$(ZSH_COMPLETIONS)/_evtools"
	rm -rf "$(ROOT)/lib/evtools" "$(ROOT)/include/evtools" "$(DOCUMENTS)"

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/$(PACKAGE).tar.gz --owner 0 --group 0 --sort name --transform 's|^|$(PACKAGE)/|S' $(DISTRIBUTED)

# Leaves $(BUILD)/evtools_$(VERSION)_ARCHITECTURE.deb.
deb: dist
	rm -rf $(BUILD)/$(PACKAGE)
	tar -xzf $(BUILD)/$(PACKAGE).tar.gz -C $(BUILD)
	cp -R share/packaging/debian $(BUILD)/$(PACKAGE)
	$(call fill_in,share/packaging/debian/changelog,$(BUILD)/$(PACKAGE)/debian/changelog)
	cd $(BUILD)/$(PACKAGE) && env -u MAKEFLAGS -u MAKELEVEL -u BUILD dpkg-buildpackage --build=binary --no-sign
