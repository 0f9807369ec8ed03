# What it takes to build for a PostgreSQL that was built on another system, as conda-forge's is.

# It names a compiler that need not be here, and a warning that GCC knows only from version 14.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = cc
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
endif

# Its headers may ask for one that glibc has dropped.
override CPPFLAGS += -idirafter packaging/include
