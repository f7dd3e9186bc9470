// splitplan._native: the C API for the package in python/. It uses only the stable ABI, so one build serves every
// CPython from 3.10 on.

#include <Python.h>

#include "lib/api/dlpack.hpp"
#include "splitplan/splitplan.h"

#include <array>
#include <memory>
#include <span>
#include <vector>

namespace {

namespace dlpack = splitplan::dlpack;

using Reference = std::unique_ptr<PyObject, decltype(&Py_DecRef)>;

constexpr const char* op_capsule = "splitplan.op";

PyObject* no_gpu_error = nullptr;
PyObject* exchange_api_name = nullptr;

PyObject* raise_status(int status) {
    PyObject* const type = status == 2 ? PyExc_ValueError : status == 3 ? no_gpu_error : PyExc_RuntimeError;
    return PyErr_Format(type, "%s", splitplan_last_error());
}

/// Compiling takes a while, the emulator runs a kernel to its end, and a launch waits if the GPU's queue is full.
template <class Call>
int without_gil(Call call) {
    PyThreadState* const state = PyEval_SaveThread();
    const int status = call();
    PyEval_RestoreThread(state);
    return status;
}

splitplan_op* op_in(PyObject* capsule) { return static_cast<splitplan_op*>(PyCapsule_GetPointer(capsule, op_capsule)); }

/// Python cannot see the graphs that hold an op, so one that was captured stays until the process ends.
void release_op(PyObject* capsule) {
    if (splitplan_op* const op = op_in(capsule); splitplan_was_captured(op) == 0) {
        splitplan_destroy(op);
    }
}

/// A tuple of what `item` makes of each index.
template <class Item>
PyObject* tuple_of(std::size_t count, Item item) {
    Reference tuple(PyTuple_New(static_cast<Py_ssize_t>(count)), Py_DecRef);
    for (std::size_t index = 0; tuple && index < count; ++index) {
        PyObject* const value = item(index);
        if (value == nullptr) {
            return nullptr;
        }
        PyTuple_SetItem(tuple.get(), static_cast<Py_ssize_t>(index), value);
    }
    return tuple.release();
}

PyObject* describe(const splitplan_buffer& buffer) {
    const auto sizes = [&](const std::int64_t* values) {
        return tuple_of(buffer.ndim, [&](std::size_t axis) { return PyLong_FromLongLong(values[axis]); });
    };
    return Py_BuildValue("ssNNN", buffer.name, buffer.dtype, sizes(buffer.shape), sizes(buffer.strides),
                         PyBool_FromLong(buffer.is_output));
}

/// Null if the tensor's framework has none that serves.
const dlpack::ExchangeApi* exchange_api_of(PyObject* tensor) {
    const Reference capsule(PyObject_GetAttr(reinterpret_cast<PyObject*>(Py_TYPE(tensor)), exchange_api_name),
                            Py_DecRef);
    const auto* api = static_cast<const dlpack::ExchangeApi*>(
        capsule ? PyCapsule_GetPointer(capsule.get(), "dlpack_exchange_api") : nullptr);
    while (api != nullptr && api->version.major != dlpack::major_version) {
        api = api->older;
    }
    return api != nullptr && api->borrow != nullptr ? api : nullptr;
}

PyObject* enqueue(splitplan_op* op, std::span<const DLTensor> tensors, void* stream) {
    const int status = without_gil([&] { return splitplan_run_tensors(op, tensors.data(), tensors.size(), stream); });
    return status == 0 ? Py_NewRef(Py_True) : raise_status(status);
}

/// The arguments of both kinds of run: the op, a tuple, and a stream's handle or None.
struct RunArguments {
    splitplan_op* op = nullptr;
    PyObject* items = nullptr;
    bool has_stream = false;
    void* stream = nullptr;

