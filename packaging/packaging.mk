# What a release consists of. Both land in build/dist.

.PHONY: deb dist

deb: all
	+PG_CONFIG='$(PG_CONFIG)' packaging/build-deb $(EXTVERSION) build/dist

# The last commit, so that no stray file is published.
dist:
	@mkdir -p build/dist
	git archive --prefix=gputrace-$(EXTVERSION)/ --output=build/dist/gputrace-$(EXTVERSION).zip HEAD

# Debian's libpq is where the loader looks anyway, and its policy forbids a search path in a program.
ifneq ($(filter /usr/lib/%-linux-gnu,$(libdir)),)
rpath =
endif
