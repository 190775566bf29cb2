"""The tool inside a build: flags, paths, dependencies and the cache."""

import json
import os
import re
import shutil
import subprocess
import unittest

from tool import INCLUDE, TOOL, ToolTest

JOB = "struct C { [[scheduled(fixed_rate = PERIOD)]] void f(); };\n"


def period_in(header):
    return int(re.search(r'"fixed_rate", std::int64_t\{(\d+)\}', header)[1])


class Flags(ToolTest):
    def database(self, *entries):
        rows = [
            {"directory": str(self.folder), "file": source, "command": f"{command} -o {output} -c {source}"}
            for source, output, command in entries
        ]
        self.write("compile_commands.json", json.dumps(rows))

    def from_database(self):
        self.succeeds("generate", "in.hpp", "-o", "app.p/sub/out.hpp", "-p", ".")
        return period_in(self.read("app.p/sub/out.hpp"))

    def test_the_target_is_found_by_the_outputs_folder(self):
        self.write("in.hpp", "#include <period.hpp>\n" + JOB)
        self.write("my include/period.hpp", "#define PERIOD (BASE + 1)")
        flags = "'-Imy include' -std=c++23 -Wall -Werror -fconcepts-diagnostics-depth=3 -w -MD -MF a.d"
        self.database(
            ("other.cpp", "other.p/other.o", "c++ -DBASE=9"),
            ("plain.c", "app.p/plain.o", "cc -std=c11"),
            ("a.cpp", "app.p/a.o", f"ccache g++ {flags} -D BASE=4 -O2 -mno-gcc-only -fno-gnu-unique"),
            ("b.cpp", "app.p/b.o", f"ccache g++ {flags} -Wp,-DBASE=4"),
        )
        self.assertEqual(self.from_database(), 5)
        self.assertFalse((self.folder / "a.d").exists())

    def test_a_precompiled_header_is_read_as_source(self):
        self.write("in.hpp", JOB)
        self.write("pch/all.hpp", "#pragma once\n#define PERIOD 6")
        for compiled, flags in [
            ("app.p/all.hpp.gch", "-Iapp.p -fpch-preprocess -include all.hpp"),
            ("app.p/all.hpp.pch", "-include-pch app.p/all.hpp.pch"),
            ("pch/all.hpp.gch", "-Winvalid-pch -include pch/all.hpp"),
        ]:
            with self.subTest(flags):
                self.write(compiled, "another compiler's")
                self.database(("pch/all.hpp", compiled, "c++"), ("a.cpp", "app.p/a.o", "c++ " + flags))
                self.assertEqual(self.from_database(), 6)

    def test_missing_and_conflicting_entries_are_errors(self):
        self.write("in.hpp", JOB)
        command = ("generate", "in.hpp", "-o", "app.p/out.hpp", "-p", ".")
        self.assertIn("cannot read 'compile_commands.json'", self.fails(*command))
        self.write("compile_commands.json", "{}")
        self.assertIn("is not a compile database", self.fails(*command))
        self.database(("a.cpp", "other.p/a.o", "c++"))
        self.assertIn("has no C++ source", self.fails(*command))
        self.database(("a.cpp", "app.p/a.o", "c++ -DPERIOD=1"), ("b.cpp", "app.p/b.o", "c++ -DPERIOD=2"))
        self.assertIn("gives 'a.cpp' and 'b.cpp' different", self.fails(*command))

    def test_response_files(self):
        self.write("in.hpp", JOB)
        self.write("outer.rsp", "\ufeff-DBASE=2\r\n@inner.rsp\r\n")
        self.write("inner.rsp", '"-DPERIOD=(BASE * MORE)"')
        self.assertEqual(period_in(self.generate("in.hpp", "@outer.rsp", "--depfile", "d", "--", "-DMORE=4")), 8)
        self.assertIn("inner.rsp:", self.read("d"))
        self.write("inner.rsp", "@outer.rsp")
        self.assertIn("nest over 16 deep", self.fails("generate", "in.hpp", "-o", "o", "@outer.rsp"))

    def test_clangs_own_headers_are_found_from_anywhere(self):
        self.write("in.hpp", "#include <stddef.h>\n#include <stdarg.h>\nstruct [[serial]] C { size_t n; };")
        moved = shutil.copy(TOOL, self.folder)
        self.assertEqual(self.run_in_folder(moved, "generate", "in.hpp", "-o", "out.hpp").stderr, "")
        self.assertIn("-resource-dir DIR", self.fails("generate", "in.hpp", "-o", "o", "--", "-nostdinc"))

    def test_a_base_from_a_system_folder_is_seen(self):
        self.write("system/base.hpp", "#pragma once\n#define PERIOD 3\n" + JOB)
        self.write("in.hpp", "#include <base.hpp>\nstruct D : C {};")
        for _ in range(2):
            self.assertEqual(period_in(self.generate("in.hpp", "--", "-isystem", "system")), 3)


