/* splitplan's C API. docs/library.md has the details and examples. */

#ifndef SPLITPLAN_SPLITPLAN_H
#define SPLITPLAN_SPLITPLAN_H

#include <stddef.h> /* NOLINT(modernize-deprecated-headers) */
#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif

#define SPLITPLAN_API __attribute__((visibility("default")))

/* Calls return 0 on success, 1 for a run-time failure, 2 for bad input and 3 if there is no usable GPU. */

/* NOLINTBEGIN(modernize-use-using) */

typedef struct splitplan_op splitplan_op;

/* One operand of an op. Later versions may add members at the end. */
typedef struct splitplan_buffer {
    const char* name;
    const char* dtype; /* As in a problem: "bf16", "i64" and so on. */
    int is_output;
    int ndim;
    const int64_t* shape;
    const int64_t* strides; /* In elements. */
    size_t bytes;           /* From the first element to the end of the last. */
    size_t alignment;       /* The least that its address must have, in bytes. */
} splitplan_buffer;

/* DLPack's DLTensor. This header does not need DLPack's; include that first, and the compiler checks the type. */
#ifdef DLPACK_DLPACK_H_
typedef DLTensor splitplan_tensor;
#else
typedef void splitplan_tensor;
#endif

/* NOLINTEND(modernize-use-using) */

/* The library's version, such as "0.3.0". */
SPLITPLAN_API const char* splitplan_version(void);

/* Does what `splitplan plan` does, and so needs no GPU: it plans for the problem's "device", or validates a saved plan.
 * It takes the key "store" as splitplan_create does. On failure *plan_json is null. */
SPLITPLAN_API int splitplan_plan(const char* problem_or_plan_json, char** plan_json);

/* Frees the text from splitplan_plan. Null is allowed. */
SPLITPLAN_API void splitplan_free(char* plan_json);

/* Plans a problem for the thread's current GPU, or validates a saved plan against it; then compiles the kernels and
 * allocates their workspace. A problem with the key "store", the path of a tuning store, gets its tuned plan.
 * The key "backend" takes the place of SPLITPLAN_BACKEND. On failure *op is null. */
SPLITPLAN_API int splitplan_create(const char* problem_or_plan_json, splitplan_op** op);

/* The op's buffers, in the order in which a run takes them. Each lasts as long as the op; past the last comes null. */
SPLITPLAN_API size_t splitplan_buffer_count(const splitplan_op* op);
SPLITPLAN_API const splitplan_buffer* splitplan_buffer_at(const splitplan_op* op, size_t index);

/* Enqueues the op on a hipStream_t or cudaStream_t (null: the default stream). A graph can capture it. Each pointer
 * must be aligned to its element, and no output may overlap another buffer. The op's GPU must be current.
 *
 * Any threads may call it at once, on any streams. The op keeps a workspace for each stream: the first stream gets the
 * one from splitplan_create, and the first call on each further stream allocates another. No other call allocates or
 * waits. A graph keeps the workspace of the stream that captured it. */
SPLITPLAN_API int splitplan_run(splitplan_op* op, void* const* device_buffers, size_t count, void* stream);

/* splitplan_run on a leading size (rows, m or batch) from 1 up to the problem's, for an op with "variable_batch". */
SPLITPLAN_API int splitplan_run_batch(splitplan_op* op, size_t batch, void* const* device_buffers, size_t count,
                                      void* stream);

/* splitplan_run on an array of DLTensor. It refuses a tensor whose device, type, shape or strides are not its buffer's,
 * and the error starts with that buffer's name. Null strides mean C order. With "variable_batch", the first tensor
 * gives the batch. */
SPLITPLAN_API int splitplan_run_tensors(splitplan_op* op, const splitplan_tensor* tensors, size_t count, void* stream);

/* The size of a workspace for the op. It is 0 if the op needs none, and then the next two calls accept null. */
SPLITPLAN_API size_t splitplan_workspace_bytes(const splitplan_op* op);

/* Enqueues what makes device memory, aligned to 16 bytes, a workspace for the op. Call it before the first run, and
 * again whenever anything else has written to that memory: a run on unprepared memory can be wrong or never end. */
SPLITPLAN_API int splitplan_workspace_init(splitplan_op* op, void* workspace, size_t workspace_bytes, void* stream);

/* splitplan_run with a workspace of the caller's, which must overlap no buffer. It never allocates, locks or waits.
 * Calls that may overlap, on the host or on the GPU, need different workspaces. */
SPLITPLAN_API int splitplan_run_with_workspace(splitplan_op* op, void* const* device_buffers, size_t count,
                                               void* workspace, size_t workspace_bytes, void* stream);

/* The op's plan as JSON, which splitplan_create takes. If a store was named, its "choice" says where it came from.
 * The text lasts as long as the op. */
SPLITPLAN_API const char* splitplan_plan_json(const splitplan_op* op);

/* 1 if a graph has captured a run of the op, and so may still hold it; else 0. */
SPLITPLAN_API int splitplan_was_captured(const splitplan_op* op);

/* Destroy an op only after its work has ended and the graphs that hold it are gone. Null is allowed. */
SPLITPLAN_API void splitplan_destroy(splitplan_op* op);

/* Why this thread's last failed call failed; empty if none has. The text lasts until its next failure. */
SPLITPLAN_API const char* splitplan_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
