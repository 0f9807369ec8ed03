# The expected files hold UTF-8 text in bytewise order, whatever the server's own locale.
REGRESS_OPTS += --encoding=UTF8 --no-locale

# The programs that TAP files run. A folder of tests adds its own as prerequisites.
.PHONY: test-programs
test-programs:
