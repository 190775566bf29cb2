"""Each mistake fails the build, at its place and with its fix."""

import re
import unittest

from tool import INCLUDE, TOOL, ToolTest

# A row is a line of C++, with ^ where the error must point, and then what the error must say.
# The rows of a table share one header, where C stands for a class name of the row's own.
ATTRIBUTES = [
    ("struct C { [[^schedueld(fixed_rate = 1s)]] void f(); };", "did you mean 'scheduled'?"),
    ("struct C { [[^Async]] virtual void f(); };", "did you mean 'async'?"),
    ("struct C { [[^ASYNC]] virtual void f(); };", "did you mean 'async'?"),
    ("struct C { [[^nodiscrad]] int f(); };", "did you mean 'nodiscard'?"),
    ("struct C { [[^mainspring::on_strat]] void f(); };", "did you mean 'on_start'?"),
    ("struct C { [[^mainsprign::async]] virtual void f(); };", "did you mean 'mainspring'?"),
    ("struct C { [[^shpo::route]] void f(); };", "did you mean 'shop'?"),
    ("struct C { [[^transactional]] void f(); };", "any other needs its namespace"),
    ("struct C { void f(int i) { switch (i) { case 0: [[^fallthrouhg]]; default:; } } };", "'fallthrough'"),
    ("struct C { [[scheduled(^fixed_rat = 1s)]] void f(); };", "did you mean 'fixed_rate'?"),
    ("struct C { [[scheduled(fixed_rate = 1s, ^fixed_delay = 1s)]] void f(); };", "fixed_delay"),
    ("struct C { [[scheduled(fixed_rate = ^0s)]] void f(); };", "fixed_rate"),
    ("struct C { [[scheduled(fixed_delay = ^-5s)]] void f(); };", "fixed_delay"),
    ('struct C { [[scheduled(cron = "0 0 ^25 * * ?")]] void f(); };', "25"),
    ('struct C { [[scheduled(cron = ^"0 0 0 30 2 ?")]] void f(); };', "never"),
    ('struct C { [[scheduled(cron = "0 0 9 ? * ^2")]] void f(); };', "ambiguous"),
    ('struct C { [[scheduled(cron = "@daily", zone = "^Asia/Shangai")]] void f(); };', "Asia/Shanghai"),
    ("struct C { [[^scheduled]] void f(); };", "cron"),
    ('struct C { [[scheduled(^"@daily")]] void f(); };', 'cron = "@daily"'),
    ("struct C { [[scheduled(fixed_rate = ^5m)]] void f(); };", "ns, us, ms, s, min, h and d"),
    ("struct C { [[scheduled(fixed_rate = ^99999999999h)]] void f(); };", "out of range"),
    ("struct C { [[scheduled(fixed_rate^: 5s)]] void f(); };", "write '='"),
    ("struct C { [[scheduled(fixed_rate = 5s ^jitter = 1s)]] void f(); };", "comma is missing"),
    ("struct C { [[^scheduled(fixed_rate = 1s; jitter = 1s)]] void f(); };", "malformed", "commas"),
    ("struct C { [[^scheduled(fixed_rate = 1s]] void f(); };", "malformed", "close each bracket"),
    ("struct C { [[scheduled(cron = ^'0 0 * * *')]] void f(); };", "double quotes"),
    ("struct C { [[scheduled(fixed_rate = ^nowhere)]] void f(); };", "cannot evaluate 'nowhere'"),
    ("struct C { static int n; [[scheduled(fixed_rate = ^n)]] void f(); };", "constexpr"),
    ("struct C { [[async(^exector = \"a\")]] virtual void f(); };", "did you mean 'executor'?"),
    ("struct C { [[async(^5)]] virtual void f(); };", "must be a string"),
    ('struct C { [[async("^${a")]] virtual void f(); };', "${"),
    ('struct C { [[async(durable = ^"yes")]] virtual void f(); };', "true or false"),
    ("struct C { [[async(timeout = ^-1s)]] virtual void f(); };", "timeout"),
    ("struct C { [[async(retries = ^2s)]] virtual void f(); };", "retries"),
    ("struct C { [[async(^timout = 1s)]] virtual void f(); };", "did you mean 'timeout'?"),
    ("struct C { [[on_stop(^retries = 1)]] void f(); };", "has no key 'retries'"),
    ("struct C { [[on_start(^5s)]] void f(); };", "needs a key", "timeout = 5s"),
    ("struct C { [[^shop::timed]] int n; };", "a method or a class"),
    ("struct C { [[^shop::timde]] virtual void f(); };", "did you mean 'shop::timed'?"),
    ('struct C { [[async("a"), ^async("b")]] virtual void f(); };', "given twice"),
    ("struct C { [[shop::a(k = 1, ^k = 2)]] int n; };", "'k' is given twice"),
    ("struct [[serial(^1)]] C {};", "takes no arguments"),
    ("struct [[^scheduled(fixed_rate = 1s)]] C {};", "can only be on a method"),
    ("struct C { [[^component]] void f(); };", "can only be on a class"),
    ("struct C { [[^async]] int n; };", "a method or a class"),
    ("struct C { [[^on_start]] C(); };", "cannot be on"),
    ("struct C { void f([[^shop::a]] int n); };", "cannot be on 'n'"),
    ("[[^scheduled(fixed_rate = 1s)]] void C();", "app.schedule"),
    ("inline void C() { struct L { [[^on_start]] void f(); }; }", "inside a function"),
    ('struct C { [[scheduled(initial_delay = 1, name = "a")]] [[scheduled(initial_delay = 2, name = ^"a")]] void f(); };', "two jobs are named 'a'"),
]

