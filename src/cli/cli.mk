# gputrace, the command-line client.
CLI_READER_SOURCES = $(wildcard src/ingest/*/*.c)
CLI_READER_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))
CLI_READER_LIBS = -lglib-2.0 -lyajl -lprotobuf-nanopb -lcsv -lzstd -lz -lxxhash
CLI_RECEIVER_LIBS = -levent_core -levent_pthreads -levent_openssl -lhttp_parser -lnghttp2 -lssl -lcrypto
CLI_SOURCES = $(CLI_READER_SOURCES) $(wildcard src/cli/*.c src/cli/*/*.c)
CLI_OBJECTS = $(CLI_SOURCES:src/%.c=build/obj/%.o)
CLI_MANDIR = $(shell $(PG_CONFIG) --mandir)/man1

# src/ingest does not see PostgreSQL's include folder, where conda's headers would hide the system's.
build/obj/cli/%.o: LIBPQ_CFLAGS = -isystem $(shell $(PG_CONFIG) --includedir)

$(CLI_OBJECTS): build/obj/%.o: src/%.c
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) $(CLI_READER_CFLAGS) $(LIBPQ_CFLAGS) -MMD -MP -c -o $@ $<

build/bin/gputrace: $(CLI_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -o $@ $^ -L$(libdir) $(rpath) -lpq -lcurl -lm $(CLI_READER_LIBS) \
		$(CLI_RECEIVER_LIBS)

$(filter build/obj/cli/%,$(CLI_OBJECTS)): src/cli/render/page.css $(wildcard src/cli/*/queries/*.sql)
-include $(CLI_OBJECTS:.o=.d)

.PHONY: install-cli uninstall-cli
all: build/bin/gputrace
install: install-cli
uninstall: uninstall-cli

install-cli: build/bin/gputrace
	$(MKDIR_P) '$(DESTDIR)$(bindir)' '$(DESTDIR)$(CLI_MANDIR)'
	$(INSTALL_PROGRAM) build/bin/gputrace '$(DESTDIR)$(bindir)/gputrace'
	$(INSTALL_DATA) src/cli/gputrace.1 '$(DESTDIR)$(CLI_MANDIR)/gputrace.1'

uninstall-cli:
	rm -f '$(DESTDIR)$(bindir)/gputrace' '$(DESTDIR)$(CLI_MANDIR)/gputrace.1'
