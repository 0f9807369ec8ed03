#include "cli/load/read_options.h"

#include "ingest/csv/csv_header.h"
#include "ingest/input/encoding.h"

static bool
set_column(const Option *option, void *headers, const char *value, Failure *failure)
{
	const char *equals = strchr(value, '=');
	int field = equals != NULL ? text_position_in((Text){value, (size_t) (equals - value)}, FIELD_NAMES) : -1;

	if (field < 0)
	{
		failure_set_cause(failure, "--%s takes %s, not \"%s\"", option->name, option->value_name, value);
		return fail_hint(failure, "NAME is one of %s.", FIELD_NAMES);
	}
	((const char **) headers)[field] = equals + 1;
	return true;
}

static bool
set_encoding(const Option *option, void *field, const char *value, Failure *failure)
{
	if (encoding_is_known(value))
		return option_set_string(option, field, value, failure);
	failure_set_cause(failure, "unknown encoding \"%s\"", value);
	return fail_hint(failure, "\"iconv -l\" lists the names.");
}

OptionGroup
read_option_group(ReadOptions *options)
{
	static const Option table[] = {
		{"service", 0, "NAME", "the service of every span, in place of the file's",
		 offsetof(ReadOptions, service), option_set_string},
		{"no-attributes", 0, NULL, "leave attributes out, which is faster",
		 offsetof(ReadOptions, no_attributes), option_set_flag},
		{"encoding", 0, "NAME", "of text with no byte-order mark (default: UTF-8)",
		 offsetof(ReadOptions, encoding), set_encoding},
		{"column", 0, "NAME=HEADER", "CSV: which column is the operation, duration, ...",
		 offsetof(ReadOptions, headers), set_column},
		{"duration-unit", 0, DURATION_UNIT_NAMES, "CSV: the unit of durations",
		 offsetof(ReadOptions, duration_unit), option_set_choice},
		{"time-unit", 0, TIME_UNIT_NAMES, "CSV: the unit of times written as numbers",
		 offsetof(ReadOptions, time_unit), option_set_choice},
		{"date-order", 0, DATE_ORDER_NAMES, "CSV: how to read 01/02/2026", offsetof(ReadOptions, date_order),
		 option_set_choice},
		{"decimal-mark", 0, DECIMAL_MARK_NAMES, "CSV: how to read 1,234", offsetof(ReadOptions, decimal_mark),
		 option_set_choice},
		{0},
	};

	return (OptionGroup){"Reading files", table, options};
}