CLASSES = [
    ("struct C { [[async]] virtual void ^f() final; };", "is final", "[[async]] virtual void f();"),
    ("struct C { [[async]] virtual void ^f() const noexcept; };", "is noexcept", "void f() const;"),
    ("struct C { [[async]] static void ^f(); };", "is static", "app.submit"),
    ("class C { [[async]] virtual void ^f(); };", "is private", "protected or public"),
    ("struct ^C final { [[async]] virtual void f(); };", "is final", "remove 'final'"),
    ("class C : public Api { void ^call() override; };", "is private", "asynchronous because of this"),
    ("struct C : Api { void ^call() final; };", "is final", "void call() override;"),
    ("struct ^C final : Api { void call() override; };", "is final"),
    ("struct [[async]] C { void ^f(); };", "is not virtual", "asynchronous because of this"),
    ("struct C { [[async]] virtual int ^f(); };", "returns 'int'", "virtual mainspring::Future<int> f();"),
    ("struct C { [[async]] virtual const Text& ^f(); };", "mainspring::Future<Text> f();"),
    ("struct C { [[async]] virtual Lazy ^f(); };", "returns 'Lazy'"),
    ("struct C { [[async]] virtual void ^f() &&; };", "qualified with &&"),
    ("struct C { [[async]] virtual void ^f(int, ...); };", "variadic"),
    ("struct C { template <class T> [[on_start]] void ^f(); };", "a template"),
    ("struct C { [[scheduled(fixed_rate = 1s)]] void f(^int n = 1); };", "std::stop_token", "void f();"),
    ("struct C { [[on_stop]] void f(^int n); };", "takes nothing"),
    ("struct C { [[scheduled(fixed_rate = 1s)]] Lazy ^f(); };", "nothing would run to its end"),
    ("struct C { [[on_start]] Lazy ^f(); };", "nothing would run to its end"),
    ("class C { struct ^D { [[on_start]] void f(); }; };", "'D' is not public"),
    ("template <class> struct C { struct ^D { [[on_start]] void f(); }; };", "nested in a template"),
    ("template <class> class C { [[on_start]] void ^f(); };", "make it public"),
    ("template <class> struct C { [[on_start]] void ^f(); void f(int); };", "a name of its own"),
    ("template <class> struct C; template <class T> struct ^C<T*> { [[on_start]] void f(); };", "partial"),
    ("struct C { [[shop::a]] int ^bits : 2; };", "has no address"),
    ("struct ^C : virtual Sized { C() : Sized(2) {} [[async]] virtual void f(); };", "virtual base 'Sized'"),
    ("struct ^C : Sends, AlsoSends {};", "one override would replace both", "void send() override;"),
    ("struct ^C { [[async]] virtual void f(); virtual ~C() final; };", "is final"),
    ("struct C { [[on_start]] auto ^f(); };", "not defined here"),
    ("template <class... T> struct C { [[async]] virtual void ^f(T...); };", "variadic"),
    ("struct C { using F = void(int); [[on_stop]] F ^f; };", "cannot take 'int'"),
    ("struct C { [[shop::a]] static thread_local int ^n; };", "has no address"),
    ("template <class> struct C { void f(); }; template <> [[^on_start]] inline void C<int>::f() {}", "one instance"),
    ("struct ^C : Left, Right {};", "more than once", "inherit 'Job' virtually"),
    ("struct C { [[shop::timed]] int ^f(); };", "is not virtual", "[[shop::timed]] virtual int f();"),
    ("struct C { [[shop::timed]] virtual int ^f() noexcept; };", "an interceptor can throw"),
    ("struct C { [[shop::timed]] virtual int ^f() final; };", "is final"),
    ("struct [[shop::timed]] C { int ^f(); };", "is not virtual", "wrapped because of this"),
    ("struct C { [[on_start]] void f(); Sends ^sender; };", "would run inline", "Sends& sender;"),
    ("struct C; struct [[component]] ^C_ { C_(C&); }; struct [[component]] C { C(const C_&); };", "_ -> C"),
]
CLASSES_PRELUDE = (
    "struct Api { [[async]] virtual void call() = 0; }; struct Text {};"
    "struct Lazy { struct promise_type; }; struct Sized { Sized(int = 1); };"
    "struct Job { [[on_start]] void go(); }; struct Left : Job {}; struct Right : Job {};"
    "struct Sends { [[async]] virtual void send(); }; struct AlsoSends { virtual void send(); };"
)

