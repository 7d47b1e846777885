"""ONNX Runtime, set up for many small runs from a few threads."""

import ctypes
import os
from weakref import WeakSet

import numpy as np

# Its official builds report to Microsoft, and keep an id of the machine, unless they are told this before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime as ort

ort.disable_telemetry_events()  # in case it was loaded already, and for Windows' own tracing
# One arena for all graphs. With one each, every pack would keep the memory of its largest batch.
ort.create_and_register_allocator(
    ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT), ort.OrtArenaCfg({})
)

_SESSIONS: WeakSet[ort.InferenceSession] = WeakSet()


class _Session(ort.InferenceSession):
    def _validate_input(self, feed_input_names: list[str]) -> None:
        """The runtime itself checks the names too, and far faster."""


def start_session(graph: bytes, weights: dict[str, np.ndarray], threads: int) -> ort.InferenceSession:
    """It takes its own copy of the graph's external `weights`."""
    options, values = ort.SessionOptions(), list(map(ort.OrtValue.ortvalue_from_numpy, weights.values()))
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it would plan anew for every shape
    options.log_severity_level = 3
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or idle graphs would hold the cores
    options.add_external_initializers(list(weights), values)
    _SESSIONS.add(session := _Session(graph, options, providers=["CPUExecutionProvider"]))
    return session


def _keep_sessions() -> None:
    """A forked child can run its parent's sessions. But to free one it would wait for threads that it does not have."""
    for session in _SESSIONS:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if os.name == "posix":
    os.register_at_fork(after_in_child=_keep_sessions)
