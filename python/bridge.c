// The extension module tlc._bridge loads the Go library and calls it without the GIL.
//
// It knows nothing of tensors: an array is an object that gives the address of its first element.
// The library is not linked in, because a forked child must load a copy of its own.

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

enum {
    // How long a request runs between two looks at Python's signals.
    SIGNAL_PERIOD_MS = 20,
    // How many arrays a call can list without allocating.
    FEW_ARRAYS = 8,
};

// The functions of native/export.go. All are NULL until the library is loaded in this process.
static struct library {
    bool (*run)(int64_t plan, void **memory, size_t count);
    uintptr_t (*start)(const char *name, const char *request, void **memory, size_t count);
    char *(*wait)(uintptr_t task, int milliseconds);
    void (*cancel)(uintptr_t task);
} go;

// Memory faults.
//
// Go turns a fault, as when a mapped file has shrunk, into an error, but only if its handler gets the
// signal. faulthandler and DataLoader workers install handlers that end the process. So Go's
// handler is put back for as long as any call that could fault is under way. The GIL guards this state.

static struct sigaction go_handler, displaced_bus, displaced_segv;
static int calls_under_way;
static bool displaced;

static void lend_fault_signals(void) {
    calls_under_way++;
    if (calls_under_way > 1) {
        return;
    }
    // Whoever takes one of the two signals takes both, so most calls need only this system call.
    sigaction(SIGBUS, &go_handler, &displaced_bus);
    displaced = displaced_bus.sa_sigaction != go_handler.sa_sigaction;
    if (displaced) {
        sigaction(SIGSEGV, &go_handler, &displaced_segv);
    }
}

static void return_fault_signals(void) {
    calls_under_way--;
    if (calls_under_way == 0 && displaced) {
        sigaction(SIGBUS, &displaced_bus, NULL);
        sigaction(SIGSEGV, &displaced_segv, NULL);
    }
}

// A child has the library's memory but none of its threads, so it must never call it.
static void forget_library(void) {
    go = (struct library){0};
    if (calls_under_way > 0) {
        calls_under_way = 1;
        return_fault_signals();
    }
}

// Arrays.

// The addresses of a call's arrays. Holding their buffers keeps them from being resized or closed.
typedef struct {
    Py_ssize_t count;
    void **addresses;
    Py_buffer *buffers;
    void *few_addresses[FEW_ARRAYS];
    Py_buffer few_buffers[FEW_ARRAYS];
} Memory;

static PyObject *ndarray_class, *base_name, *data_ptr_name, *flags_name, *owndata_name;

static void release_memory(Memory *memory) {
    for (Py_ssize_t i = 0; i < memory->count; i++) {
        PyBuffer_Release(&memory->buffers[i]);
    }
    if (memory->addresses != memory->few_addresses) {
        PyMem_Free(memory->addresses);
        PyMem_Free(memory->buffers);
    }
}

// find_address takes an object with the buffer protocol, or else with PyTorch's data_ptr method.
static bool find_address(PyObject *array, Py_buffer *buffer, void **address) {
    if (PyObject_CheckBuffer(array)) {
        // Asking for no format lets NumPy export the types that have none, such as bfloat16.
        if (PyObject_GetBuffer(array, buffer, PyBUF_STRIDES) < 0) {
            return false;
        }
        *address = buffer->buf;
        return true;
    }
    buffer->obj = NULL;
    PyObject *number = PyObject_CallMethodObjArgs(array, data_ptr_name, NULL);
    if (number == NULL) {
        return false;
    }
    *address = PyLong_AsVoidPtr(number);
    Py_DECREF(number);
    return !PyErr_Occurred();
}

static bool hold_memory(Memory *memory, PyObject *list) {
    Py_ssize_t count = PyList_Size(list);
    if (count < 0) {
        return false;
    }
    memory->count = 0;
    memory->addresses = memory->few_addresses;
    memory->buffers = memory->few_buffers;
    if (count > FEW_ARRAYS) {
        memory->addresses = PyMem_Calloc(count, sizeof(void *));
        memory->buffers = PyMem_Calloc(count, sizeof(Py_buffer));
    }
    if (memory->addresses == NULL || memory->buffers == NULL) {
        release_memory(memory);
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *array = PyList_GetItem(list, i);
        if (array == NULL || !find_address(array, &memory->buffers[i], &memory->addresses[i])) {
            release_memory(memory);
            return false;
        }
        memory->count++;
    }
    return true;
}

// is_numpys_own tells whether NumPy allocated an array's memory, which is then no mapped file.
static bool is_numpys_own(PyObject *array) {
    if ((PyObject *)Py_TYPE(array) != ndarray_class) {
        return false;
    }
    // Neither attribute of a plain array can fail, but for want of memory.
    PyObject *base = PyObject_GetAttr(array, base_name);
    PyObject *flags = base == Py_None ? PyObject_GetAttr(array, flags_name) : NULL;
    PyObject *owns_data = flags == NULL ? NULL : PyObject_GetAttr(flags, owndata_name);
    PyErr_Clear();
    bool is_own = owns_data == Py_True || (base != NULL && is_numpys_own(base));
    Py_XDECREF(owns_data);
    Py_XDECREF(flags);
    Py_XDECREF(base);
    return is_own;
}