ASYNC = "struct C { [[async]] virtual "
RETRIED = "struct C { [[async(retries = 1)]] virtual "
DURABLE = "struct C { [[async(durable = true)]] virtual "
SIGNATURES = [
    (ASYNC + "void f(^std::string& s); };", "mutable reference", "f(std::string s);", "reference_wrapper<std::string>"),
    (ASYNC + "void f(int, ^Plain* p); };", "raw pointer", "f(int, std::shared_ptr<Plain> p);"),
    (ASYNC + "void f(^char* p); };", "raw pointer", "f(std::string p);"),
    (ASYNC + "void f(^int a[3]); };", "is an array", "f(std::vector<int> a);"),
    (ASYNC + "void f(^const Shape& s); };", "sliced", "std::shared_ptr<const Shape> s"),
    (ASYNC + "void f(^Square&& s); };", "sliced"),
    (ASYNC + "void f(^std::span<int> s); };", "is a view", "f(std::vector<int> s);"),
    (ASYNC + "void f(^std::initializer_list<int>); };", "parameter 1", "is a view"),
    (ASYNC + "void f(^std::vector<std::string_view> v); };", "holds 'std::basic_string_view<char>'"),
    (ASYNC + "void f(^const std::optional<std::vector<Plain*>>& v); };", "holds 'Plain*'"),
    (ASYNC + "void f(^std::span<const char* const> v); };", "holds 'const char*"),
    (ASYNC + "void f(^const std::unique_ptr<int>& p); };", "cannot be copied", "f(std::unique_ptr<int> p);"),
    (ASYNC + "void f(^const Unseen& u); };", "include the definition of 'Unseen'"),
    (ASYNC + "mainspring::Future<std::string_view> ^f(); };", "mainspring::Future<std::string> f();"),
    (ASYNC + "mainspring::Future<Plain*> ^f(); };", "may dangle"),
    (RETRIED + "void f(^std::unique_ptr<int> p); };", "leave nothing for a retry"),
    (RETRIED + "void f(^std::string&& s); };", "leave nothing for a retry"),
    (DURABLE + "mainspring::Future<int> ^f(); };", "must return void"),
    (DURABLE + "void f(^std::shared_ptr<int> p); };", "cannot store"),
    (DURABLE + "void f(^const char* p); };", "cannot store"),
    (DURABLE + "void f(^std::vector<Shape> p); };", "'Shape' has a virtual method"),
    (DURABLE + "void f(^Plain p); };", "in 'Plain::next', 'Plain*'"),
    (DURABLE + "void f(^std::chrono::steady_clock::time_point p); };", "another process"),
    (DURABLE + "void f(int); [[async(durable = true)]] virtual void ^f(bool); };", "stored by name"),
]
SIGNATURES_PRELUDE = (
    "#include <mainspring/future.hpp>\n#include <span>\n#include <vector>\n"
    "struct Plain { Plain* next; }; struct Shape { virtual ~Shape(); }; struct Square : Shape {};"
    "struct Unseen;"
)