class Files(ToolTest):
    def test_files_as_people_save_them(self):
        clean = (
            b"#pragma once\n#if 0\nit's prose\n#endif\n// \xe6\xb3\xa8\xe9\x87\x8a\n#define EVERY(p) \\\n [[scheduled(fixed_rate = p)]]\n"
            b"struct C {\n  static constexpr int n = 5;\n  EVERY(n) void f();\n  [[async]] virtual void g();\n};\n"
        )
        self.write("in.hpp", clean)
        expected = self.generate("in.hpp")
        self.assertEqual(period_in(expected), 5)
        for name, text in {
            "byte-order mark": b"\xef\xbb\xbf" + clean,
            "CRLF": clean.replace(b"\n", b"\r\n"),
            "CR": clean.replace(b"\n", b"\r"),
            "GBK": clean.decode().encode("gbk"),
            "no last newline": clean.rstrip(),
        }.items():
            with self.subTest(name):
                self.write("in.hpp", text)
                self.assertEqual(self.generate("in.hpp"), expected)
        self.write("in.hpp", clean.decode().encode("utf-16"))
        self.assertIn("UTF-16", self.fails("generate", "in.hpp", "-o", "out.hpp"))

    def test_the_namespace_may_be_a_macro(self):
        self.write("in.hpp", "#define MS mainspring\nstruct C { [[MS::scheduled(fixed_rate = 4)]] void f(); [[QT::async]] void g(); };")
        self.assertEqual(period_in(self.generate("in.hpp")), 4)

    def test_durations_in_an_expression_need_no_header(self):
        self.write("in.hpp", "#define PERIOD (1s + 500ms)\n" + JOB)
        self.assertIn("nanoseconds{1500000000}", self.generate("in.hpp"))

    def test_a_compilers_message_has_no_numeric_escape(self):
        self.write("中/in.hpp", "struct [[component]] Größe { Größe(int); [[on_start]] int f(); };")
        messages = re.findall(r'".*(?:nothing would run|no public constructor).*"', self.generate("中/in.hpp"))
        self.assertEqual(len(messages), 3)
        self.assertNotRegex("".join(messages), r"\\\d")

    def test_the_output_can_be_a_pipe(self):
        self.write("in.hpp", "class [[serial]] C {};")
        self.assertIn('"serial"', self.succeeds("generate", "in.hpp", "-o", "/dev/stdout"))

    def test_an_exported_class_is_annotated_where_it_is_declared(self):
        self.write("in.hpp", 'class [[serial]] C;\nclass __attribute__((visibility("default"))) C {};')
        self.assertIn('"serial"', self.generate("in.hpp"))

    def test_another_generated_header_need_not_exist_yet(self):
        self.write("base.h", "#pragma once\n#define PERIOD 3\n" + JOB)
        self.write("main.cpp", '#include "base.mainspring.hpp"\nstruct D : C { mainspring::App* app; };\n#include "out.hpp"')
        self.assertEqual(period_in(self.generate("main.cpp", "--no-cache", "--", INCLUDE)), 3)

    def test_the_output_is_kept_on_error_and_untouched_when_unchanged(self):
        self.write("in.hpp", "struct [[serial]] C {};")
        before = self.generate("in.hpp")
        os.utime(self.folder / "out.hpp", (1, 1))
        self.generate("in.hpp")
        self.write("in.hpp", "struct [[seriall]] C {};")
        self.fails("generate", "in.hpp", "-o", "out.hpp")
        self.assertEqual(self.read("out.hpp"), before)
        self.assertEqual((self.folder / "out.hpp").stat().st_mtime, 1)
        self.assertIn("would be overwritten", self.fails("generate", "in.hpp", "-o", "./in.hpp"))

    def test_ninja_reruns_the_step_just_when_it_must(self):
        odd = "a b#c$d 中"
        self.write(f"{odd}/in.hpp", '#include <stddef.h>\n#include "period.hpp"\n' + JOB)
        period = self.write(f"{odd}/period.hpp", "#define PERIOD 1")
        flags = self.write("flags.rsp", "")
        tool = self.folder / os.path.basename(shutil.copy(TOOL, self.folder))
        self.write(
            "build.ninja",
            "rule generate\n  command = ./mainspring generate $in -o $out --depfile d @flags.rsp\n"
            "  depfile = d\n  restat = 1\n"
            f"build out.hpp: generate {odd.replace('$', '$$').replace(' ', '$ ')}/in.hpp\n",
        )

        def reruns():
            done = self.run_in_folder("ninja")
            self.assertEqual(done.returncode, 0, done.stdout)
            return "no work to do" not in done.stdout

        self.assertEqual([reruns(), reruns()], [True, False])
        self.assertIn(f'#include "{odd}/in.hpp"', self.read("out.hpp"))
        period.write_text("#define PERIOD 2")
        self.assertEqual([reruns(), reruns(), period_in(self.read("out.hpp"))], [True, False, 2])
        for path in [flags, tool]:
            path.touch()
            self.assertEqual([reruns(), reruns()], [True, False])
        self.write("elsewhere/period.hpp", "#define PERIOD 3")
        flags.write_text("-Ielsewhere")
        period.unlink()
        self.assertEqual([reruns(), reruns(), period_in(self.read("out.hpp"))], [True, False, 3])


