# The main job, on the trace of an imagined MPI run, so that it needs no MPI.
RING_TRACE := $(BUILD)/examples/ring-trace
DEMO := $(BUILD)/demo

.PHONY: demo

$(RING_TRACE): $(call objects,share/examples/ring-trace.c)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

$(DEMO)/traces.otf2: $(RING_TRACE)
	rm -rf $(DEMO)
	$(RING_TRACE) $(DEMO)

# The build is silent here, so that its commands do not bury the results.
demo: export PATH := $(abspath $(BUILD))/bin:$(PATH)
demo:
	@echo 'Building into $(BUILD)/bin, which takes a few minutes the first time.'
	@$(MAKE) -s --no-print-directory all $(DEMO)/traces.otf2
	@echo
	trace2evt $(DEMO)/traces.otf2 -o $(DEMO)/run.evt
	evt-report $(DEMO)/run.evt -o $(DEMO)/report.html
	evt-metrics --top 5 $(DEMO)/run.evt
	@echo
	evt-report -f text $(DEMO)/run.evt

test-programs: $(RING_TRACE)
