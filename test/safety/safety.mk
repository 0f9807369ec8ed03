# The libraries that inject faults. They come before a sanitizer's own, and so are built without it.
INJECT = build/bin/test/inject
INJECT_CFLAGS = $(filter-out $(SANITIZE),$(PROGRAM_CFLAGS)) -U_FORTIFY_SOURCE -shared -fPIC -fvisibility=hidden \
	-DREAL_LOADER='"$(abspath $(shell $(CC) -print-file-name=libvulkan.so.1))"'

test-programs: $(INJECT)/system.so $(INJECT)/libvulkan.so.1

$(INJECT)/system.so: test/safety/inject/system.c
$(INJECT)/libvulkan.so.1: test/safety/inject/vulkan.c test/safety/inject/disguise.c test/safety/inject/disguise.h
$(INJECT)/system.so $(INJECT)/libvulkan.so.1: test/safety/inject/plan.c test/safety/inject/plan.h
	@mkdir -p $(@D)
	$(CC) $(INJECT_CFLAGS) -o $@ $(filter %.c,$^) -ldl
