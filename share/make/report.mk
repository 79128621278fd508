# evt-report's style sheet and scripts are files of their own, which the build turns into lists of bytes.
REPORT_ASSETS := $(patsubst share/%,$(BUILD)/generated/%.inc,$(wildcard share/report/*))
GENERATED += $(REPORT_ASSETS)

$(BUILD)/generated/report/%.inc: share/report/%
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(call objects,lib/render/html/assets.c): $(REPORT_ASSETS)
