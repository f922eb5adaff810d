"""Initialization and preloading of a worker process."""

import multiprocessing
import os
import threading
from importlib import import_module

_THREAD_LIMIT_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def initialize_worker() -> None:
    """Limit numeric libraries to one thread, as the workers already use every core. Call this before
    importing numpy.
    """
    os.environ.update(dict.fromkeys(_THREAD_LIMIT_VARIABLES, "1"))
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def load_statistics() -> None:
    for module in ("tsdesk.models.registry", "statsmodels.regression.linear_model", "statsmodels.tsa.stattools"):
        import_module(module)


def load_kernels() -> None:
    import_module("tsdesk.models.registry").precompile_kernels()
