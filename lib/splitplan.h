/* splitplan's C API. docs/library.md has the details and examples. */

#ifndef SPLITPLAN_SPLITPLAN_H
#define SPLITPLAN_SPLITPLAN_H

#include <stddef.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif

#define SPLITPLAN_API __attribute__((visibility("default")))

/* Calls return 0 on success, 1 for a run-time failure, 2 for bad input and 3 if there is no usable GPU. */

typedef struct splitplan_op splitplan_op; /* NOLINT(modernize-use-using) */

/* Plans a problem for the thread's current GPU, or validates a saved plan against it; then compiles the kernels and
 * allocates their workspace. A problem with the key "store", the path of a tuning store, gets its tuned plan.
 * On failure *op is null. */
SPLITPLAN_API int splitplan_create(const char* problem_or_plan_json, splitplan_op** op);

/* Enqueues the op on a hipStream_t or cudaStream_t (null: the default stream). It does not allocate, compile or wait,
 * so a graph can capture it. Each pointer must be aligned to its element, and no output may overlap another buffer.
 * An op serves one stream at a time, and the GPU that it was created on must be current. */
SPLITPLAN_API int splitplan_run(splitplan_op* op, void* const* device_buffers, size_t count, void* stream);

/* The op's plan as JSON, which splitplan_create takes. If a store was named, its "choice" says where it came from.
 * The text lasts as long as the op. */
SPLITPLAN_API const char* splitplan_plan_json(const splitplan_op* op);

/* Destroy an op only after its work has ended and the graphs that hold it are gone. Null is allowed. */
SPLITPLAN_API void splitplan_destroy(splitplan_op* op);

/* Why this thread's last failed call failed; empty if none has. The text lasts until its next failure. */
SPLITPLAN_API const char* splitplan_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