class Cache(ToolTest):
    FLAGS = ("--", "-isystem", "system")

    def setUp(self):
        super().setUp()
        self.library = self.write("system/lib.hpp", "#pragma once\nenum { one = 1, two };\n#ifndef PERIOD\n#define PERIOD one\n#endif")
        self.write("in.hpp", "#include <lib.hpp>\n" + JOB)

    def entries(self):
        return {path: path.stat().st_ino for path in self.folder.glob(".mainspring-cache/*.pch")}

    def period(self, *flags):
        return period_in(self.generate("in.hpp", "--depfile", "d", *self.FLAGS, *flags))

    def test_it_is_used_until_a_file_or_a_flag_changes(self):
        self.assertEqual(self.period(), 1)
        first = self.entries()
        self.assertEqual((self.period(), len(first), self.entries()), (1, 1, first))
        self.assertIn("lib.hpp:", self.read("d"))
        self.assertNotIn("mainspring-cache", self.read("d"))

        # The precompiled form is what is read: a change that no stamp shows goes unseen.
        status = self.library.stat()
        self.library.write_text(self.library.read_text().replace("PERIOD one", "PERIOD two"))
        os.utime(self.library, ns=(status.st_atime_ns, status.st_mtime_ns))
        self.assertEqual(self.period(), 1)
        self.library.touch()
        self.assertEqual(self.period(), 2)
        self.assertEqual(self.period("-DPERIOD=3"), 3)

    def test_a_new_header_that_hides_a_cached_one_is_seen(self):
        self.assertEqual(self.period("-Ilocal"), 1)
        self.write("local/lib.hpp", "#define PERIOD 7")
        self.assertEqual(self.period("-Ilocal"), 7)

    def test_a_define_before_an_include_is_respected(self):
        self.write("config.hpp", "#ifndef PERIOD\n#define PERIOD 4\n#endif")
        for first in ["#define PERIOD 4", '#include "config.hpp"']:
            self.write("in.hpp", first + "\n#include <lib.hpp>\n" + JOB)
            self.assertEqual(self.period(), 4)

    def test_a_macro_that_annotates_a_library_is_respected(self):
        self.library.write_text("#pragma once\n#ifndef JOB\n#define JOB(p)\n#endif\nstruct B { JOB(5) void f(); };")
        self.write("in.hpp", "#define JOB(p) [[scheduled(fixed_rate = p)]]\n#include <lib.hpp>\nstruct C : B {};")
        self.assertEqual(self.period(), 5)

    def test_a_broken_or_unwritable_cache_only_costs_time(self):
        self.period()
        for path in self.entries():
            status = path.stat()
            path.write_bytes(b"x" * status.st_size)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        self.assertEqual(self.period(), 1)
        self.assertEqual(period_in(self.generate("in.hpp", "--cache", "in.hpp/x", *self.FLAGS)), 1)

    def test_parallel_scans_share_one_entry(self):
        command = [TOOL, "generate", "in.hpp", "-o"]
        runs = [subprocess.Popen([*command, f"{i}.hpp", *self.FLAGS], cwd=self.folder) for i in range(6)]
        self.assertEqual([run.wait() for run in runs], [0] * 6)
        self.assertEqual({period_in(self.read(f"{i}.hpp")) for i in range(6)}, {1})
        self.assertEqual(len(self.entries()), 1)


if __name__ == "__main__":
    unittest.main()
