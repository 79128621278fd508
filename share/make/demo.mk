# The main job, on the trace of an imagined MPI run.
RING_TRACE := $(BUILD)/examples/ring-trace
DEMO := $(BUILD)/demo

.PHONY: demo

$(RING_TRACE): $(call objects,share/examples/ring-trace.c)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

$(DEMO)/traces.otf2: $(RING_TRACE)
	rm -rf $(DEMO)
	$(RING_TRACE) $(DEMO)

demo: export PATH := $(abspath $(BUILD))/bin:$(PATH)
demo: all $(DEMO)/traces.otf2
	trace2evt $(DEMO)/traces.otf2 | evt-match | evt-metrics --top 10
	trace2evt $(DEMO)/traces.otf2 | evt-match | evt-cct --top 12
	trace2evt $(DEMO)/traces.otf2 | evt-match | evt-comm

test-programs: $(RING_TRACE)
