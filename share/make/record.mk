# The recorder: one preloaded library for each family of MPI whose compiler is at hand, one for programs without
# MPI, and one that --io adds to either.
# Debian has a compiler for each; elsewhere, MPICC is taken for whichever family its mpi.h is.
MPICC ?= mpicc
family_of = $(shell command -v $(1) >/dev/null && printf '\043include <mpi.h>\n' | $(1) -E -dM -x c - | \
	sed -n 's/^.define OPEN_MPI .*/openmpi/p; s/^.define MPICH_VERSION .*/mpich/p')
MPICC_openmpi := $(shell command -v mpicc.openmpi)
MPICC_mpich := $(shell command -v mpicc.mpich)
ifneq ($(origin MPICC)$(MPICC_openmpi)$(MPICC_mpich),file$(or $(MPICC_openmpi)$(MPICC_mpich),none))
MPICC_$(call family_of,$(MPICC)) := $(MPICC)
endif

MPI_FAMILIES := $(strip $(foreach family,openmpi mpich,$(if $(MPICC_$(family)),$(family))))
RECORDER_LIBRARIES := $(patsubst %,$(BUILD)/lib/evtools/recorder-%.so,$(MPI_FAMILIES) none io)
RECORDER_CORE := $(call objects,$(wildcard lib/record/core/*.c)) $(BUILD)/lib/libevtcore.a
RECORDER_SOURCES := $(wildcard lib/record/mpi/*.c)
# See lib/record/core/guard.h.
GUARDED_LOCKS := -Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock
mpi_flags = $(patsubst -I%,-isystem %,$(filter $(2),$(shell $(MPICC_$(1)) -show)))

define recorder_rules
$(BUILD)/obj/$(1)/%.o: lib/record/mpi/%.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(call mpi_flags,$(1),-I%) -MMD -MP -c -o $$@ $$<

$(BUILD)/lib/evtools/recorder-$(1).so: $(RECORDER_SOURCES:lib/record/mpi/%.c=$(BUILD)/obj/$(1)/%.o) $(RECORDER_CORE)
	@mkdir -p $$(@D)
	$$(LINK) -shared $(GUARDED_LOCKS) -o $$@ $$^ $$(call mpi_flags,$(1),-L% -l% -Wl%) $$(LIBRARIES) -ldl

$(BUILD)/tests/$(1)/%: tests/mpi/%.c
	@mkdir -p $$(@D)
	$(MPICC_$(1)) $$(CFLAGS) -g -O0 -w -pthread -Ilib/record -o $$@ $$< -ldl

$(BUILD)/tests/$(1)/%: tests/mpi/%.cpp
	@mkdir -p $$(@D)
	$(subst mpicc,mpicxx,$(MPICC_$(1))) $$(CFLAGS) -g -O0 -Ilib/record -o $$@ $$< -ldl

$(BUILD)/tests/$(1)/%: tests/mpi/%.f90
	@mkdir -p $$(@D)
	$(subst mpicc,mpifort,$(MPICC_$(1))) $$(CFLAGS) -g -O0 -w -Ilib/record -J$$(@D) -o $$@ $$<

test-programs: $(patsubst tests/mpi/%,$(BUILD)/tests/$(1)/%,$(basename $(filter-out %.py,$(wildcard tests/mpi/*))))
endef
$(foreach family,$(MPI_FAMILIES),$(eval $(call recorder_rules,$(family))))

# The header of OMPT comes with LLVM's runtime, among headers that are only for clang, so it is searched last.
OMPT_HEADER ?= $(lastword $(wildcard /usr/lib*/clang/*/include/omp-tools.h /usr/lib/llvm-*/lib/clang/*/include/omp-tools.h))
OMPT_CPPFLAGS := $(if $(OMPT_HEADER),-idirafter $(dir $(OMPT_HEADER)))
$(BUILD)/obj/lib/record/core/openmp.o: EVT_CPPFLAGS += $(OMPT_CPPFLAGS)

$(BUILD)/lib/evtools/recorder-none.so: $(call objects,$(wildcard lib/record/plain/*.c)) $(RECORDER_CORE)
	@mkdir -p $(@D)
	$(LINK) -shared $(GUARDED_LOCKS) -o $@ $^ $(LIBRARIES) -ldl

$(BUILD)/lib/evtools/recorder-io.so: $(call objects,$(wildcard lib/record/io/*.c) lib/record/core/hidden.c)
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^ -ldl

$(BUILD)/tests/plain/%: tests/plain/%.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -g -O2 -fomit-frame-pointer -fopenmp -pthread -Ilib/record -o $@ $< -ldl

test-programs: $(patsubst %.c,$(BUILD)/%,$(wildcard tests/plain/*.c))

TIDY_CPPFLAGS = $(call mpi_flags,$(lastword $(MPI_FAMILIES)),-I%) -Ilib/record $(OMPT_CPPFLAGS)

.PHONY: recorder
all: recorder
recorder: $(RECORDER_LIBRARIES)
	@$(if $(MPI_FAMILIES),:,echo 'The MPI recorder is skipped: there is no mpicc.')
