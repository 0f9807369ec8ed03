# libFuzzer programs, which scripts/fuzz builds and runs.
FUZZ_CC = clang
FUZZ_CFLAGS = -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION

build/fuzz/readers: test/fuzz/readers.c test/fuzz/span_checks.h $(CLI_READER_SOURCES) $(wildcard src/ingest/*/*.h)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROGRAM_CFLAGS) $(CLI_READER_CFLAGS) $(FUZZ_CFLAGS) -o $@ $(filter %.c,$^) $(CLI_READER_LIBS)

build/fuzz/requests: test/fuzz/requests.c test/fuzz/span_checks.h $(CLI_READER_SOURCES) \
	$(patsubst %,src/cli/receive/%.c,answer batch decode head http1 http2 intake metrics) \
	$(wildcard src/ingest/*/*.h src/cli/receive/*.h)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROGRAM_CFLAGS) $(CLI_READER_CFLAGS) $(LIBPQ_CFLAGS) $(FUZZ_CFLAGS) -o $@ $(filter %.c,$^) \
		$(CLI_READER_LIBS) $(CLI_RECEIVER_LIBS)

build/fuzz/requests build/obj/fuzz/requests.o: LIBPQ_CFLAGS = -isystem $(shell $(PG_CONFIG) --includedir)

$(addprefix build/fuzz/,chunks sketches profiles): build/fuzz/%: test/fuzz/%.c test/fuzz/input.h $(wildcard src/core/*/*.[ch])
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROGRAM_CFLAGS) $(FUZZ_CFLAGS) -o $@ $(filter %.c,$^) -lm

build/fuzz/sessions: test/fuzz/sessions.c $(wildcard test/fuzz/*.h) $(filter-out %/main.c,$(ENGINE_SOURCES)) $(SHADER_HEADER) \
	$(wildcard src/core/*/*.h src/engine/*/*.h src/engine/*/*/*.h)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(ENGINE_CFLAGS) $(FUZZ_CFLAGS) -DSHARED_HEADERS_DIGEST='"0"' -o $@ $(filter %.c,$^) $(ENGINE_LIBS)

# Compiled with the tests, so that the targets keep building and are linted.
build/obj/fuzz/%.o: test/fuzz/%.c
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) $(CLI_READER_CFLAGS) $(LIBPQ_CFLAGS) -c -o $@ $<

test-programs: $(patsubst test/%.c,build/obj/%.o,$(wildcard test/fuzz/*.c))