// may_fault tells whether a run on a list of arrays needs Go's handler. Asking for that takes a
// system call, which is a fifth of a small run.
static bool may_fault(PyObject *list) {
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        if (!is_numpys_own(PyList_GetItem(list, i))) {
            return true;
        }
    }
    return false;
}

// The module's functions, which _bridge.pyi describes.

static PyObject *is_loaded(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return PyBool_FromLong(go.run != NULL);
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *path) {
    if (go.run != NULL) {
        Py_RETURN_NONE;
    }
    const char *name = PyBytes_AsString(path);
    if (name == NULL) {
        return NULL;
    }
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (handle == NULL) {
        return PyErr_Format(PyExc_ImportError, "cannot load tlc's library: %s", dlerror());
    }
    struct library found = {
        dlsym(handle, "tlc_run"),
        dlsym(handle, "tlc_start"),
        dlsym(handle, "tlc_wait"),
        dlsym(handle, "tlc_cancel"),
    };
    if (found.run == NULL || found.start == NULL || found.wait == NULL || found.cancel == NULL) {
        return PyErr_Format(PyExc_ImportError, "%s is not tlc's library", name);
    }
    go = found;
    // The runtime has installed its handler while it was loaded. It has one for all signals.
    sigaction(SIGBUS, NULL, &go_handler);
    Py_RETURN_NONE;
}

// Pythons that are built for old C libraries, as conda's is, lack os.memfd_create.
static PyObject *memory_file(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    long descriptor = -1;
#ifdef __linux__
    const unsigned close_on_exec = 1;
    descriptor = syscall(SYS_memfd_create, "libtlc", close_on_exec);
#endif
    return PyLong_FromLong(descriptor);
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 2) {
        return PyErr_Format(PyExc_TypeError, "run takes a plan and a list of arrays");
    }
    int64_t plan = PyLong_AsLongLong(args[0]);
    Memory memory;
    if (PyErr_Occurred() || !hold_memory(&memory, args[1])) {
        return NULL;
    }
    bool worked = false;
    if (go.run != NULL) {
        bool catches_faults = may_fault(args[1]);
        if (catches_faults) {
            lend_fault_signals();
        }
        PyThreadState *thread = PyEval_SaveThread();
        worked = go.run(plan, memory.addresses, memory.count);
        PyEval_RestoreThread(thread);
        if (catches_faults) {
            return_fault_signals();
        }
    }
    release_memory(&memory);
    return PyBool_FromLong(worked);
}

// await_reply lets Python's signal handlers run while a task does. If one raises, the task is
// cancelled and the result is NULL.
static char *await_reply(uintptr_t task) {
    for (;;) {
        PyThreadState *thread = PyEval_SaveThread();
        char *reply = go.wait(task, SIGNAL_PERIOD_MS);
        PyEval_RestoreThread(thread);
        if (reply != NULL) {
            return reply;
        }

        pid_t process = getpid();
        bool raised = PyErr_CheckSignals() < 0;
        if (getpid() != process) {
            PyErr_SetString(PyExc_RuntimeError, "a signal handler forked during a call of tlc");
            return NULL;
        }
        if (raised) {
            thread = PyEval_SaveThread();
            go.cancel(task);
            PyEval_RestoreThread(thread);
            return NULL;
        }
    }
}

static PyObject *request(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name, *text;
    PyObject *arrays;
    Memory memory;
    if (!PyArg_ParseTuple(args, "ssO", &name, &text, &arrays)) {
        return NULL;
    }
    if (go.start == NULL) {
        return PyErr_Format(PyExc_RuntimeError, "tlc's library is not loaded");
    }
    if (!hold_memory(&memory, arrays)) {
        return NULL;
    }
    lend_fault_signals();
    PyThreadState *thread = PyEval_SaveThread();
    uintptr_t task = go.start(name, text, memory.addresses, memory.count);
    PyEval_RestoreThread(thread);
    char *reply = await_reply(task);
    if (calls_under_way > 0) { // or else a signal handler has forked
        return_fault_signals();
    }
    release_memory(&memory);
    if (reply == NULL) {
        return NULL;
    }
    PyObject *result = PyUnicode_FromString(reply);
    free(reply);
    return result;
}

static PyMethodDef functions[] = {
    {"is_loaded", is_loaded, METH_NOARGS, NULL},
    {"load", load, METH_O, NULL},
    {"memory_file", memory_file, METH_NOARGS, NULL},
    {"run", (PyCFunction)(void (*)(void))run, METH_FASTCALL, NULL},
    {"request", request, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "tlc._bridge",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__bridge(void) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    if (numpy == NULL) {
        return NULL;
    }
    ndarray_class = PyObject_GetAttrString(numpy, "ndarray");
    Py_DECREF(numpy);
    base_name = PyUnicode_InternFromString("base");
    data_ptr_name = PyUnicode_InternFromString("data_ptr");
    flags_name = PyUnicode_InternFromString("flags");
    owndata_name = PyUnicode_InternFromString("owndata");
    if (PyErr_Occurred()) {
        return NULL;
    }
    if (pthread_atfork(NULL, NULL, forget_library) != 0) {
        return PyErr_NoMemory();
    }
    return PyModule_Create(&definition);
}