    bool parse(PyObject* arguments) {
        PyObject* capsule = nullptr;
        PyObject* handle = nullptr;
        if (PyArg_ParseTuple(arguments, "OO!O", &capsule, &PyTuple_Type, &items, &handle) == 0) {
            return false;
        }
        has_stream = handle != Py_None;
        if (has_stream && PyLong_Check(handle) == 0) {
            PyErr_SetString(PyExc_TypeError, "stream: it is no int; pass its handle, such as stream.cuda_stream");
            return false;
        }
        stream = has_stream ? PyLong_AsVoidPtr(handle) : nullptr;
        op = op_in(capsule);
        return PyErr_Occurred() == nullptr;
    }
};

/// Returns False, with nothing run, unless DLPack's C exchange API serves every tensor. `__dlpack__` then deals with
/// them, or says why it cannot.
PyObject* run(PyObject* /*module*/, PyObject* arguments) {
    RunArguments call;
    if (!call.parse(arguments)) {
        return nullptr;
    }
    std::vector<DLTensor> tensors(PyTuple_Size(call.items));
    for (std::size_t at = 0; at < tensors.size(); ++at) {
        PyObject* const item = PyTuple_GetItem(call.items, static_cast<Py_ssize_t>(at));
        const dlpack::ExchangeApi* const api = exchange_api_of(item);
        // PyTorch conjugates lazily, and only its `__dlpack__` notices.
        if (api == nullptr || api->borrow(item, &tensors[at]) != 0 || tensors[at].dtype.code == kDLComplex) {
            PyErr_Clear();
            return Py_NewRef(Py_False);
        }
        const DLDevice device = tensors[at].device;
        if (at == 0 && !call.has_stream && device.device_type != kDLCPU &&
            api->current_stream(device.device_type, device.device_id, &call.stream) != 0) {
            return nullptr;
        }
    }
    return enqueue(call.op, tensors, call.stream);
}

/// It only borrows the tensor: the capsule still frees it.
const DLTensor* tensor_in(PyObject* capsule, const splitplan_buffer* buffer) {
    if (PyCapsule_IsValid(capsule, "dltensor") != 0) {
        return &static_cast<const DLManagedTensor*>(PyCapsule_GetPointer(capsule, "dltensor"))->dl_tensor;
    }
    const auto* const managed =
        static_cast<const dlpack::VersionedTensor*>(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
    const char* fault = nullptr;
    if (managed == nullptr || managed->version.major != dlpack::major_version) {
        fault = "its __dlpack__ gave no tensor of DLPack 1; pass another kind of tensor";
    } else if ((managed->flags & dlpack::padded) != 0) {
        fault = "each of its values has a byte of its own; pack them";
    } else if (buffer != nullptr && buffer->is_output != 0 &&
               (managed->flags & (dlpack::read_only | dlpack::copied)) != 0) {
        fault = "it is read-only; pass a tensor that the op may write to";
    } else {
        return &managed->tensor;
    }
    PyErr_Format(PyExc_ValueError, "%s: %s", buffer != nullptr ? buffer->name : "buffers", fault);
    return nullptr;
}

PyObject* run_capsules(PyObject* /*module*/, PyObject* arguments) {
    RunArguments call;
    if (!call.parse(arguments)) {
        return nullptr;
    }
    std::vector<DLTensor> tensors(PyTuple_Size(call.items));
    for (std::size_t at = 0; at < tensors.size(); ++at) {
        const DLTensor* const tensor =
            tensor_in(PyTuple_GetItem(call.items, static_cast<Py_ssize_t>(at)), splitplan_buffer_at(call.op, at));
        if (tensor == nullptr) {
            return nullptr;
        }
        tensors[at] = *tensor;
    }
    return enqueue(call.op, tensors, call.stream);
}

PyObject* plan(PyObject* /*module*/, PyObject* problem) {
    const char* const text = PyUnicode_AsUTF8AndSize(problem, nullptr);
    if (text == nullptr) {
        return nullptr;
    }
    char* plan_json = nullptr;
    const int status = without_gil([&] { return splitplan_plan(text, &plan_json); });
    const std::unique_ptr<char, decltype(&splitplan_free)> owner(plan_json, splitplan_free);
    return status == 0 ? PyUnicode_FromString(plan_json) : raise_status(status);
}

PyObject* create(PyObject* /*module*/, PyObject* problem) {
    const char* const text = PyUnicode_AsUTF8AndSize(problem, nullptr);
    if (text == nullptr) {
        return nullptr;
    }
    splitplan_op* op = nullptr;
    if (const int status = without_gil([&] { return splitplan_create(text, &op); }); status != 0) {
        return raise_status(status);
    }
    const auto buffer = [&](std::size_t index) { return describe(*splitplan_buffer_at(op, index)); };
    return Py_BuildValue("NsN", PyCapsule_New(op, op_capsule, release_op), splitplan_plan_json(op),
                         tuple_of(splitplan_buffer_count(op), buffer));
}

std::array<PyMethodDef, 5> methods{{{"plan", plan, METH_O, nullptr},
                                    {"create", create, METH_O, nullptr},
                                    {"run", run, METH_VARARGS, nullptr},
                                    {"run_capsules", run_capsules, METH_VARARGS, nullptr},
                                    {}}};

PyModuleDef definition{PyModuleDef_HEAD_INIT, "splitplan._native", nullptr, -1, methods.data()};

} // namespace

PyMODINIT_FUNC PyInit__native() { // NOLINT(*-identifier-naming, *-reserved-identifier): Python fixes the name.
    Reference module(PyModule_Create(&definition), Py_DecRef);
    exchange_api_name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
    no_gpu_error = PyErr_NewExceptionWithDoc("splitplan.NoGpuError", "There is no usable GPU, or no compiler for it.",
                                             PyExc_RuntimeError, nullptr);
    const bool made = module && exchange_api_name != nullptr &&
                      PyModule_AddObjectRef(module.get(), "NoGpuError", no_gpu_error) == 0 &&
                      PyModule_AddStringConstant(module.get(), "version", splitplan_version()) == 0;
    return made ? module.release() : nullptr;
}
