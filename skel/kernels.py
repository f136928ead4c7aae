"""Decorators for numba kernels: serial, free of the GIL, and safely cached on disk."""

from __future__ import annotations

import functools
import hashlib
import inspect
import logging
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from numba.core import caching, codegen, compiler
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function that Python calls, on first use, and keep the result on disk.

    `options` go to `numba.njit`.
    """
    if function is None:
        return functools.partial(kernel, **options)
    compiled = numba.njit(**_OPTIONS | options)(function)
    compiled._cache = _cache_for(function)
    return compiled


@overload
def subkernel(function: Function, /) -> Function: ...
@overload
def subkernel(**options: Any) -> Callable[[Function], Function]: ...
def subkernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function that only kernels call. It is cached as a part of its callers.

    Called from Python, it is the plain function.
    """
    if function is None:
        return functools.partial(subkernel, **options)
    options = _OPTIONS | {"pipeline_class": _SubkernelCompiler} | options
    return numba.extending.register_jitable(**options)(function)


class _LinkOnlyLibrary(codegen.JITCodeLibrary):
    """Code that is optimised and turned into machine code only as a part of its caller.

    numba would do both at every level of calls, which takes a third of the time to compile.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._shared_module = self._get_module_for_linking().clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _SubkernelCompiler(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, _library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _LinkOnlyLibrary(target.codegen(), "subkernel"), *rest)


def _cache_for(function: Callable[..., Any]) -> Any:
    try:
        return _CacheByContent(function)
    except RuntimeError:  # no writable folder: compile in every process
        return caching.NullCache()


class _CacheByContent(caching.FunctionCache):
    """A cache with one file for each signature, processor and version of the sources.

    numba numbers the signatures of a function without a lock, so processes that compile at the
    same time can file one signature's code under another. It also misses changes to a callee in
    another file. A name that is a digest of all of these rules out both.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._open_file(sig, target_context.codegen())
        rtsys.initialize(target_context)  # numba would also import its whole compiler here
        loaded = self._load_overload(sig, target_context)
        if loaded is None:
            _announce_compilation()
        return loaded

    def save_overload(self, sig: Any, data: Any) -> None:
        self._open_file(sig, data.codegen)
        super().save_overload(sig, data)

    def _open_file(self, sig: Any, target: Any) -> None:
        # numba's global compiler lock is held, so no other thread sees the swap.
        modules = sorted({self._py_func.__module__, *_modules_of(sig)})
        identity = (self._index_key(sig, target), *map(_sources_digest, modules))
        name = hashlib.sha256(repr(identity).encode()).hexdigest()[:24]
        self._cache_file = caching.IndexDataCacheFile(
            self._cache_path, f"{self._impl.filename_base}.{name}", source_stamp=name
        )


def _modules_of(kinds: Iterable[Any]) -> Iterator[str]:
    """The modules that define a signature's named tuples, whose methods may be compiled in."""
    for kind in kinds:
        if hasattr(kind, "instance_class"):
            yield kind.instance_class.__module__
        yield from _modules_of(getattr(kind, "types", ()))


@functools.cache
def _sources_digest(module_name: str) -> str:
    """Digest a module and those in its package whose functions it uses, however indirectly."""
    if not Path(getattr(sys.modules.get(module_name), "__file__", None) or "").is_file():
        return uuid.uuid4().hex  # typed at a prompt, so no later process can trust the code
    package = module_name.partition(".")[0]
    names, pending = {module_name}, [module_name]
    while pending:
        for value in vars(sys.modules[pending.pop()]).values():
            name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
            if isinstance(name, str) and name.startswith(f"{package}.") and name not in names:
                names.add(name)
                pending.append(name)
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for name in sorted(names):
        digest.update(Path(inspect.getfile(sys.modules[name])).read_bytes())
    return digest.hexdigest()


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("skel").warning("Compiling for this machine; later runs start at once.")
