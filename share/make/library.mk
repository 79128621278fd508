# libevt, the public library: lib/evt/public and whatever that needs of the programs' own archive.
LIBEVT_SONAME := libevt.so.0
LIBEVT := $(BUILD)/lib/libevt.a $(BUILD)/lib/$(LIBEVT_SONAME)
LIBEVT_HEADERS := evt.h evt/definitions.h evt/record.h

all: $(LIBEVT)

# One object, in which only the functions of evt.h stay global. So no name of a user's can replace one of ours.
$(BUILD)/obj/libevt.o: $(call objects,$(wildcard lib/evt/public/*.c)) $(BUILD)/lib/libevtcore.a
	$(CC) -r -nostdlib -Wl,--gc-sections -Wl,--gc-keep-exported -o $@ $^
	objcopy --localize-hidden $@

$(BUILD)/lib/libevt.a: $(BUILD)/obj/libevt.o
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/lib/$(LIBEVT_SONAME): $(BUILD)/obj/libevt.o
	$(LINK) -shared -Wl,-soname,$(LIBEVT_SONAME) -o $@ $^ $(LIBRARIES)
