"""Compiles every module that has a .pxd beside it. Without a compiler the install goes on, interpreted."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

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
    Extension(".".join(path.with_suffix("").parts), [str(path.with_suffix(".py"))], extra_compile_args=["-g0"])
    for path in declared
]
extensions = cythonize(sources, compiler_directives=DIRECTIVES, build_dir="build")  # type: ignore[no-untyped-call]
for extension in extensions:
    extension.optional = True

setup(ext_modules=extensions, options={"build_ext": {"parallel": os.cpu_count()}})
