LIBPQ_TESTS = $(patsubst test/libpq/%.t,build/bin/test/%,$(wildcard test/libpq/*.t))

test-programs: $(LIBPQ_TESTS)

$(LIBPQ_TESTS): build/bin/test/%: test/libpq/%.c test/libpq/harness.c test/libpq/harness.h
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -isystem $(includedir) -o $@ $(filter %.c,$^) $(LDFLAGS) -L$(libdir) -lpq
