"""Compiles every module that has a .pxd beside it. Without a compiler the install goes on, interpreted."""

import ast
import os
import platform
import runpy
from contextlib import chdir
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

CORE = Path("agent/core")
DECLARED = sorted(path for top in ("agent", "firmware_bridge") for path in Path(top).rglob("*.pxd"))
STAGE = Path("build/source")  # what Cython reads and writes
SHARED = "agent.core._cython"  # Cython's own support code, built once and not into every module
# Python's own flags make integers wrap, which slows loops. The core's never pass 2**30.
FLAGS = ["-O3", "-g0", "-fno-wrapv", "-fstrict-overflow", "-funroll-loops", "-fno-plt"]
# Products of four integers at once, as ARM has them; numpy needs as much. CC may name a cross-compiler.
if os.environ.get("CC", platform.machine()).startswith("x86_64"):
    FLAGS.append("-msse4.1")
DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # annotations are for mypy; the C types are in the .pxd files
    "infer_types": True,
    "wraparound": False,
    "initializedcheck": False,
    "auto_pickle": False,
}


class AllOrNothing(build_ext):
    """Compiled modules call each other in C, so they cannot be mixed with interpreted ones."""

    def build_extensions(self) -> None:
        try:
            self.try_compiler()
            self.translate()
            super().build_extensions()
        except (BaseError, CCompilerError, OSError) as error:
            self.warn(f"odin-agent will run interpreted, because it could not be compiled: {error}")
            for extension in self.extensions:
                file = self.get_ext_filename(extension.name)  # type: ignore[no-untyped-call]
                Path(self.build_lib, file).unlink(missing_ok=True)
                if self.replaces_in_place:
                    Path(file).unlink(missing_ok=True)
            self.extensions = []

    def run(self) -> None:
        self.replaces_in_place = self.inplace  # setuptools hides this while it builds
        super().run()

    def try_compiler(self) -> None:
        """Translating takes minutes on a Pi, so find out first whether it is of any use."""
        probe = Path(self.build_temp, "probe.c")
        probe.parent.mkdir(parents=True, exist_ok=True)
        probe.write_text("#include <Python.h>\n")
        self.compiler.compile([str(probe)], output_dir=self.build_temp)

    def translate(self) -> None:
        for declarations in DECLARED:
            source = declarations.with_suffix(".py")
            stage(declarations, declarations.read_bytes())
            for package in declarations.parents[:-1]:  # or Cython would prefer one on sys.path
                stage(package / "__init__.py", b"")
            stage(source, folded(source) if source.parent == CORE else source.read_bytes())
        with chdir(STAGE):
            translated = cythonize(  # type: ignore[no-untyped-call]
                self.extensions,
                compiler_directives=DIRECTIVES,
                shared_utility_qualified_name=SHARED,
                nthreads=os.cpu_count() or 0,
                force=self.force,
            )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = [str(STAGE / source) for source in sources[extension.name]]


def folded(source: Path) -> bytes:
    """With each constant's value in place of its name, or C would take it for a variable. No line moves."""
    known = runpy.run_path("tools/board/trimming.py")["constants"](source)
    lines = source.read_bytes().splitlines(keepends=True)
    names = [node for node in ast.walk(ast.parse(source.read_bytes())) if isinstance(node, ast.Name)]
    for name in sorted(names, key=lambda name: -name.col_offset):
        if name.id in known and isinstance(name.ctx, ast.Load):
            line, value = lines[name.lineno - 1], f"({known[name.id]})".encode()
            lines[name.lineno - 1] = line[: name.col_offset] + value + line[name.end_col_offset :]
    return b"".join(lines)


def stage(path: Path, content: bytes) -> None:
    """A file that has not changed keeps its date, and is not compiled again."""
    copy = STAGE / path
    copy.parent.mkdir(parents=True, exist_ok=True)
    if not copy.exists() or copy.read_bytes() != content:
        copy.write_bytes(content)


def extensions() -> list[Extension]:
    sources = {".".join(path.with_suffix("").parts): str(path.with_suffix(".py")) for path in DECLARED}
    sources[SHARED] = str(CORE / "_cython.c")
    return [Extension(name, [source], extra_compile_args=FLAGS) for name, source in sources.items()]


setup(
    ext_modules=[] if os.environ.get("ODIN_AGENT_INTERPRETED") else extensions(),
    cmdclass={"build_ext": AllOrNothing},
    options={"build_ext": {"parallel": str(os.cpu_count() or 1)}},
)
