EXTENSION = gputrace gputrace_cluster
version_of = $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(1).control)
EXTVERSION := $(call version_of,gputrace)
CLUSTER_VERSION := $(call version_of,gputrace_cluster)

MODULE_big = gputrace
OBJS = $(patsubst %.c,%.o,$(wildcard src/core/*/*.c src/pg/*/*.c))
DATA_built = build/gputrace--$(EXTVERSION).sql build/gputrace_cluster--$(CLUSTER_VERSION).sql
EXTRA_CLEAN = build/obj build/bin build/dist $(OBJS:.o=.d)

# Every step of a score is one IEEE operation: a fused multiply-add would change its bits.
EXACT_CFLAGS = -ffp-contract=off
WARNING_CFLAGS = -Wall -Wextra $(if $(WERROR),-Werror)

PG_CPPFLAGS = -Isrc -isystem $(includedir_server) -DGPUTRACE_VERSION='"$(EXTVERSION)"'
PG_CFLAGS = -std=gnu11 -fno-semantic-interposition $(EXACT_CFLAGS) $(WARNING_CFLAGS) -Wno-unused-parameter \
	-Wno-declaration-after-statement -MMD -MP $(SANITIZE)
SHLIB_LINK = -Wl,--version-script=src/pg/exports.map -lm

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
build/gputrace_cluster--$(CLUSTER_VERSION).sql: $(sort $(wildcard sql/cluster/*.sql))
$(DATA_built):
	@mkdir -p $(@D)
	cat $^ >$@

-include $(OBJS:.o=.d)

# Each part adds its own prerequisites to all, install and uninstall.
include $(wildcard packaging/*.mk src/*/*.mk test/*.mk test/*/*.mk)
