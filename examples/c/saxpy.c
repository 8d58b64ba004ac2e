/* Launches a SPIR-V kernel 100 times through the C ABI, and checks the result.
 * docs/c-abi.md says how to build and run it.
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <oneapirs.h>

/* Makes a call, waiting and trying again for as long as it asks, and exits if it fails. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        oneapi_error_t *error;                                                                     \
        do error = (call);                                                                         \
        while (oneapi_retry(&error));                                                              \
        if (error) {                                                                               \
            fprintf(stderr, "%s\n", oneapi_error_message(error));                                  \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)

enum { LENGTH = 1000, STEPS = 100 };

/* The argument block may have any layout. The parameters say what lies where in it. */
struct arguments {
    oneapi_memory_t y, x;
    float a;
    uint64_t n;
};

static const oneapi_parameter_t PARAMETERS[] = {
    {ONEAPI_PARAMETER_MEMORY, offsetof(struct arguments, y), 0},
    {ONEAPI_PARAMETER_MEMORY, offsetof(struct arguments, x), 0},
    {ONEAPI_PARAMETER_VALUE, offsetof(struct arguments, a), sizeof(float)},
    {ONEAPI_PARAMETER_VALUE, offsetof(struct arguments, n), sizeof(uint64_t)},
};

static oneapi_kernel_t load_kernel(const char *path) {
    static char spirv[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    size_t size = fread(spirv, 1, sizeof spirv, file);
    fclose(file);

    oneapi_module_t module;
    oneapi_kernel_t kernel;
    size_t count = sizeof PARAMETERS / sizeof *PARAMETERS;
    CHECK(oneapi_module_create(0, spirv, size, &module));
    CHECK(oneapi_kernel_create(module, "saxpy", PARAMETERS, count, false, &kernel));
    CHECK(oneapi_module_destroy(module));
    return kernel;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s saxpy.spv\n", argv[0]);
        return EXIT_FAILURE;
    }
    oneapi_kernel_t saxpy = load_kernel(argv[1]);

    float host[LENGTH], zero = 0;
    for (int i = 0; i < LENGTH; i++) host[i] = (float)i;

    oneapi_stream_t stream;
    oneapi_progress_t progress = {{0}};
    struct arguments block = {.a = 0.5f, .n = LENGTH};
    uint32_t kind = ONEAPI_MEMORY_DEVICE;
    CHECK(oneapi_stream_create(0, ONEAPI_STREAM_IN_ORDER, ONEAPI_PRIORITY_NORMAL, &stream));
    CHECK(oneapi_memory_allocate(stream, kind, sizeof host, 4, &block.x, NULL, &progress));
    CHECK(oneapi_memory_allocate(stream, kind, sizeof host, 4, &block.y, NULL, &progress));
    CHECK(oneapi_memory_upload(stream, block.x, 0, host, sizeof host, &progress));
    CHECK(oneapi_memory_fill(stream, block.y, 0, &zero, sizeof zero, LENGTH));

    oneapi_extent_t range = {LENGTH, 1, 1};
    for (int step = 0; step < STEPS; step++)
        CHECK(oneapi_kernel_launch(stream, saxpy, NULL, &range, &block, sizeof block));
    CHECK(oneapi_memory_download(stream, host, block.y, 0, sizeof host, &progress));

    int right = 0;
    for (int i = 0; i < LENGTH; i++) right += host[i] == STEPS * block.a * (float)i;

    oneapi_device_info_t device;
    oneapi_stats_t stats;
    CHECK(oneapi_device_info(0, &device, sizeof device));
    CHECK(oneapi_stats(&stats, sizeof stats));
    printf("%s: %d of %d right, after %" PRIu64 " launches in %" PRIu64 " submissions\n",
           device.name, right, LENGTH, stats.launches, stats.submissions);

    /* This also frees the stream, the memory and the kernel. */
    oneapi_shutdown(UINT64_MAX);
    return right == LENGTH ? EXIT_SUCCESS : EXIT_FAILURE;
}
