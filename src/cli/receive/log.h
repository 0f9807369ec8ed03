/*
 * The receiver's messages on standard error, from any thread. What clients can cause is printed at most once
 * in ten seconds for each topic, so that they cannot fill the log; the metrics count every case.
 */
#ifndef GPUTRACE_CLI_RECEIVE_LOG_H
#define GPUTRACE_CLI_RECEIVE_LOG_H

typedef enum Topic
{
	TOPIC_REFUSED_REQUEST,
	TOPIC_REJECTED_SPAN,
	TOPIC_OVERLOAD,
	TOPIC_CONNECTION,
	TOPIC_WRITING,
	TOPIC_UPKEEP,
	TOPIC_COUNT
} Topic;

void log_message(const char *level, const char *format, ...) __attribute__((format(printf, 2, 3)));
void log_warning(Topic topic, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
