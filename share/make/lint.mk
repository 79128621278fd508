# Static checks of all code, tests included. `make tidy FILES="a.c b.c"` checks a few files.
C_FILES := $(sort $(shell find cmd formats lib share tests -name '*.[ch]'))
SHELL_FILES := $(wildcard .ci/run tests/run tests/*.bash tests/*.bats tests/*/run tests/*/*.sh share/*/*.sh share/*/*/*.sh share/*/*.bash)
FILES ?= $(filter %.c,$(C_FILES))

.PHONY: lint format check-format check-shell check-manual check-imports check-warnings tidy

lint: check-format check-shell check-manual check-imports check-warnings tidy

format:
	clang-format -i $(C_FILES)

check-format:
	@clang-format --dry-run -Werror $(C_FILES)

check-shell:
	@shellcheck -x $(SHELL_FILES)

check-manual:
	@mandoc -Tlint -Wwarning $(wildcard man/*.[1-9])

# forbid FOLDER, LAYERS: no file of the folder includes a header of those layers.
forbid = ! grep -rnE '^\#include "($(2))/' $(1)

check-imports:
	@$(call forbid,lib/base,spill|evt|engine|render|analysis|cli|formats|record|batch)
	@$(call forbid,lib/spill,evt|engine|render|analysis|cli|formats|record|batch)
	@$(call forbid,lib/evt,engine|render|analysis|cli|formats|record|batch)
	@$(call forbid,lib/engine lib/render,analysis|cli|formats|record|batch)
	@$(call forbid,lib/engine,render)
	@$(call forbid,lib/analysis lib/record formats,cli|batch)
	@$(call forbid,lib/analysis lib/record lib/cli,formats)
	@$(call forbid,lib/record formats,render)
	@$(call forbid,lib/batch,cli)
	@$(call forbid,lib/analysis lib/cli lib/batch formats,record)
	@$(call forbid,lib/cli,batch)
	@$(call forbid,lib/browser,cli|formats|record|batch)
	@$(call forbid,lib formats --exclude-dir=browser,browser)

check-warnings:
	@$(MAKE) -s BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror' all

# Bounds the analyser's search in each function, which keeps the whole tree to two minutes.
ANALYSER_LIMIT := -Xclang -analyzer-config -Xclang max-nodes=8000

tidy: $(addprefix tidy/,$(FILES))

.SECONDEXPANSION:
tidy/%: % | $$(GENERATED)
	@clang-tidy --quiet $< -- $(EVT_CPPFLAGS) $(TIDY_CPPFLAGS) -std=c11 $(WARNINGS) $(ANALYSER_LIMIT) 2>&1 | \
		{ ! grep -v 'warnings\? generated\.$$'; }
