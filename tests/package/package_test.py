#!/usr/bin/env python3
"""Builds and runs a consumer outside the checkout, in each way that Mainspring can be used.

Takes the build folder, and the classes to run.
Mainspring itself is built twice more, unoptimised and as one unit.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(sys.argv.pop(1)).resolve()
QUICKLY = ("-Doptimization=0", "-Ddebug=false", "-Dunity_size=1000")
CORE_ONLY = ("admin=disabled", "sqlite=disabled", "postgres=disabled")


def run(*command, cwd=None, env=None):
    result = subprocess.run([str(word) for word in command], cwd=cwd, env=env, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}"
    return result.stdout


def environment(prefix, tool_prefix=None):
    libraries = next(prefix.rglob("mainspring.pc")).parent.parent
    return os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
                         "CMAKE_PREFIX_PATH": str(prefix),
                         "PATH": f"{tool_prefix or prefix}/bin:{os.environ['PATH']}"}


class Meson:
    def __init__(self, folder, env, *options):
        self.folder, self.env, self.program = folder, env, folder / "out/consumer"
        run("meson", "setup", "out", *options, cwd=folder, env=env)

    def define(self, name):
        run("meson", "configure", "out", f"-Ddefines=-D{name}", cwd=self.folder, env=self.env)

    def build(self):
        run("ninja", "-C", "out", cwd=self.folder, env=self.env)


class CMake:
    def __init__(self, folder, env, generator):
        self.folder, self.env, self.program = folder, env, folder / "out/consumer"
        run("cmake", "-B", "out", "-G", generator, cwd=folder, env=env)

    def define(self, name):
        run("cmake", "-B", "out", f"-DDEFINES={name}", cwd=self.folder, env=self.env)

    def build(self):
        run("cmake", "--build", "out", cwd=self.folder, env=self.env)


class Make:
    def __init__(self, folder, env):
        libraries = Path(env["PKG_CONFIG_PATH"]).parent
        self.folder, self.program = folder, folder / "consumer"
        self.env = env | {"LD_RUN_PATH": str(libraries)}

    def define(self, name):
        (self.folder / "defines").write_text(f"-D{name}")

    def build(self):
        run("make", cwd=self.folder, env=self.env)


class Consumers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        # Installing elsewhere than the prefix also shows that an installation can be moved.
        run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", cls.scratch / "static")
        cls.static = next((cls.scratch / "static").rglob("bin/mainspring")).parent.parent

        cls.repository = cls.scratch / "mainspring"
        shutil.copytree(ROOT, cls.repository, ignore=lambda folder, names: [
            name for name in names
            if name in (".git", ".cache") or Path(folder, name, "build.ninja").exists()])
        for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Snapshot"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *command,
                cwd=cls.repository)

    def consumer(self):
        folder = Path(tempfile.mkdtemp(dir=self.scratch), "consumer")
        return Path(shutil.copytree(HERE / "consumer", folder))

    def check_runs(self, way):
        way.build()
        self.assertEqual(run(way.program), "1 jobs, 3 ticks\n")

    def check_rebuilds(self, way):
        """A second build does nothing; a changed include or define, or a deleted header, rescans."""
        def written():
            return {path: path.stat().st_mtime_ns for path in way.folder.rglob("*")
                    if path == way.program or path.suffix == ".o" or ".mainspring." in path.name
                    and path.suffix in (".hpp", ".d")}

        self.check_runs(way)
        before = written()
        way.build()
        self.assertEqual(written(), before)

        period = way.folder / "period.hpp"
        period.write_text(period.read_text().replace("5", "2"))
        way.build()
        self.assertEqual(run(way.program), "1 jobs, 6 ticks\n")

        way.define("EXTRA_JOB")
        header = way.folder / "service.hpp"
        way.build()
        self.assertEqual(run(way.program), "2 jobs, 6 ticks\n")

        header.write_text(header.read_text().replace('#include "period.hpp"',
                                                     "inline constexpr int period_in_seconds = 10;"))
        period.unlink()
        way.build()
        self.assertEqual(run(way.program), "2 jobs, 2 ticks\n")


class Installed(Consumers):
    def test_installed_with_meson(self):
        self.check_rebuilds(Meson(self.consumer(), environment(self.static)))

    def test_installed_with_cmake_and_make(self):
        self.check_rebuilds(CMake(self.consumer(), environment(self.static), "Unix Makefiles"))

    def test_installed_with_cmake_and_ninja(self):
        env = environment(self.static) | {"PATH": os.environ["PATH"], "PKG_CONFIG_PATH": ""}
        self.check_rebuilds(CMake(self.consumer(), env, "Ninja"))

    def test_installed_with_plain_make(self):
        self.check_rebuilds(Make(self.consumer(), environment(self.static)))

    def test_the_readme_example(self):
        run("meson", "setup", self.scratch / "hello", ROOT / "samples/hello", "-Ddebug=false",
            env=environment(self.static))
        run("ninja", "-C", self.scratch / "hello")

    def test_the_optional_libraries_link_and_the_core_needs_no_database(self):
        folder, env = self.consumer(), environment(self.static)
        self.assertNotRegex(run("pkg-config", "--libs", "--static", "mainspring", env=env), "sqlite|pq")
        flags = run("pkg-config", "--cflags", "--libs", "mainspring-sqlite", "mainspring-postgres",
                    "mainspring-admin", env=env).split()
        run("c++", "-std=c++20", "optional.cpp", *flags, cwd=folder)
        run(folder / "a.out", cwd=folder)

    def test_a_cross_build_takes_a_native_tool(self):
        folder = self.consumer()
        (folder / "cross.ini").write_text(
            "[binaries]\ncpp = 'c++'\nar = 'ar'\nstrip = 'strip'\npkgconfig = 'pkg-config'\n"
            "[properties]\nneeds_exe_wrapper = true\n")
        self.check_runs(Meson(folder, environment(self.static), "--cross-file=cross.ini"))


class Subproject(Consumers):
    def test_as_a_subproject_from_a_git_url(self):
        folder = self.consumer()
        (folder / "subprojects").mkdir()
        (folder / "subprojects/mainspring.wrap").write_text(
            f"[wrap-git]\nurl = file://{self.repository}\nrevision = main\n\n"
            "[provide]\ndependency_names = mainspring, mainspring-flags\nprogram_names = mainspring\n")
        self.check_rebuilds(Meson(folder, os.environ, "--force-fallback-for=mainspring",
                                  "-Dunity=subprojects", *QUICKLY,
                                  *(f"-Dmainspring:{option}" for option in CORE_ONLY)))


class Shared(Consumers):
    def test_shared_libraries_from_a_dist_archive_with_and_without_libclang(self):
        options = (*QUICKLY, "-Dtests=false", *(f"-D{option}" for option in CORE_ONLY))
        run("meson", "setup", self.scratch / "dist", self.repository, "-Dtool=disabled", *options)
        run("meson", "dist", "-C", self.scratch / "dist", "--no-tests", "--formats=gztar")
        shutil.unpack_archive(next(self.scratch.glob("dist/meson-dist/*.tar.gz")), self.scratch / "src")
        out, prefix = self.scratch / "shared-build", self.scratch / "shared"
        run("meson", "setup", out, next(self.scratch.glob("src/*")), f"--prefix={prefix}",
            "-Ddefault_library=shared", "-Dtool=disabled", *options)
        run("meson", "install", "-C", out)
        self.assertFalse((prefix / "bin").exists())
        self.assertNotIn("clang", run("ldd", next(prefix.rglob("libmainspring.so"))))
        self.check_runs(Meson(self.consumer(), environment(prefix, tool_prefix=self.static)))

        run("meson", "configure", out, "-Dtool=enabled")
        run("meson", "install", "-C", out)
        self.check_runs(CMake(self.consumer(), environment(prefix), "Ninja"))
        self.check_runs(Make(self.consumer(), environment(prefix)))


unittest.main()
