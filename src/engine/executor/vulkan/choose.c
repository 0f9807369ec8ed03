/* Lists the Vulkan devices once, and opens each the first time that it is wanted. */
#include "engine/executor/vulkan/vulkan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/executor/vulkan/device.h"
#include "engine/executor/vulkan/self_test.h"
#include "engine/support/watchdog.h"

#define MAX_DEVICES 32

/* The wait before another try starts at a second, and doubles up to 64. */
#define MAX_RETRY_DOUBLINGS 6

/* When something that failed is next tried. It starts as all zeroes, which means at once. */
typedef struct Retry
{
	unsigned failures;
	double at_ms; /* INFINITY for never */
} Retry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Retry listing;
static Device devices[MAX_DEVICES];
static Retry openings[MAX_DEVICES];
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
				Device *device = &devices[device_count];

				if (!hardware_describe(found[device_count], &device->hardware, &device->report))
					openings[device_count].at_ms = INFINITY;
			}
			listing.at_ms = INFINITY;
			return;
		}
	}
	why_none = *last_failure();
	put_off(&listing);
}

/* Takes the lock, has the watchdog time the driver, and lists the devices if that is yet to do. */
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

/* Opens and tests the device, if it is time to try. Returns whether it is usable. */
static bool
make_usable(uint32_t number)
{
	Device *device = &devices[number];

	if (device->report.is_usable || clock_ms() < openings[number].at_ms)
		return device->report.is_usable;
	device->report.is_usable = device_open(device) && executor_self_test(&device->executor);
	if (device->report.is_usable)
		device->report.problem[0] = '\0';
	else
	{
		memcpy(device->report.problem, last_failure()->message, sizeof(device->report.problem));
		engine_log("device \"%s\" is unusable: %s", device->report.name, device->report.problem);
		put_off(&openings[number]);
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

/* An integrated GPU shares the processor's memory and need not be faster, so it is used only when asked for.
 */
static bool
is_allowed(VkPhysicalDeviceType type, const char *wanted, bool is_required)
{
	if (type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)
		return is_required || wanted[0] != '\0';
	return is_required || type != VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static Device *
find_device(const char *wanted, bool is_required)
{
	static const VkPhysicalDeviceType preference[] = {
		VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
		VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER, VK_PHYSICAL_DEVICE_TYPE_CPU};
	const Device *unusable = NULL;

	for (size_t i = 0; i < LENGTH_OF(preference); i++)
	{
		if (!is_allowed(preference[i], wanted, is_required))
			continue;
		for (uint32_t number = 0; number < device_count; number++)
		{
			if (devices[number].hardware.type != preference[i] || !is_wanted(number, wanted))
				continue;
			if (make_usable(number))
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
vulkan_choose(const char *wanted, bool is_required)
{
	Watch watch;

	begin_looking(&watch);

	Device *device = find_device(wanted, is_required);

	end_looking(&watch);
	if (!device)
		return NULL;
	if (device->executor.device->budget != &host_budget)
		chosen_budget = device->executor.device->budget;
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
		make_usable(number);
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
