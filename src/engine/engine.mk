# gputrace-engine, with its shaders compiled in. It lies beside the extension's library, which starts it.

GLSLC ?= glslc
ENGINE = build/bin/gputrace-engine
ENGINE_SOURCES = $(wildcard src/core/*/*.c src/engine/*/*.c src/engine/*/*/*.c)
ENGINE_OBJECTS = $(ENGINE_SOURCES:src/%.c=build/obj/engine/%.o)
ENGINE_LIBS = -pthread -lgmp -ldl -lm
SHADERS = $(wildcard shaders/*.comp)
SHARED_WITH_SHADERS = src/core/base/columns.h src/core/analysis/formulas.h src/core/analysis/terms.h $(wildcard src/core/protocol/*.h)
SHADER_HEADER = build/obj/shaders/shaders.h
ENGINE_CFLAGS = $(PROGRAM_CFLAGS) -pthread -I$(dir $(SHADER_HEADER))

all: $(ENGINE)

$(ENGINE): $(ENGINE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(ENGINE_CFLAGS) $^ $(ENGINE_LIBS) -o $@

build/obj/engine/%.o: src/%.c
	@mkdir -p $(@D)
	$(CC) $(ENGINE_CFLAGS) -MMD -MP -c $< -o $@

# No trap is ever enabled, and without saying so the compiler will not turn conditions into vector blends.
build/obj/engine/engine/executor/cpu/%.o: ENGINE_CFLAGS += -O3 -fno-trapping-math
build/obj/engine/engine/support/connection.o: $(SHARED_HEADERS)
build/obj/engine/engine/support/connection.o: ENGINE_CFLAGS += $(DIGEST_FLAG)
build/obj/engine/engine/executor/vulkan/pipelines.o: $(SHADER_HEADER)

build/obj/shaders/%.spirv: shaders/%.comp $(wildcard shaders/*.glsl) $(SHARED_WITH_SHADERS)
	@mkdir -p $(@D)
	$(GLSLC) --target-env=vulkan1.2 -O -Werror -Isrc -mfmt=c $< -o $@

$(SHADER_HEADER): $(SHADERS:shaders/%.comp=build/obj/shaders/%.spirv)
	for file in $(notdir $^); do \
		printf 'static const uint32_t %s_spirv[] =\n#include "%s"\n;\n' "$${file%.spirv}" "$$file"; \
	done >$@

install: install-engine
install-engine: $(ENGINE)
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_PROGRAM) $(ENGINE) '$(DESTDIR)$(pkglibdir)/'

uninstall: uninstall-engine
uninstall-engine:
	rm -f '$(DESTDIR)$(pkglibdir)/gputrace-engine'

.PHONY: install-engine uninstall-engine

-include $(ENGINE_OBJECTS:.o=.d)
