# libFuzzer programs, which scripts/fuzz builds and runs.
FUZZ_CC = clang
FUZZ_CFLAGS = -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION

build/fuzz/readers: test/fuzz/readers.c $(CLI_READER_SOURCES) $(wildcard src/cli/*/*.h)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROGRAM_CFLAGS) $(FUZZ_CFLAGS) -o $@ $(filter %.c,$^) $(CLI_READER_LIBS)

build/fuzz/profiles: test/fuzz/profiles.c $(addprefix src/core/,profile.c sketch.c verdict.c explanation.c) \
	$(wildcard src/core/*.h)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROGRAM_CFLAGS) $(FUZZ_CFLAGS) -o $@ $(filter %.c,$^) -lm

# Compiled with the tests, so that the targets keep building and are linted.
build/obj/fuzz/%.o: test/fuzz/%.c
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -c -o $@ $<

test-programs: $(patsubst test/%.c,build/obj/%.o,$(wildcard test/fuzz/*.c))
