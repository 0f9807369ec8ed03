#include "engine/executor/commands.h"

bool
mirror_reserve(Executor *executor, Mirror *mirror, size_t size)
{
	if (!buffer_reserve(executor->device, &mirror->device, size))
		return false;
	if (executor->shared != executor->device && !buffer_reserve(executor->staging, &mirror->staging, size))
		return false;
	mirror->host = mirror->staging ? mirror->staging->host : mirror->device->host;
	return true;
}

void
mirror_free(Mirror *mirror)
{
	buffer_free(&mirror->device);
	buffer_free(&mirror->staging);
	mirror->host = NULL;
}

static void
add(Commands *commands, Command command)
{
	if (!commands->has_failed && !VECTOR_PUSH(&commands->list, command))
		commands->has_failed = true;
}

void
commands_zero(Commands *commands, const Buffer *buffer, size_t size)
{
	if (size > 0)
		add(commands, (Command){.type = COMMAND_ZERO, .to = buffer, .size = size});
}

void
commands_copy(Commands *commands, const Buffer *to, const Buffer *from, size_t size)
{
	if (size > 0)
		add(commands, (Command){.type = COMMAND_COPY, .to = to, .from = from, .size = size});
}

void
commands_upload(Commands *commands, const Mirror *mirror, size_t size)
{
	if (mirror->staging)
		commands_copy(commands, mirror->device, mirror->staging, size);
}

void
commands_download(Commands *commands, const Mirror *mirror, size_t size)
{
	if (mirror->staging)
		commands_copy(commands, mirror->staging, mirror->device, size);
}

void
commands_pass(Commands *commands, Kernel kernel, const KernelArguments *arguments, uint32_t workgroups,
			  bool is_independent)
{
	if (workgroups > 0)
		add(commands, (Command){.type = COMMAND_PASS,
								.is_independent = is_independent,
								.kernel = kernel,
								.workgroups = workgroups,
								.arguments = *arguments});
}

bool
commands_run(Commands *commands)
{
	size_t count = commands->list.count;

	commands->list.count = 0;
	if (commands->has_failed)
		return false;
	return count == 0 || commands->executor->run(commands->executor, commands->list.items, count);
}

void
commands_free(Commands *commands)
{
	vector_free(&commands->list);
}

bool
mirror_upload(Executor *executor, const Mirror *mirror, size_t size)
{
	Commands commands = {.executor = executor};

	commands_upload(&commands, mirror, size);

	bool is_done = commands_run(&commands);

	commands_free(&commands);
	return is_done;
}
