# Fuzzing; see tests/fuzz/README.md. `make fuzz [TARGETS="stream chrome"] [SECONDS=600]` needs clang.
SECONDS ?= 600
FUZZ_MAINS := $(addprefix tests/fuzz/,fuzzer.c replay.c seed.c)
FUZZ_HARNESS := $(call objects,$(filter-out $(FUZZ_MAINS),$(wildcard tests/fuzz/*.c)) tests/support/script.c tests/support/stored_blocks.c)
FUZZ_TOOLS := $(BUILD)/tests/fuzz/replay $(BUILD)/tests/fuzz/seed
FUZZ_SEEDS := $(BUILD)/fuzz/seeds
FUZZ_SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: fuzz fuzz-replay

$(FUZZ_TOOLS): $(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(FUZZ_HARNESS) $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $< $(FUZZ_HARNESS) $(ARCHIVE_GROUP) $(LIBRARIES)

$(BUILD)/fuzzer: $(call objects,tests/fuzz/fuzzer.c) $(FUZZ_HARNESS) $(ARCHIVES)
	$(LINK) -fsanitize=fuzzer -o $@ $< $(FUZZ_HARNESS) $(ARCHIVE_GROUP) $(LIBRARIES)

test-programs: $(FUZZ_TOOLS)

$(FUZZ_SEEDS): $(wildcard tests/*.bats) | test-programs
	rm -rf $@
	tests/fuzz/seeds.sh $(BUILD) $@

fuzz: $(FUZZ_SEEDS)
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_SANITIZERS) -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzer
	tests/fuzz/run $(BUILD)/fuzz $(SECONDS) $(TARGETS)

# The build is that of test-sanitized.
fuzz-replay: $(FUZZ_SEEDS)
	@$(MAKE) BUILD=$(BUILD)/address CFLAGS='$(FUZZ_SANITIZERS)' $(BUILD)/address/tests/fuzz/replay
	@$(BUILD)/address/tests/fuzz/replay $(wildcard tests/fuzz/inputs/*/*) $(FUZZ_SEEDS)/*/* >$(BUILD)/fuzz/replayed || \
		{ echo "The fault came from $$(tail -n 1 $(BUILD)/fuzz/replayed)"; exit 1; }
	@echo "$$(wc -l <$(BUILD)/fuzz/replayed) inputs replayed"
