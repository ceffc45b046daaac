"""Compiles every module that has a .pxd beside it. Without a compiler the install goes on, interpreted."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

SHARED = "agent.core._cython"  # Cython's own support code, built once and not into every module
# Python's own flags make integers wrap, which slows loops. The core's never pass 2**30.
FLAGS = ["-O3", "-g0", "-fno-wrapv", "-fstrict-overflow", "-funroll-loops", "-fno-plt"]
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
        Path("build").mkdir(exist_ok=True)
        translated = cythonize(  # type: ignore[no-untyped-call]
            self.extensions,
            compiler_directives=DIRECTIVES,
            build_dir="build",
            shared_utility_qualified_name=SHARED,
            nthreads=os.cpu_count() or 0,
            force=self.force,
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]


def extensions() -> list[Extension]:
    declared = sorted(path for top in ("agent", "firmware_bridge") for path in Path(top).rglob("*.pxd"))
    sources = {".".join(path.with_suffix("").parts): str(path.with_suffix(".py")) for path in declared}
    sources[SHARED] = "build/_cython.c"
    return [Extension(name, [source], extra_compile_args=FLAGS) for name, source in sources.items()]


setup(
    ext_modules=[] if os.environ.get("ODIN_AGENT_INTERPRETED") else extensions(),
    cmdclass={"build_ext": AllOrNothing},
    options={"build_ext": {"parallel": str(os.cpu_count() or 1)}},
)