# Clang itself refuses these, so they cannot share a header with the rest.
MISPLACED = [
    ("struct C { void f() [[^async]]; };", "very start of a member's declaration"),
    ("struct C { virtual [[^async]] void f(); };", "very start of a member's declaration"),
    ("[[component]] class^ C {};", "'class [[component]] C'"),
    ("struct C { [[async]] virtual void f(^Undeclared u); };", "Undeclared"),
]


class Errors(ToolTest):
    def errors_for(self, text, *arguments):
        self.write("in.hpp", text)
        return self.fails("generate", "in.hpp", "-o", "out.hpp", "--no-cache", *arguments)

    def check_rows(self, rows, prelude=""):
        lines = [re.sub(r"\bC(?=_?\b)", f"C{i}", row[0]) for i, row in enumerate(rows)]
        text = "\n".join([prelude, *lines, ""])
        errors = self.errors_for(text.replace("^", ""), "--around", "shop::timed", "--", INCLUDE)
        reports = []
        for line in errors.splitlines(keepends=True):
            if ": error: " in line:
                reports.append("")
            reports[-1] += line
        for number, (line, row) in enumerate(zip(lines, rows), prelude.count("\n") + 2):
            with self.subTest(row[0]):
                on_line = [report for report in reports if report.startswith(f"in.hpp:{number}:")]
                self.assertEqual(len(on_line), 1, on_line)
                self.assertTrue(on_line[0].startswith(f"in.hpp:{number}:{line.index('^') + 1}:"), on_line[0])
                for words in row[1:]:
                    self.assertIn(words, on_line[0].replace(line.replace("^", ""), ""))
        self.assertEqual(len(reports), len(rows), errors)

    def test_attributes(self):
        self.check_rows(ATTRIBUTES)

    def test_classes(self):
        self.check_rows(CLASSES, CLASSES_PRELUDE)

    def test_signatures(self):
        self.check_rows(SIGNATURES, SIGNATURES_PRELUDE)

    def test_misplaced_attributes_and_unknown_types(self):
        self.check_rows(MISPLACED)

    def test_a_method_that_is_not_virtual(self):
        self.assertEqual(
            self.errors_for('struct Mailer {\n\t[[async("mail")]] void send(int to, int tries = 3) const;\n};'),
            "in.hpp:2:25: error: [[async]] method 'Mailer::send' is not virtual\n"
            '    2 | \t[[async("mail")]] void send(int to, int tries = 3) const;\n'
            "      | \t                       ^~~~\n"
            "  note: Mainspring makes a method asynchronous by overriding it; without 'virtual', "
            "each call would run on the caller's thread\n"
            "  note: declare it as:\n"
            '          [[async("mail")]] virtual void send(int to, int tries = 3) const;\n',
        )

    def test_a_wrapping_attribute_needs_a_namespace_of_the_users(self):
        for name in ["timed", "mainspring::async", "shop::", "shop::a,shop::b"]:
            with self.subTest(name):
                self.assertIn("such as myapp::timed", self.errors_for("", "--around", name))

    def test_an_rvalue_overload_in_another_base_is_no_rival(self):
        self.write(
            "in.hpp",
            "struct A { [[async]] virtual void f() &; }; struct B { virtual void f() &&; };\n"
            "struct C : A, B {};",
        )
        self.assertIn("Table<::C>", self.generate("in.hpp"))

    def test_years_that_have_passed_only_warn(self):
        self.write("in.hpp", 'struct C { [[scheduled(cron = "0 0 0 1 1 ? 2001")]] void f(); };')
        done = self.run_in_folder(TOOL, "generate", "in.hpp", "-o", "out.hpp")
        self.assertEqual(done.returncode, 0)
        self.assertIn("in.hpp:1:31: warning: ", done.stderr)

    def test_a_class_that_only_inherits_its_methods_warns(self):
        self.write("in.hpp", "struct B { virtual void f(); }; struct [[async]] C : B {};")
        done = self.run_in_folder(TOOL, "generate", "in.hpp", "-o", "out.hpp")
        self.assertEqual(done.returncode, 0)
        self.assertIn("in.hpp:1:42: warning: [[async]] makes no method of 'C'", done.stderr)

    def test_an_annotation_that_only_another_compiler_sees(self):
        job = "struct C {\n%s\n[[on_start]]\n#endif\nvoid f(); };"
        self.write("config.hpp", "#ifndef __clang__\n#define GCC 1\n#endif\n#define OLD (GCC + 0)\n")
        self.write("macro.hpp", "#ifdef __clang__\n#define JOB\n#else\n#define JOB [[on_start]]\n#endif\n")
        for text in [
            job % "#ifndef __clang__",
            job % "#if __GNUC__ >= 12",
            job % "#if __has_cpp_attribute(mainspring::on_start)",
            job % "#ifdef __clang__\n#else",
            job % "#ifdef __AVX2__",
            job % "#if __cpp_lib_nothing_yet",
            "#define HOOK [[on_start]]\n#define JOB HOOK\n" + job.replace("[[on_start]]", "JOB") % "#ifndef __clang__",
            '#include "config.hpp"\n' + job % "#if OLD",
            '#include "macro.hpp"\nstruct C { JOB void f(); };',
        ]:
            with self.subTest(text):
                self.assertIn("depends on the compiler", self.errors_for(text))
        self.write("in.hpp", '#include "config.hpp"\n' + job % "#ifdef FEATURE")
        self.assertNotIn("Table<", self.generate("in.hpp"))

    def test_a_component_with_an_explicit_this(self):
        self.write("in.hpp", "struct [[component]] C { void plain();\n#if __clang_major__ >= 18\nvoid own(this C&);\n#endif\n};")
        self.assertNotIn("own", self.generate("in.hpp", "--", "-std=c++23"))

    def test_a_base_that_a_template_computes(self):
        self.write(
            "in.hpp",
            "struct Job { [[on_start]] void go(); }; struct Plain {};\n"
            "template <class> struct Hook { [[on_start]] void go(); };\n"
            "template <class T> struct Same { using type = T; };\n"
            "template <class T> struct Via : Same<T>::type {};\n"
            "struct [[serial]] A : Via<Job> {}; struct [[serial]] B : Via<Hook<int>> {};\n"
            "template <class> struct Pick {}; template <> struct Pick<int> : Job {};\n"
            "template <class T> struct Picks : Pick<T> {}; struct [[serial]] C : Picks<int> {};\n"
            "struct [[serial]] Fine : Via<Plain> {};\n"
            "template <class T> struct Api { virtual ~Api(); [[async]] virtual void f(T) = 0; };\n"
            "template <class T> struct Odd : Api<T> { void f(int) override; };\n",
        )
        self.generate("in.hpp")
        self.write("use.cpp", '#include "out.hpp"\nvoid f(mainspring::App& app) { app.add<Odd<int>>(); }')
        errors = self.compile("use.cpp").stderr
        self.assertIn("Job would be lost, as a template computes that base of A", errors)
        self.assertIn("Hook would be lost, as a template computes that base of B", errors)
        self.assertIn("Job would be lost, as a template computes that base of C", errors)
        self.assertNotIn("base of Fine", errors)
        self.assertIn("the async methods of Odd would run inline", errors)

    def test_a_misspelling_where_warnings_are_silent(self):
        self.write("system/base.hpp", "struct B { [[on_strat]] void f(); };")
        errors = self.errors_for("#include <base.hpp>\nstruct C : B {};", "--", "-isystem", "system")
        self.assertIn("base.hpp:1:14: error: unknown attribute 'on_strat'", errors)
        errors = self.errors_for('#pragma GCC diagnostic ignored "-Wattributes"\nstruct [[seriall]] C {};')
        self.assertIn("did you mean 'serial'?", errors)

    def test_faults_of_an_unrelated_header_are_not_the_inputs(self):
        self.write("other.hpp", "struct B { [[vendor_magic]] void f(); };")
        self.write("in.hpp", '#include "other.hpp"\nstruct [[serial]] C { [[acme::x(?)]] B b; };')
        self.assertIn("Table<::C>", self.generate("in.hpp"))

    def test_an_annotation_that_could_not_reach_a_table(self):
        self.write("other.hpp", "struct B { void f(); };")
        errors = self.errors_for('#include "other.hpp"\n[[on_start]] inline void B::f() {}')
        self.assertIn("would have no effect here", errors)
        errors = self.errors_for("struct C { JOB void f(); };", "--", "-DJOB=[[on_start]]")
        self.assertIn("define the macro in a header", errors)

    def test_a_source_file_includes_its_header_below_its_classes(self):
        self.write("a.cpp", "struct [[serial]] C {};")
        self.assertIn('put #include "out.hpp" below', self.fails("generate", "a.cpp", "-o", "out.hpp"))
        self.write("a.cpp", '#include "out.hpp"\nstruct [[serial]] C {};')
        self.assertIn("a.cpp:2:19: error: 'C' is defined below", self.fails("generate", "a.cpp", "-o", "out.hpp"))

    def test_an_unknown_component(self):
        errors = self.errors_for("namespace v { struct Gauge {}; }", "--component", "Gauge")
        self.assertIn("did you mean 'v::Gauge'?", errors)

    def test_what_only_the_compiler_can_know(self):
        self.write(
            "in.hpp",
            "struct A {}; struct [[component]] None { None(int); };\n"
            "struct [[component]] Two { Two(); Two(A&); };\n"
            "template <class T> struct Box { virtual ~Box(); [[async]] virtual void put(T); };\n"
            "template <class B> struct Mixin : B { [[on_start]] void go(); };\n",
        )
        self.generate("in.hpp")
        self.write(
            "use.cpp",
            '#include "out.hpp"\nusing namespace mainspring;\ncomponents::in group;\n'
            "void f(App& app) { app.add<Box<int*>>(); app.add<Mixin<Two>>(); app.add<None>(1); }\n",
        )
        errors = self.compile("use.cpp").stderr
        self.assertIn("in.hpp:1:35: component 'None' has no public constructor", errors)
        self.assertIn("component 'Two' has several constructors", errors)
        self.assertIn("cannot take a raw pointer", errors)
        self.assertIn("derive an ordinary class from this instance of Mixin", errors)


if __name__ == "__main__":
    unittest.main()
