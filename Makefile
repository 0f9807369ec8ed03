EXTENSION = gputrace gputrace_cluster
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" gputrace.control)

MODULE_big = gputrace
OBJS = $(patsubst %.c,%.o,$(wildcard src/core/*/*.c src/pg/*/*.c))
RELEASED = 0.1.0
DATA = $(wildcard sql/released/*.sql)
INSTALL_SCRIPTS = $(EXTENSION:%=build/%--$(EXTVERSION).sql)
UPDATE_SCRIPTS = $(EXTENSION:%=build/%--$(RELEASED)--$(EXTVERSION).sql)
DATA_built = $(INSTALL_SCRIPTS) $(UPDATE_SCRIPTS)
EXTRA_CLEAN = build/obj build/bin build/dist $(OBJS:.o=.d)

# Every step of a score is one IEEE operation: a fused multiply-add would change its bits.
EXACT_CFLAGS = -ffp-contract=off
WARNING_CFLAGS = -Wall -Wextra $(if $(WERROR),-Werror)

PG_CPPFLAGS = -Isrc -isystem $(includedir_server) -DGPUTRACE_VERSION='"$(EXTVERSION)"'
PG_CFLAGS = -std=gnu11 -fno-semantic-interposition $(EXACT_CFLAGS) $(WARNING_CFLAGS) -Wno-unused-parameter \
	-Wno-declaration-after-statement -MMD -MP $(SANITIZE)
SHLIB_LINK = -Wl,--version-script=src/pg/exports.map -Wl,--build-id -ldl -lm

# For the programs, which see none of the server's headers or flags.
PROGRAM_CFLAGS = -std=gnu11 -D_GNU_SOURCE -O2 -g -Isrc -DGPUTRACE_VERSION='"$(EXTVERSION)"' \
	$(EXACT_CFLAGS) $(WARNING_CFLAGS) -fstack-protector-strong $(SANITIZE)

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
# Nothing here gains from being inlined by the JIT, and bitcode would need the server's own clang.
override with_llvm = no
include $(PGXS)

build/gputrace--$(EXTVERSION).sql: $(sort $(wildcard sql/install/*.sql))
build/gputrace_cluster--$(EXTVERSION).sql: $(sort $(wildcard sql/cluster/*.sql))
$(INSTALL_SCRIPTS):
	@mkdir -p $(@D)
	cat $^ >$@

# An update runs the install files again, replacing each function and view in place, which keeps users' views and
# grants. A file that cannot be run twice has a stand-in of the same name under sql/update.
update_files = $(foreach file,$(sort $(wildcard sql/$(1)/*.sql)),$(or $(wildcard $(file:sql/%=sql/update/%)),$(file)))
build/gputrace--$(RELEASED)--$(EXTVERSION).sql: $(call update_files,install)
build/gputrace_cluster--$(RELEASED)--$(EXTVERSION).sql: $(call update_files,cluster)
$(UPDATE_SCRIPTS):
	@mkdir -p $(@D)
	sed -E 's/^CREATE (FUNCTION|VIEW|TRIGGER) /CREATE OR REPLACE \1 /' $^ >$@

# A backend and the engine work together only if they were built from the same declarations of what they exchange.
SHARED_HEADERS = $(sort $(wildcard src/core/*/*.h))
DIGEST_FLAG := -DSHARED_HEADERS_DIGEST='"$(shell cat $(SHARED_HEADERS) | sha256sum | cut -c 1-16)"'
src/pg/client/connection.o: $(SHARED_HEADERS)
src/pg/client/connection.o: override CPPFLAGS += $(DIGEST_FLAG)

-include $(OBJS:.o=.d)

# Each part adds its own prerequisites to all, install and uninstall.
include $(wildcard packaging/*.mk src/*/*.mk test/*.mk test/*/*.mk)
