# Tests: a program per file of tests/unit, helpers for the command tests in tests/tools, and the bats files.
UNIT_TESTS := $(patsubst tests/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst tests/%.c,$(BUILD)/tests/%,$(wildcard tests/tools/*.c))
TEST_SUPPORT := $(call objects,$(wildcard tests/support/*.c))

.PHONY: test test-programs bench test-sanitized test-threads test-mutants test-minimal test-optional

$(BUILD)/lib/libsupport.a: $(TEST_SUPPORT)
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

$(UNIT_TESTS) $(TEST_TOOLS): $(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/lib/libsupport.a $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES) -lcmocka

# Without CFLAGS: a sanitizer brings its own allocator, and the tests then do without this library.
$(BUILD)/tests/%.so: tests/preload/%.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(EVT_CFLAGS) -O2 -shared -o $@ $< -ldl

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(BUILD)/tests/faults.so $(BUILD)/tests/serial.so

test: test-programs
	BUILD=$(abspath $(BUILD)) CFLAGS='$(CFLAGS)' tests/run

bench: test-programs
	BUILD=$(abspath $(BUILD)) tests/bench/run

test-sanitized:
	@$(MAKE) BUILD=$(BUILD)/address CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' test

# Only the tests whose inputs are large enough to start threads.
test-threads:
	@$(MAKE) BUILD=$(BUILD)/thread CFLAGS='-O1 -g -fsanitize=thread' test-programs
	$(BUILD)/thread/tests/unit/driver
	$(BUILD)/thread/tests/unit/chapters
	BUILD=$(abspath $(BUILD))/thread CFLAGS=-fsanitize=thread bats --print-output-on-failure tests/threads.bats

# Lists the tests that pass although a program does nothing. It takes many minutes, so CI leaves it out.
test-mutants: test-programs
	BUILD=$(abspath $(BUILD)) tests/support/mutate.sh $(MUTANTS)

# Builds without any optional library, as on a cluster without root, and tests the code that differs there.
# Unoptimised, since compiling is most of its cost.
test-minimal:
	@$(MAKE) BUILD=$(BUILD)/minimal CFLAGS='-O0 -Werror' WITHOUT='$(OPTIONAL_PACKAGES)' test-optional

test-optional: $(PROGRAMS) $(BUILD)/tests/unit/input $(BUILD)/tests/tools/script2evt
	$(BUILD)/tests/unit/input
	BUILD=$(abspath $(BUILD)) bats --print-output-on-failure tests/packed.bats
