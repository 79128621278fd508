# The recorder: one preloaded library for each family of MPI whose compiler is at hand.
# Debian has a compiler for each; elsewhere, MPICC is taken for whichever family its mpi.h is.
MPICC ?= mpicc
family_of = $(shell command -v $(1) >/dev/null && printf '\043include <mpi.h>\n' | $(1) -E -dM -x c - | \
	sed -n 's/^.define OPEN_MPI .*/openmpi/p; s/^.define MPICH_VERSION .*/mpich/p')
MPICC_openmpi := $(shell command -v mpicc.openmpi)
MPICC_mpich := $(shell command -v mpicc.mpich)
ifneq ($(origin MPICC)$(MPICC_openmpi)$(MPICC_mpich),file$(or $(MPICC_openmpi)$(MPICC_mpich),none))
MPICC_$(call family_of,$(MPICC)) := $(MPICC)
endif

MPI_FAMILIES := $(foreach family,openmpi mpich,$(if $(MPICC_$(family)),$(family)))
RECORDER_LIBRARIES := $(MPI_FAMILIES:%=$(BUILD)/lib/evtools/recorder-%.so)
RECORDER_SOURCES := $(wildcard lib/record/mpi/*.c)
# See lib/record/mpi/guard.h.
GUARDED_LOCKS := -Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock
mpi_flags = $(patsubst -I%,-isystem %,$(filter $(2),$(shell $(MPICC_$(1)) -show)))

define recorder_rules
$(BUILD)/obj/$(1)/%.o: lib/record/mpi/%.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(call mpi_flags,$(1),-I%) -MMD -MP -c -o $$@ $$<

$(BUILD)/lib/evtools/recorder-$(1).so: $(RECORDER_SOURCES:lib/record/mpi/%.c=$(BUILD)/obj/$(1)/%.o) $(BUILD)/lib/libevt.a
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
	$(subst mpicc,mpifort,$(MPICC_$(1))) $$(CFLAGS) -g -O0 -w -o $$@ $$<

test-programs: $(patsubst tests/mpi/%,$(BUILD)/tests/$(1)/%,$(basename $(wildcard tests/mpi/*)))
endef
$(foreach family,$(MPI_FAMILIES),$(eval $(call recorder_rules,$(family))))

TIDY_CPPFLAGS = $(call mpi_flags,$(lastword $(MPI_FAMILIES)),-I%) -Ilib/record

.PHONY: recorder
all: recorder
recorder: $(RECORDER_LIBRARIES)
	@$(if $^,:,echo 'The MPI recorder is skipped: there is no mpicc.')
