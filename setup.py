"""Compiles every module that has a .pxd beside it. Without a compiler the install goes on, interpreted."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SHARED = "agent.core._cython"  # Cython's own support code, built once and not into every module
FLAGS = ["-O2", "-g0"]
DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # annotations are for mypy; the C types are in the .pxd files
    "infer_types": True,
    "wraparound": False,
    "initializedcheck": False,
    "auto_pickle": False,
}

declared = sorted(path for top in ("agent", "firmware_bridge") for path in Path(top).rglob("*.pxd"))
sources = [
    Extension(".".join(path.with_suffix("").parts), [str(path.with_suffix(".py"))], extra_compile_args=FLAGS)
    for path in declared
]
sources.append(Extension(SHARED, ["build/_cython.c"], extra_compile_args=FLAGS))
Path("build").mkdir(exist_ok=True)
extensions = cythonize(  # type: ignore[no-untyped-call]
    sources, compiler_directives=DIRECTIVES, build_dir="build", shared_utility_qualified_name=SHARED
)
for extension in extensions:
    extension.optional = True

setup(ext_modules=extensions, options={"build_ext": {"parallel": os.cpu_count()}})
