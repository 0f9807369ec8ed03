/* Lists the Vulkan devices once, and opens each the first time that it is wanted. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/executor/vulkan/device.h"
#include "engine/support/watchdog.h"

#define MAX_DEVICES 32

/* Of a second. */
#define MAX_RETRY_DOUBLINGS 6

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Retry listing;
static Device devices[MAX_DEVICES];
static uint32_t device_count;
static ErrorReport why_none = {ERROR_NO_DEVICE, "the Vulkan loader found no device"};
static _Atomic(Budget *) chosen_budget;

/* A shortage or a driver's error may pass: the next call tries again, and later ones ever more rarely. */
static void
put_off(Retry *retry)
{
	if (last_failure()->kind == ERROR_NO_DEVICE)
		retry->at_ms = INFINITY;
	else if (retry->failures > 0)
		retry->at_ms = clock_ms() + (1000 << MIN(retry->failures - 1, MAX_RETRY_DOUBLINGS));
	retry->failures++;
}

static void
list_devices(void)
{
	static VkInstance instance;
	VkPhysicalDevice found[MAX_DEVICES];
	uint32_t count = MAX_DEVICES;

	if (loader_open(&instance))
	{
		VkResult result = vk.EnumeratePhysicalDevices(instance, &count, found);

		if (result == VK_INCOMPLETE || vulkan_check(result, "vkEnumeratePhysicalDevices"))
		{
			for (device_count = 0; device_count < count; device_count++)
			{
				devices[device_count].physical = found[device_count];
				device_describe(&devices[device_count]);
			}
			listing.at_ms = INFINITY;
			return;
		}
	}
	why_none = *last_failure();
	put_off(&listing);
}

/* Takes the lock. */
static void
begin_looking(Watch *watch)
{
	pthread_mutex_lock(&lock);
	watch_begin(watch, DRIVER_OPEN_SECONDS);
	if (clock_ms() >= listing.at_ms)
		list_devices();
}

static void
end_looking(Watch *watch)
{
	watch_end(watch);
	pthread_mutex_unlock(&lock);
}

static bool
is_usable(Device *device)
{
	if (device->state != DEVICE_UNOPENED || clock_ms() < device->opening.at_ms)
		return device->state == DEVICE_OPEN;
	device->report.is_usable = device_open(device) && executor_self_test(&device->executor);
	if (device->report.is_usable)
	{
		device->state = DEVICE_OPEN;
		device->report.problem[0] = '\0';
	}
	else
	{
		memcpy(device->report.problem, last_failure()->message, sizeof(device->report.problem));
		engine_log("device \"%s\" is unusable: %s", device->report.name, device->report.problem);
		put_off(&device->opening);
	}
	return device->report.is_usable;
}

static bool
is_wanted(uint32_t number, const char *wanted)
{
	char *end;
	unsigned long wanted_number = strtoul(wanted, &end, 10);

	/* A longer number is part of a name, such as 4090. */
	if (end != wanted && *end == '\0' && wanted_number < MAX_DEVICES)
		return wanted_number == number;
	return strcasestr(devices[number].report.name, wanted) != NULL;
}

static Device *
find_device(const char *wanted, bool allows_software)
{
	static const VkPhysicalDeviceType preference[] = {
		VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
		VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER, VK_PHYSICAL_DEVICE_TYPE_CPU};
	const Device *unusable = NULL;

	for (size_t i = 0; i < LENGTH_OF(preference) - (allows_software ? 0 : 1); i++)
	{
		for (uint32_t number = 0; number < device_count; number++)
		{
			if (devices[number].type != preference[i] || !is_wanted(number, wanted))
				continue;
			if (is_usable(&devices[number]))
				return &devices[number];
			unusable = unusable ? unusable : &devices[number];
		}
	}
	if (unusable)
		failure_record(ERROR_NO_DEVICE, "device \"%s\" is unusable: %s", unusable->report.name,
					   unusable->report.problem);
	else if (device_count > 0)
		failure_record(ERROR_NO_DEVICE, "no device matches gputrace.device, which is \"%s\"", wanted);
	else
		failure_record(ERROR_NO_DEVICE, "%s", why_none.message);
	return NULL;
}

Executor *
vulkan_choose(const char *wanted, bool allows_software)
{
	Watch watch;

	begin_looking(&watch);

	Device *device = find_device(wanted, allows_software);

	end_looking(&watch);
	if (!device)
		return NULL;
	if (device->device_arena.budget != &host_budget)
		chosen_budget = device->device_arena.budget;
	return &device->executor;
}

bool
vulkan_report(Vector *reports)
{
	bool is_done = true;
	Watch watch;

	begin_looking(&watch);
	for (uint32_t number = 0; is_done && number < device_count; number++)
	{
		is_usable(&devices[number]);
		is_done = VECTOR_PUSH(reports, devices[number].report);
	}
	if (device_count == 0)
	{
		DeviceReport none = {.executor = EXECUTOR_VULKAN, .name = "Vulkan", .kind = "none"};

		memcpy(none.problem, why_none.message, sizeof(none.problem));
		is_done = VECTOR_PUSH(reports, none);
	}
	end_looking(&watch);
	return is_done;
}

Budget *
vulkan_budget(void)
{
	return chosen_budget;
}
